"""What the estimators of sequences share."""

from __future__ import annotations

from typing import Any

from motifier.estimator import Estimator
from motifier.sequence.trainer import M


class TakesSequences:
    """Tells scikit-learn that an estimator's input is a list of strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


class SequenceEstimator(TakesSequences, Estimator[M]):
    """Base of the classifiers of sequences."""
