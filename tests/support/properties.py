"""Hypothesis set up to be quick and to try the same examples on every run."""

from hypothesis import HealthCheck, settings

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
