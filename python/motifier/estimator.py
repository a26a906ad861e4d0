"""The scikit-learn face of a model: an estimator fits one, and passes every question on to it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from motifier.explanation import Explanation
from motifier.labels import encode_labels
from motifier.runtime import threads
from motifier.trainer import M, Trainer

if TYPE_CHECKING:
    import pandas as pd


class Estimator(ClassifierMixin, BaseEstimator, Trainer[M]):
    """Base of every classifier. A subclass also extends the trainer that has its parameters.

    Attributes
    ----------
    model_ : Model
        The fitted model.
    classes_ : ndarray, shape (n_classes,)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the records ``X`` and their labels ``y``. Blank labels are left out."""
        return self._keep(self.train(X, y))

    def _keep(self, model: M) -> Self:
        self.model_ = model
        self.classes_ = model.classes
        return self

    @property
    def _model(self) -> M:
        check_is_fitted(self, "model_")
        return self.model_

    def predict(self, X: Any) -> NDArray[Any]:
        """The best class of each record, however unsure. `classify` can decline to call."""
        with threads(self.n_jobs):
            return self._model.predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        """Each class's probability, shape (n, n_classes). Rows sum to 1."""
        with threads(self.n_jobs):
            return self._model.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled records whose prediction is right.

        Labels are read as `fit` reads them, and any of a record's several labels is right.
        """
        predicted = self.predict(X)
        truth = encode_labels(y, len(predicted))
        right = truth.classes.astype(object)[truth.codes] == predicted.astype(object)[truth.rows]
        rows, records = np.unique(truth.rows, return_inverse=True)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(np.bincount(records, right) > 0, weights=weights))

    def classify(self, X: Any, min_confidence: float | None = None, top: int = 1) -> pd.DataFrame:
        """A data frame of calls with their confidence; see `motifier.model.Model.classify`."""
        with threads(self.n_jobs):
            return self._model.classify(X, min_confidence, top)

    def explain(self, record: Any, top: int = 10) -> Explanation:
        """The best class for one record, with at most ``top`` pieces of evidence for it."""
        with threads(self.n_jobs):
            return self._model.explain(record, top)

    def explanations(self, X: Any, top: int = 10) -> Iterator[Explanation]:
        """`explain` for each of many records. For sequences it is quicker than a call for each."""
        with threads(self.n_jobs):
            return self._model.explanations(X, top)

    def inspect(self, top: int | None = None) -> pd.DataFrame:
        """What the model has learned: its rules, patterns or features, ``top`` per class."""
        with threads(self.n_jobs):
            return self._model.inspect(top)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. `motifier.load` opens it."""
        self._model.save(path)
