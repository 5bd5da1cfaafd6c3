"""The advisor and the doctor as plain text, for `curl` and `gpus`."""
