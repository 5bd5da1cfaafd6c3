from django.urls import path

from docs_app import views

urlpatterns = [
    path("", views.guide, name="guide"),
    path("search/", views.guide_search, name="guide-search"),
    path("embed/<slug:name>/", views.embed, name="guide-embed"),
    path("<slug:slug>/", views.guide, name="guide-page"),
]
