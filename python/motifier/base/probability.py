"""From scores to probabilities, and the fitting of the few numbers that calibrate them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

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


def log_loss(probabilities: Floats) -> float:
    """The log-loss, capped so that a mislabelled sequence cannot dominate it."""
    return -float(np.log(probabilities + 1e-3).sum())


def minimize(loss: Callable[[Any], Any], start: Floats, **settings: Any) -> NDArray[np.float64]:
    """SciPy's L-BFGS-B, with the linear algebra library on one thread.

    Its threads would add in an order that depends on their number, and on a busy machine they take
    a hundred times longer to meet than such small sums take.
    """
    import scipy.optimize  # Slow to load, and prediction does without it.
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return np.asarray(scipy.optimize.minimize(loss, start, method="L-BFGS-B", **settings).x)


def fit_with_prior(
    loss: Callable[[Floats], Any],
    start: list[float],
    spread: list[float],
    least: list[float | None],
    has_gradient: bool = False,
) -> list[float]:
    """Minimise a loss under a normal prior around ``start``, which rules where data is scarce.

    A loss that ``has_gradient`` returns that too.
    """
    centre, scale = np.array(start), np.array(spread)
    bounds = [
        (None if bound is None else (bound - mean) / deviation, None)
        for bound, mean, deviation in zip(least, start, spread, strict=True)
    ]

    def posterior(z: Floats) -> Any:
        if not has_gradient:
            return loss(centre + scale * z) + z @ z / 2
        value, gradient = loss(centre + scale * z)
        return value + z @ z / 2, scale * gradient + z

    best = minimize(posterior, 0 * centre, bounds=bounds, jac=has_gradient)
    values: list[float] = (centre + scale * best).round(4).tolist()
    return values
