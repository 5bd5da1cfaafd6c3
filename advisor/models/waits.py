"""What the site's own record has taught about waits, and what the portal predicted."""

import msgspec
from django.db import models

from advisor.waits.model import WaitModel
from advisor.waits.track_record import TrackRecord
from inventory.models import Cluster


class LearnedWaits(models.Model):
    """It names users, so it is made anew from the stored jobs and expires with them."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    trained_at = models.BigIntegerField()
    model = models.TextField(help_text="JSON.")
    track_record = models.TextField(blank=True, help_text="JSON. Blank until predicted jobs have started.")

    def __str__(self) -> str:
        return f"waits of {self.cluster}"

    @property
    def wait_model(self) -> WaitModel:
        return msgspec.json.decode(self.model, type=WaitModel)

    @property
    def scores(self) -> TrackRecord | None:
        return msgspec.json.decode(self.track_record, type=TrackRecord) if self.track_record else None


class Forecast(models.Model):
    """The seconds that a job was expected to wait, from the first reading that had it in the queue."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    job_id = models.CharField(max_length=40)
    made_at = models.BigIntegerField(db_index=True)
    planned = models.PositiveIntegerField(null=True, help_text="The wait by the timeline alone.")
    usual = models.PositiveIntegerField(help_text="The wait that the portal showed.")
    at_most = models.PositiveIntegerField(null=True)
    by_slurm = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(name="one_forecast_of_a_job", fields=("cluster", "job_id")),)

    def __str__(self) -> str:
        return f"forecast for job {self.job_id}"
