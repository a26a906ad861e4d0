"""From scores to probabilities, and the fitting of the few numbers that calibrate them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

# Keeps 2 ** bits above zero, so that runners-up stay in order however far they trail.
LEAST_BITS = -1000


def sigmoid(x: Floats) -> Floats:
    probability: Floats = np.exp(-np.logaddexp(0, -x))
    return probability


def softmax(bits: Floats) -> Floats:
    """Probabilities from a matrix of scores in bits."""
    odds = np.exp2((bits - bits.max(axis=1, keepdims=True)).clip(LEAST_BITS))
    probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def surprise(probabilities: Floats) -> float:
    """The log-loss, capped so that a mislabelled sequence cannot dominate it."""
    return -float(np.log(probabilities + 1e-3).sum())


def fit_with_prior(
    loss: Callable[[Sequence[float]], float],
    start: list[float],
    spread: list[float],
    least: list[float | None],
) -> list[float]:
    """Minimise a loss under a normal prior around ``start``, which rules where data is scarce."""
    from scipy.optimize import minimize  # Slow to load, and prediction does without it.

    centre, scale = np.array(start), np.array(spread)
    bounds = [
        (None if bound is None else (bound - mean) / deviation, None)
        for bound, mean, deviation in zip(least, start, spread, strict=True)
    ]
    result = minimize(lambda z: loss(centre + scale * z) + z @ z / 2, 0 * centre, bounds=bounds)
    values: list[float] = (centre + scale * result.x).round(4).tolist()
    return values
