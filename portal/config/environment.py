"""One variable at a time."""

import os
from collections.abc import Iterable

from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"GPU_PORTAL_{name}", "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, default: int, least: int = 1, most: int = 86_400) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and least <= int(value) <= most):
        raise bad_value(name, f"use a whole number from {least} to {most}")
    return int(value)


def bad_value(name: str, remedy: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f'GPU_PORTAL_{name} is "{text(name)}"; {remedy}.')


def require(purpose: str, names: Iterable[str]) -> None:
    if missing := [f"GPU_PORTAL_{name}" for name in names if not text(name)]:
        raise ImproperlyConfigured(f"{purpose} needs {' and '.join(missing)} too.")
