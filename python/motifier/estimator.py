"""The scikit-learn face of a model: an estimator fits one, and passes every question on to it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from motifier.explanation import Explanation
from motifier.model import Model
from motifier.runtime import threads

if TYPE_CHECKING:
    import pandas as pd

M = TypeVar("M", bound=Model)


class Estimator(ClassifierMixin, BaseEstimator, Generic[M]):
    """Base of every classifier. A subclass's ``fit`` ends by calling `_keep`.

    The command line offers each constructor parameter as an option. It takes the type from the
    annotation and the help from the docstring's ``Parameters`` section.

    Attributes
    ----------
    model_ : Model
        The fitted model.
    classes_ : ndarray, shape (n_classes,)
    """

    n_jobs: int | None

    def _keep(self, model: M, records: int) -> None:
        """Adopt a fitted model, and record in it how it was trained."""
        plain = (bool, int, float, str, tuple)
        settings = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name != "n_jobs" and isinstance(value, plain)
        }
        summary = {"estimator": type(self).__name__, "records": records}
        model.training = summary | settings | model.training
        self.model_ = model
        self.classes_ = model.classes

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

    def classify(self, X: Any, min_confidence: float | None = None, top: int = 1) -> pd.DataFrame:
        """A data frame of calls with their confidence; see `motifier.model.Model.classify`."""
        with threads(self.n_jobs):
            return self._model.classify(X, min_confidence, top)

    def explain(self, record: Any, top: int = 10) -> Explanation:
        """The best class for one record, with at most ``top`` pieces of evidence for it."""
        with threads(self.n_jobs):
            return self._model.explain(record, top)

    def inspect(self, top: int | None = None) -> pd.DataFrame:
        """What the model has learned: its rules, patterns or features, ``top`` per class."""
        with threads(self.n_jobs):
            return self._model.inspect(top)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. `motifier.load` opens it."""
        self._model.save(path)
