"""What the trainers of sequence models share."""

from __future__ import annotations

from math import inf
from typing import Any, TypeVar

from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.io.records import Labels
from motifier.runtime import parse_size, threads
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


def spare_bytes(memory: str | None, batch: Sequences) -> float:
    """What a limit leaves for the model. It is reckoned, not measured, so that training repeats."""
    if memory is None:
        return inf
    # The libraries; then each record's strings and each residue, in the reader and the core.
    used = 300e6 + 250 * len(batch) + 3.5 * float(batch.lengths.sum())
    if (spare := parse_size(memory) - used) <= 0:
        raise ValueError(
            f"memory must be more than the {used / 2**30:.2f}G that Python and the input take"
        )
    return spare
