"""Confidence by level, for a motif model.

Class probabilities choose among the known classes, so they are sure of the nearest genus even when
the true one was never seen. How well a record fits tells the two cases apart. For each level, a
logistic regression on held-out records gives the chance of being right, if right one level up.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier.base.model import Ranking
from motifier.base.probability import Floats, fit_with_prior, sigmoid

# For a node's log-odds within its parent, 1, and each of the `measures`: the weight without any
# evidence, and how far it may stray. Wider follows the held-out records more, and their noise too.
_PRIOR = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
_SPREAD = [0.5, 5.0, 30.0, 2.0, 1.0, 2.0, 4.0, 20.0, 1.0]
_LEAST = [0.0, None, 0.0, 0.0, 0.0, None, 0.0, 0.0, 0.0]
# Chances are clipped to this, so that a model's certainty cannot outweigh the other features.
_SUREST = 1 - 1e-4
# The share of the right calls whose fit is too poor for the regression to be trusted.
_OUTLIERS = 0.01
# How much further out than its class's usual members a typical one lies. Taxa are a few points of
# identity apart, and one with a single sequence borrows its spread from far looser ones.
_TYPICAL_EXCESS = {"protein": np.inf, "dna": 0.03}


def measures(ranking: Ranking) -> Floats:
    """How well each record fits its best class. The first column is 0 for a perfect fit."""
    membership, details = _logit(ranking.membership), ranking.details
    if "closeness" in details:
        distance = 1 - details["closeness"] * details["kinship"]
        length = np.log(details["matches"].clip(30, 1500) / 300)
        near = -distance, -np.log(10 * distance + 0.1), membership, length
        return np.asarray(
            np.c_[*near, details["lead"], -details["excess"], np.log(details["size"])]
        )
    if "fit" not in ranking.extra:
        raise ValueError("the model's calibration does not suit its flat model")
    excess = np.clip(np.nan_to_num(ranking.extra["fit"]), 0, 2) - 1
    return np.asarray(np.c_[excess, np.minimum(excess, 0), membership])


def learn(
    mass: Floats,
    measures: Floats,
    right: NDArray[np.bool_],
    weight: Floats,
    prior: Floats | None = None,
) -> tuple[NDArray[np.float64], float]:
    """Each level's weights, and the least fit that they can be trusted for.

    ``mass`` and ``right`` are records by levels, of subtree probability and of being right.
    ``prior`` holds each level's weights from an earlier fit, if there was one.
    """
    tried = (mass > 0) & (weight > 0)[:, None] & np.c_[np.ones(len(right), bool), right[:, :-1]]
    starts = [_PRIOR] * right.shape[1] if prior is None else prior.tolist()
    levels = zip(_features(mass, measures).swapaxes(0, 1), right.T, tried.T, starts, strict=True)
    weights = [
        _regress(features[rows], hits[rows], weight[rows], start)
        for features, hits, rows, start in levels
    ]
    fits = 1 + measures[right[:, 0] & tried[:, 0], 0]
    return np.array(weights), float(np.quantile(fits, _OUTLIERS)) if len(fits) else 2.0


def apply(
    weights: Floats, least_fit: float, mass: Floats, ranking: Ranking, alphabet: str
) -> Floats:
    """Each record's chance of being right down to each level."""
    features = _features(mass, fits := measures(ranking))
    if weights.shape != features.shape[1:]:
        raise ValueError("the model's calibration does not fit its hierarchy")
    chances = np.cumprod(sigmoid((features * weights).sum(axis=2)) * (mass > 0), axis=1)
    # The relative of a class is no member of it, and yet belongs to its parent.
    details, is_trusted = ranking.details, 1 + fits[:, 0] >= least_fit
    chances *= np.where(is_trusted, details.get("not_negative", 1), ranking.membership)[:, None]
    if "closeness" not in details:
        return np.asarray(chances)
    # A typical member of a class belongs to all that is above it, whatever the regressions say.
    member = ranking.membership * np.exp(-((details["excess"] / _TYPICAL_EXCESS[alphabet]) ** 2))
    return np.asarray(np.maximum(chances, mass * member[:, None]))


def _features(mass: Floats, measures: Floats) -> Floats:
    """Records by levels by: a node's log-odds within its parent, 1, and the measures."""
    above = np.c_[np.ones(len(mass)), mass[:, :-1]]
    share = mass / np.where(above > 0, above, 1)
    return np.stack(np.broadcast_arrays(_logit(share), 1.0, *measures.T[:, :, None]), axis=2)


def _regress(
    features: Floats, hits: NDArray[np.bool_], weight: Floats, start: list[float]
) -> list[float]:
    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = (features * weights).sum(axis=1)
        slopes = weight * (sigmoid(odds) - hits)
        value = (weight * (np.logaddexp(0, odds) - hits * odds)).sum()
        return value, (features * slopes[:, None]).sum(axis=0)

    return fit_with_prior(loss, start, _SPREAD, _LEAST, has_gradient=True)


def _logit(chances: Floats) -> Floats:
    chances = np.clip(chances, 1 - _SUREST, _SUREST)
    return np.asarray(np.log(chances / (1 - chances)))
