"""Confidence by level, for a model that says how well a record fits its best class.

Class probabilities choose among the known classes, so they are sure of the nearest genus even when
the true one was never seen. The fit tells the two cases apart. For each level, a logistic
regression on held-out records gives the chance of being right there, if right one level up.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from motifier.base.probability import fit_with_prior, sigmoid

Floats = NDArray[np.float64]

# Without evidence to the contrary, the model's own log-odds stand.
_PRIOR = [1.0, 0.0, 0.0, 0.0, 0.0]
# How far each weight may stray. Wider follows the held-out records more, and their noise too.
_SPREAD = [0.5, 10**0.5, 1000**0.5, 10.0, 1.0]
# Chances are clipped to this, so that a model's certainty cannot outweigh the other features.
_SUREST = 1 - 1e-4


def learn(mass: Floats, fit: Floats, membership: Floats, right: NDArray[np.bool_]) -> Floats:
    """Each level's weights, from records-by-levels of subtree probability and of being right."""
    tried = (mass > 0) & np.c_[np.ones(len(right), bool), right[:, :-1]]
    levels = zip(_features(mass, fit, membership).swapaxes(0, 1), right.T, tried.T, strict=True)
    return np.array([_regress(features[rows], hits[rows]) for features, hits, rows in levels])


def apply(weights: Floats, mass: Floats, fit: Floats, membership: Floats) -> Floats:
    """Each record's chance of being right down to each level."""
    if weights.shape != (mass.shape[1], len(_PRIOR)):
        raise ValueError("the model's calibration does not fit its hierarchy")
    chances = sigmoid((_features(mass, fit, membership) * weights).sum(axis=2))
    return np.cumprod(chances * (mass > 0), axis=1, dtype=np.float64)


def _features(mass: Floats, fit: Floats, membership: Floats) -> Floats:
    """Records by levels by: a node's log-odds within its parent, 1, the fit twice, membership."""
    above = np.c_[np.ones(len(mass)), mass[:, :-1]]
    share = mass / np.where(above > 0, above, 1)
    excess = np.clip(np.nan_to_num(fit), 0, 2)[:, None] - 1
    columns = _logit(share), 1.0, excess, np.minimum(excess, 0), _logit(membership)[:, None]
    return np.stack(np.broadcast_arrays(*columns), axis=2)


def _regress(features: Floats, hits: NDArray[np.bool_]) -> list[float]:
    def loss(weights: Sequence[float]) -> float:
        odds = features @ np.asarray(weights)
        return float((np.logaddexp(0, odds) - hits * odds).sum())

    return fit_with_prior(loss, _PRIOR, _SPREAD, least=[None] * len(_PRIOR))


def _logit(chances: Floats) -> Floats:
    chances = np.clip(chances, 1 - _SUREST, _SUREST)
    return np.asarray(np.log(chances / (1 - chances)))
