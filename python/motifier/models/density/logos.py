"""The letters that a class of a density model has at each position, for drawing."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import letters
from motifier.models.density.model import DensityModel
from motifier.models.density.parts import Findings

# A site is drawn into the window if its support in the class exceeds that elsewhere by this much.
_MIN_EXCESS = 0.5

# A window has nothing to show unless some letter's frequency somewhere is this far from its mean.
_MIN_BIAS = 0.15


def logo_of(model: DensityModel, label: Any) -> tuple[int, NDArray[np.float32]] | None:
    """The number of the first column, and each letter's frequency in each; or `None`.

    That is the whole window if there is one, and else the class's best site. A site's place varies
    by a few residues, which would blur it, so the window shows its aligned instances instead.
    """
    labels = model.classes.tolist()
    if (found := model.findings) is None or label not in labels:
        return None
    size, code = len(letters(model.alphabet)), labels.index(label)
    rows = np.flatnonzero((found.classes == code) & (found.logo_sizes > 0)).tolist()
    if not model.window:
        if not rows:
            return None
        logo = found.logo(rows[0]).reshape(-1, size)
        return 1 if np.isnan(found.starts[rows[0]]) else _first(found, rows[0], len(logo)), logo

    window = found.frequencies.reshape(len(model.intercepts), model.window, size)[code].copy()
    is_free = np.ones(model.window, bool)
    for row in rows:
        if np.isnan(found.starts[row]) or found.support[row] - found.others[row] < _MIN_EXCESS:
            continue
        logo = found.logo(row).reshape(-1, size)
        first = _first(found, row, len(logo))
        start = first - 1 if first > 0 else model.window + first
        columns = slice(start, start + len(logo))
        if 0 <= start <= model.window - len(logo) and is_free[columns].all():
            window[columns], is_free[columns] = logo, False
    return (1, window) if np.abs(window - window.mean(axis=0)).max() >= _MIN_BIAS else None


def _first(found: Findings, row: int, span: int) -> int:
    """Where a site starts if it lies in the middle of its stretch."""
    return int(found.starts[row] + found.ends[row] + 1 - span) // 2
