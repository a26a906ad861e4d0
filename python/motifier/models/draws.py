"""Random draws that follow from the sequences themselves, and not from their rows.

A sample that is drawn so stays nearly the same when a few sequences join the training set. What is
fitted on it then does too, and a grown model stays close to one that was trained at once.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from motifier._core.patterns import Sequences


class Draws:
    """A random 64-bit key for each sequence of a batch."""

    def __init__(self, batch: Sequences, seed: int | None) -> None:
        salt = int(np.random.default_rng(seed).integers(1 << 63))
        digests = (xxh3_64_intdigest(text.encode(), salt) for text in batch.texts())
        self.keys = np.fromiter(digests, np.uint64, len(batch))

    def order(self, rows: NDArray[Any], purpose: str) -> NDArray[np.intp]:
        """A permutation of some rows. Those for different purposes are independent."""
        factor = np.uint64(xxh3_64_intdigest(purpose.encode()) | 1)
        return np.argsort(self.keys[rows] * factor, kind="stable")

    def shuffled(self, rows: NDArray[Any], purpose: str) -> NDArray[Any]:
        """Some rows in their `order`."""
        return rows[self.order(rows, purpose)]
