"""A held-out split of some of the training data, on which to try a model."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.voting import places
from motifier.models.sequence import SequenceModel

FEW_CLASSES = 32
"""With at most this many classes, composition alone can tell much about them."""


class Holdout:
    """A slice of the training data, split so that a model can be tried on it.

    It keeps at most ``per_class`` sequences of each class and, of about ``size`` in all, as many
    classes as fit. Every fourth sequence of a class is held out.

    Attributes
    ----------
    batch, codes : Sequences, ndarray
        The part to train on, and its class numbers, which count only the slice's classes.
    classes : ndarray
        Those numbers, to stand as the labels.
    queries, answers : Sequences, ndarray
        The held-out part.
    """

    def __init__(
        self, batch: Sequences, codes: Codes, seed: int | None, size: int, per_class: int
    ) -> None:
        self.seed, random = seed, np.random.default_rng(seed)
        order = random.permutation(np.flatnonzero(batch.lengths)).astype(np.uint32)
        sizes, place = np.bincount(codes[order]), places(codes[order])
        classes = random.permutation(np.flatnonzero(sizes))
        if len(classes) <= FEW_CLASSES:  # Each of so few matters, so they shrink instead.
            per_class = min(per_class, max(size // len(classes), 4))
        fitting = np.searchsorted(np.cumsum(np.minimum(sizes, per_class)[classes]), size, "right")
        kept = np.isin(codes[order], classes[:fitting]) & (place < per_class)

        order, held_out = order[kept], place[kept] % 4 == 1
        numbers = np.unique(codes[order], return_inverse=True)[1].astype(np.uint32)
        self.classes = np.arange(numbers.max() + 1)
        self.batch, self.codes = batch.take(order[~held_out]), numbers[~held_out]
        self.queries, self.answers = batch.take(order[held_out]), numbers[held_out]

    def correct(self, model: SequenceModel) -> NDArray[np.bool_]:
        """Which held-out sequences are right under a model that was trained on `batch`."""
        correct: NDArray[np.bool_] = model._rank(self.queries, 1).classes[:, 0] == self.answers
        return correct
