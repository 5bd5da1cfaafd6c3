from django.urls import path

from inventory.measurements import api, views

urlpatterns = [
    path(f"agent/{views.AGENT_FILE}", views.agent_file, name="agent-file"),
    path("api/v1/measurements/", api.ReportView.as_view(), name="measurements"),
]
