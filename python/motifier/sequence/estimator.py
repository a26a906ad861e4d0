"""What the estimators of sequences share."""

from __future__ import annotations

from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.estimator import Estimator
from motifier.io.records import Labels
from motifier.runtime import threads
from motifier.sequence.batch import Alphabet, pack
from motifier.sequence.mining import labelled
from motifier.sequence.model import SequenceModel
from motifier.voting import places

M = TypeVar("M", bound=SequenceModel)

Codes = NDArray[np.uint32]


class TakesSequences:
    """Tells scikit-learn that an estimator's input is a list of strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


class SequenceEstimator(TakesSequences, Estimator[M]):
    """A classifier of sequences. Subclasses train on a packed batch and class numbers."""

    alphabet: Alphabet | None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> M:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from sequences ``X`` and their labels ``y``. Blank labels are left out."""
        with threads(self.n_jobs):
            batch, codes, classes = labelled(pack(X, self.alphabet), y)
            if not batch.lengths.any():
                raise ValueError("every training sequence is empty")
            model = self._train(batch, codes, classes)
        if isinstance(y, Labels):
            model.class_names = {label: y.names[label] for label in classes if label in y.names}
        model.training["alphabet"] = batch.alphabet
        self._keep(model, len(batch))
        return self


class Trial:
    """A slice of the training data, split so that settings can be tried on it.

    It keeps at most ``per_class`` sequences of each class and, of about ``size`` in all, as many
    classes as fit. Every fourth sequence of a class is held out.
    """

    def __init__(
        self, batch: Sequences, codes: Codes, random_state: int | None, size: int, per_class: int
    ) -> None:
        random = np.random.default_rng(random_state)
        order = random.permutation(len(codes)).astype(np.uint32)
        sizes, place = np.bincount(codes), places(codes[order])

        classes = random.permutation(len(sizes))
        fitting = np.searchsorted(np.cumsum(np.minimum(sizes, per_class)[classes]), size)
        kept = np.isin(codes[order], classes[: max(fitting, 2)]) & (place < per_class)
        order, held_out = order[kept], place[kept] % 4 == 1
        self.classes, renumbered = np.unique(codes[order], return_inverse=True)
        self.batch, self.codes = (
            batch.take(order[~held_out]),
            renumbered[~held_out].astype(np.uint32),
        )
        self._queries, self._answers = batch.take(order[held_out]), codes[order[held_out]]

    def hits(self, model: SequenceModel) -> NDArray[np.bool_]:
        """Which held-out sequences are right under a model that was trained on `batch`."""
        best = model._rank(self._queries, 1).classes[:, 0]
        hits: NDArray[np.bool_] = model.classes[best] == self._answers
        return hits
