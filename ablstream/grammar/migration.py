"""Bring a stored snapshot of an earlier format to today's form. No other code knows of those."""

from typing import Any


def upgraded(data: dict[str, Any]) -> dict[str, Any]:
    return data
