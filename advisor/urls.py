from django.urls import path

from advisor.api import advice, diagnoses, estimates, jobs, presets
from advisor.views.advice import advisor
from advisor.views.doctor import doctor
from advisor.views.job import job

urlpatterns = [
    path("advisor/", advisor, name="advisor"),
    path("doctor/", doctor, name="doctor"),
    path("api/v1/diagnoses/", diagnoses.DiagnosisView.as_view()),
    path("jobs/", job, name="job"),
    path("api/v1/advice/", advice.AdviceView.as_view()),
    path("api/v1/estimates/", estimates.EstimateView.as_view()),
    path("api/v1/jobs/<str:job_id>/", jobs.JobView.as_view()),
    path("api/v1/presets/", presets.PresetList.as_view()),
]
