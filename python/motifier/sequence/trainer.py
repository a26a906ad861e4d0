"""What the trainers of sequence models share."""

from __future__ import annotations

from typing import Any, TypeVar

from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.io.records import Labels
from motifier.runtime import threads
from motifier.sequence.batch import Alphabet, pack
from motifier.sequence.mining import labelled
from motifier.sequence.model import SequenceModel
from motifier.sequence.search import Codes
from motifier.trainer import Trainer

M = TypeVar("M", bound=SequenceModel)


class SequenceTrainer(Trainer[M]):
    """Subclasses train on a packed batch and class numbers."""

    alphabet: Alphabet | None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> M:
        raise NotImplementedError

    def train(self, X: Any, y: Any) -> M:
        with threads(self.n_jobs):
            batch, codes, classes = labelled(pack(X, self.alphabet), y)
            if not batch.lengths.any():
                raise ValueError("every training sequence is empty")
            model = self._train(batch, codes, classes)
        if isinstance(y, Labels):
            model.class_names = {label: y.names[label] for label in classes if label in y.names}
        model.training["alphabet"] = batch.alphabet
        return self._signed(model, len(batch))
