from django.contrib import admin
from django.urls import path

from inventory.history import api, metrics, report_view, views

urlpatterns = [
    path("history/", views.history, name="history"),
    path("history/<slug:slug>/", views.card_history, name="card-history"),
    path("api/v1/history/", api.HistoryList.as_view()),
    path("api/v1/history/<slug:slug>/", api.HistoryDetail.as_view()),
    path("admin/report/", admin.site.admin_view(report_view.report), name="usage-report"),
    path("metrics", metrics.metrics, name="metrics"),
]
