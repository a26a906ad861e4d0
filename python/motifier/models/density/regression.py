"""Multinomial logistic regression, with the same result on any number of threads."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from motifier.base.labels import Codes
from motifier.base.probability import Floats, minimize, softmax
from motifier.base.runtime import thread_count

# Rows are summed in blocks of this many cells, which stay in the cache for both of their products.
_BLOCK_CELLS = 1 << 20
_TOLERANCE = 3e-4


def regress(
    features: NDArray[np.float32], codes: Codes, class_count: int, regularization: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The weights and the intercepts in bits, with a column for each class."""
    # Two classes split one weight between them, which would halve its penalty.
    penalty = regularization * (2 if class_count == 2 else 1)
    step = max(1, _BLOCK_CELLS // features.shape[1])
    blocks = [(features[i : i + step], codes[i : i + step]) for i in range(0, len(codes), step)]

    def loss(flat: Floats) -> tuple[float, Floats]:
        table = flat.reshape(-1, class_count)
        value, slopes = penalty * np.square(table[:-1]).sum() / 2, penalty * table
        slopes[-1] = 0
        for part, gradient in pool.map(partial(_block_loss, table.astype(np.float32)), blocks):
            value += part
            slopes += gradient
        return value / len(codes), slopes.ravel() / len(codes)

    start = np.zeros((features.shape[1] + 1) * class_count)
    with ThreadPoolExecutor(thread_count()) as pool:
        best = minimize(loss, start, jac=True, options={"gtol": _TOLERANCE})
    table = best.reshape(-1, class_count) / np.log(2)
    return table[:-1], table[-1]


def _block_loss(table: Floats, block: tuple[Floats, Codes]) -> tuple[float, Floats]:
    """Some rows' log-loss, and its gradient in the weights and, last, the intercepts."""
    features, codes = block
    errors = softmax((features @ table[:-1] + table[-1]).astype(float) / np.log(2))
    own = np.arange(len(codes)), codes
    value = -np.log(errors[own]).sum()
    errors[own] -= 1
    return value, np.r_[features.T @ errors.astype(np.float32), [errors.sum(axis=0)]]
