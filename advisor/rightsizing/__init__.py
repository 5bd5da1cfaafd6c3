"""Which card a job would have needed, from what it was measured to use."""
