"""Batch scripts worth pasting."""
