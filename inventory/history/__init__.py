"""How availability has changed: samples, charts, the admins' report and metrics."""
