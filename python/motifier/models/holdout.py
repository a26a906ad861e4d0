"""A held-out split of some of the training data, on which to try a model."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.voting import places
from motifier.models.draws import Draws
from motifier.models.members import near_copies
from motifier.models.sequence import SequenceModel

FEW_CLASSES = 32
"""With at most this many classes, composition alone can tell much about them."""

# One cluster in this many is held out. More would judge the pilot better, and train it worse.
_HELD_ONE_IN = 4


class Holdout:
    """A slice of the training data, split so that a model can be tried on it.

    It keeps at most ``per_class`` sequences of each class and, of about ``size`` in all, as many
    classes as fit. Every fourth cluster of near copies in a class is held out whole, and one of
    its sequences stands for it. ``clusters`` are found by `near_copies` unless they are given.

    Attributes
    ----------
    batch, codes : Sequences, ndarray
        The part to train on, and its class numbers, which count only the slice's classes.
    classes : ndarray
        Those numbers, to stand as the labels.
    queries, answers : Sequences, ndarray
        The held-out part.
    rows, held_out, original_classes : ndarray
        Both parts' rows in the whole batch, and the number that each class had there.
    """

    def __init__(
        self,
        batch: Sequences,
        codes: Codes,
        seed: int | None,
        size: int,
        per_class: int,
        clusters: NDArray[np.integer] | None = None,
    ) -> None:
        self.seed, draws = seed, Draws(batch, seed)
        order = draws.shuffled(np.flatnonzero(batch.lengths), "sequences").astype(np.uint32)
        sizes, place = np.bincount(codes[order]), places(codes[order])
        classes = codes[draws.shuffled(order[place == 0], "classes")]
        if len(classes) <= FEW_CLASSES:  # Each of so few matters, so they shrink instead.
            per_class = min(per_class, max(size // len(classes), _HELD_ONE_IN))
        fitting = np.searchsorted(np.cumsum(np.minimum(sizes, per_class)[classes]), size, "right")
        kept = np.isin(codes[order], classes[:fitting]) & (place < per_class)

        order = order[kept]
        self.original_classes, inverse = np.unique(codes[order], return_inverse=True)
        self.classes = np.arange(inverse.max() + 1)
        numbers = inverse.astype(np.uint32)
        clusters = near_copies(batch.take(order)) if clusters is None else clusters[order]
        is_held, is_query = _split(numbers, clusters)
        self.rows, self.held_out = order[~is_held], order[is_query]
        self.batch, self.codes = batch.take(self.rows), numbers[~is_held]
        self.queries = batch.take(self.held_out)
        self.answers = numbers[is_query]

    def correct(self, model: SequenceModel) -> NDArray[np.bool_]:
        """Which held-out sequences are right under a model that was trained on `batch`."""
        correct: NDArray[np.bool_] = model._rank(self.queries, 1).classes[:, 0] == self.answers
        return correct


def _split(codes: Codes, clusters: NDArray[np.integer]) -> tuple[NDArray[np.bool_], ...]:
    """Which sequences are held out, and which of them stand for a class in a cluster."""
    firsts = np.flatnonzero(places(clusters) == 0)
    is_held = np.isin(clusters, clusters[firsts[places(codes[firsts]) % _HELD_ONE_IN == 1]])
    # Clusters may span classes, and no class is to lose all that it has.
    is_held &= ~np.isin(clusters, clusters[~np.isin(codes, codes[~is_held])])
    return is_held, is_held & (places(clusters.astype(np.int64) << 32 | codes) == 0)
