"""Checks of the parameters that users pass."""

from __future__ import annotations

from numbers import Integral
from typing import Any


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Check a parameter that counts something."""
    if not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")
    return int(value)
