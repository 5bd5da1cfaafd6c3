"""Signing in, and the pages under /accounts/."""
