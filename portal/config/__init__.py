"""Reads and checks the GPU_PORTAL_* variables for portal.settings."""
