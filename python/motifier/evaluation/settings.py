"""The words for what is searched and for what judges it. `--help` imports this module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from motifier.base.checks import check_choice

METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "hierarchical_f")
"""The figures by which models and settings can be chosen."""


def check_metric(metric: str | None) -> None:
    if metric is not None:
        check_choice("metric", metric, METRICS)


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
