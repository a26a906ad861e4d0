"""Checks of the parameters that users pass."""

from __future__ import annotations

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def whole_number(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """Check a parameter that counts something."""
    if not isinstance(value, Integral) or not least <= int(value) <= (most or 2**63 - 1):
        allowed = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {allowed}; got {value!r}")
    return int(value)


def check_number(name: str, value: Any, above: float, most: float) -> None:
    if not isinstance(value, Real) or not above < float(value) <= most:
        raise ValueError(f"{name} must be above {above:g} and at most {most:,}; got {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
