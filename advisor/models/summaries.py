"""Stored sums of jobs, so that the usage report never has to read a year of them."""

from django.db import models

from inventory.models import Cluster


class DaySummary(models.Model):
    """The sums of the jobs that ended, or that an agent last saw, on one day.

    It names users. Jobs expire by those same times, so it can expire with them.
    """

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    first_day = models.DateField(null=True, help_text="The first day on which any of its jobs ran.")
    changes = models.BigIntegerField(default=0, help_text="How often its jobs were seen to have changed.")
    changes_summed = models.BigIntegerField(
        default=-1, help_text="The value of `changes` at the last summing."
    )
    summed_at = models.BigIntegerField(null=True)
    records = models.PositiveIntegerField(default=0)
    usages = models.PositiveIntegerField(default=0)
    oldest_record = models.BigIntegerField(null=True)
    oldest_usage = models.DateTimeField(null=True)
    sums = models.TextField(default="{}", help_text="JSON, by the day on which the jobs ran.")

    class Meta:
        constraints = (models.UniqueConstraint(name="one_summary_of_a_day", fields=("cluster", "day")),)

    def __str__(self) -> str:
        return f"jobs of {self.day}"


class MonthSummary(models.Model):
    """A month's DaySummary rows added up. It is only a shortcut, and can be deleted at any time."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField(help_text="The first day of the month.")
    version = models.TextField(help_text="The state of the days that it was made from.")
    sums = models.TextField(help_text="JSON.")

    class Meta:
        constraints = (models.UniqueConstraint(name="one_summary_of_a_month", fields=("cluster", "day")),)

    def __str__(self) -> str:
        return f"jobs of {self.day:%Y-%m}"


class SummaryBookmark(models.Model):
    """When a cluster's jobs were last searched for changes."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    checked_at = models.BigIntegerField()
    zone = models.CharField(max_length=100, help_text="The time zone whose days were summed.")

    def __str__(self) -> str:
        return f"summaries of {self.cluster}"
