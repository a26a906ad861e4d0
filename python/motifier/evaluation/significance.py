"""Whether models differ over several data sets: Friedman's test and Shaffer's static procedure.

The procedure follows García and Herrera (2008).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri  # scipy.stats takes three times as long to load.

MAX_MODELS = 100


@dataclass(frozen=True)
class RankTest:
    """Tests on the ranks of some models in each of several data sets.

    Attributes
    ----------
    statistic, p : float
        Friedman's chi-squared, corrected for ties, and its p-value.
    pairs : DataFrame
        Each pair of models, clearest first: ``better``, ``worse``, ``z``, the unadjusted ``p``,
        Shaffer's ``critical`` value for it, the ``adjusted_p``, and whether it is ``significant``.
    critical_difference : float
        The difference in mean rank that the clearest pair needs. Later pairs need less.
    """

    statistic: float
    p: float
    pairs: pd.DataFrame
    critical_difference: float

    @classmethod
    def of(cls, ranks: pd.DataFrame, alpha: float) -> RankTest:
        """Test a table of ranks, with a row per data set and a column per model."""
        sets, models = ranks.shape
        if models > MAX_MODELS:
            raise ValueError(f"at most {MAX_MODELS} models can be compared; got {models}")
        centred = ranks.to_numpy() - (models + 1) / 2
        between, total = (centred.sum(axis=0) ** 2).sum(), (centred**2).sum()
        statistic = float((models - 1) * between / total) if total else 0.0

        means = ranks.mean().sort_values(kind="stable")
        error = np.sqrt(models * (models + 1) / (6 * sets))
        better, worse = np.triu_indices(models, 1)
        z = (means.to_numpy()[worse] - means.to_numpy()[better]) / error
        pairs = pd.DataFrame({"better": means.index[better], "worse": means.index[worse], "z": z})
        pairs = pairs.sort_values("z", ascending=False, kind="stable", ignore_index=True)
        divisors = np.array(shaffer_divisors(models))
        pairs["p"], pairs["critical"] = 2 * ndtr(-pairs["z"]), alpha / divisors
        pairs["adjusted_p"] = (pairs["p"] * divisors).cummax().clip(upper=1)
        pairs["significant"] = pairs["adjusted_p"] <= alpha
        difference = float(-ndtri(alpha / divisors[0] / 2) * error)
        return cls(statistic, float(chdtrc(models - 1, statistic)), pairs, difference)


def shaffer_divisors(models: int) -> list[int]:
    """At each step, the most pairs that can still be equal once all earlier ones differ.

    Examples
    --------
    >>> shaffer_divisors(3), shaffer_divisors(4)
    ([3, 1, 1], [6, 3, 3, 3, 2, 1])
    """
    possible = np.array(sorted(_equal_pairs(models)))
    left = np.arange(comb(models, 2), 0, -1)
    divisors: list[int] = possible[np.searchsorted(possible, left, "right") - 1].tolist()
    return divisors


@cache
def _equal_pairs(models: int) -> frozenset[int]:
    """The numbers of equal pairs that are possible, since equal models form cliques."""
    sizes = range(1, models + 1)
    return frozenset(
        [0, *(comb(size, 2) + rest for size in sizes for rest in _equal_pairs(models - size))]
    )
