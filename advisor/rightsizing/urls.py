from django.urls import path

from advisor.rightsizing import api, views

urlpatterns = [
    path("my-jobs/", views.my_jobs, name="my-jobs"),
    path("my-jobs/<str:job_id>/", views.job_usage, name="job-usage"),
    path("api/v1/usage/", api.UsageList.as_view()),
    path("api/v1/usage/<str:job_id>/", api.UsageDetail.as_view()),
]
