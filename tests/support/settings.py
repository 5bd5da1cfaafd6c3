"""Runs the portal in this process as it would under other GPU_PORTAL_* variables."""

import os
import runpy
from contextlib import contextmanager
from unittest import mock

from django.test import override_settings
from django.urls import get_script_prefix, set_script_prefix

from portal import settings


def read_settings(**variables):
    with mock.patch.dict(os.environ, {f"GPU_PORTAL_{name}": str(value) for name, value in variables.items()}):
        return {name: value for name, value in runpy.run_path(settings.__file__).items() if name.isupper()}


@contextmanager
def configured(**variables):
    """A test client loads the middleware at its first request, so use a new one."""
    usual, chosen = read_settings(), read_settings(**variables)
    changed = {name: value for name, value in chosen.items() if name not in usual or usual[name] != value}
    changed.pop("SPECTACULAR_SETTINGS", None)  # read once, so a change would outlast the test
    prefix = get_script_prefix()
    set_script_prefix(chosen["SUB_PATH"])  # the WSGI handler does this, but the test client does not
    try:
        with override_settings(**changed):
            yield
    finally:
        set_script_prefix(prefix)
