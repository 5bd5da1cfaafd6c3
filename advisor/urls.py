from django.urls import path

from advisor import views
from advisor.api import advice, jobs

urlpatterns = [
    path("advisor/", views.advisor, name="advisor"),
    path("jobs/", views.job, name="job"),
    path("api/v1/advice/", advice.AdviceView.as_view()),
    path("api/v1/jobs/<str:job_id>/", jobs.JobView.as_view()),
]
