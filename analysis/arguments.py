"""Leniency towards the arguments of Python callers."""

from collections.abc import Iterable
from typing import Any

from games.design import Design


def listed(given: Any) -> list[Any]:
    """One name, path, design or agent, or several, or None, as a list."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | Design)
    return list(given) if several else [given]
