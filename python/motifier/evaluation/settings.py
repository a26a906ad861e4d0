"""The words for what is searched and for what judges it. `--help` imports this module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "hierarchical_f")
"""The figures by which models and settings can be chosen."""


def check_metric(metric: str | None) -> None:
    if metric is not None and metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}; got {metric!r}")


def spell(value: Any) -> str:
    """A parameter's value on one line, as on the command line."""
    text = ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    return " ".join(text.split())


def describe(setting: Mapping[str, Any]) -> str:
    """Several parameters on one line.

    Examples
    --------
    >>> describe({"gap": (0, 2), "min_density": 0.001})
    'gap=0:2 min_density=0.001'
    """
    return " ".join(f"{name}={spell(value)}" for name, value in setting.items())
