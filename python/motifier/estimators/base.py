"""The scikit-learn face of a model: an estimator fits one, and passes every question on to it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from motifier.base.explanation import Explanation
from motifier.base.labels import encode_labels
from motifier.base.runtime import threads
from motifier.base.trainer import M, Trainer, layers
from motifier.data.hierarchy import Hierarchy
from motifier.data.records import Records
from motifier.data.schema import Schema
from motifier.estimators.pickling import PublicEstimator
from motifier.models.sequence import SequenceModel
from motifier.models.table import TableModel, TableTrainer

if TYPE_CHECKING:
    import pandas as pd

S = TypeVar("S", bound=SequenceModel)
T = TypeVar("T", bound=TableModel)


class Estimator(ClassifierMixin, PublicEstimator, Trainer[M]):
    """Base of every classifier. A subclass also extends the trainer that has its parameters.

    For sequences, ``reading`` is the ``mates`` and ``genetic_code`` of `Model.classify`.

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

    def predict(self, X: Any, **reading: Any) -> NDArray[Any]:
        """The best class of each record, however unsure. `classify` can decline to call."""
        with threads(self.n_jobs):
            return self._model.predict(X, **reading)

    def predict_proba(self, X: Any, **reading: Any) -> NDArray[np.floating]:
        """Each class's probability, shape (n, n_classes). Rows sum to 1."""
        with threads(self.n_jobs):
            return self._model.predict_proba(X, **reading)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled records whose prediction is right.

        Labels are read as `fit` reads them, and any of a record's several labels is right.
        """
        predicted = self.predict(X)
        truth = encode_labels(y, len(predicted))
        classes, predicted = truth.classes.astype(object), predicted.astype(object)
        if trees := [part.hierarchy for _, part in layers(self) if hasattr(part, "hierarchy")]:
            tree = Hierarchy.of([*self.classes_, *classes], trees[0])
            classes, predicted = tree.respelled(classes), tree.respelled(predicted)
        right = classes[truth.codes] == predicted[truth.rows]
        rows, records = np.unique(truth.rows, return_inverse=True)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(np.bincount(records, right) > 0, weights=weights))

    def classify(
        self, X: Any, min_confidence: float | None = None, top: int = 1, **reading: Any
    ) -> pd.DataFrame:
        """A data frame of calls with their confidence; see `motifier.base.model.Model.classify`."""
        with threads(self.n_jobs):
            return self._model.classify(X, min_confidence, top, **reading)

    def explain(self, record: Any, top: int = 10, **reading: Any) -> Explanation:
        """The best class for one record, with at most ``top`` pieces of evidence for it."""
        with threads(self.n_jobs):
            return self._model.explain(record, top, **reading)

    def explanations(self, X: Any, top: int = 10, **reading: Any) -> Iterator[Explanation]:
        """`explain` for each of many records. For sequences it is quicker than a call for each."""
        with threads(self.n_jobs):
            return self._model.explanations(X, top, **reading)

    def inspect(self, top: int | None = None) -> pd.DataFrame:
        """What the model has learned: its rules, patterns or features, ``top`` per class."""
        with threads(self.n_jobs):
            return self._model.inspect(top)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. `motifier.load` opens it."""
        self._model.save(path)


class TakesNegatives(Estimator[M]):
    """A classifier whose model may learn from negatives, or wrap one that does."""

    def fit(self, X: Any, y: Any = None, *, negatives: Any = None) -> Self:
        """Learn from the records ``X`` and their labels ``y``. Blank labels are left out.

        Without ``y``, the labels are those that `read_sequences` gave ``X``. The motif and density
        models also learn from ``negatives``: sequences that belong to no class.
        """
        if y is None and isinstance(X, Records):
            y = X.labels
        return self._keep(self.train_against(X, y, negatives))


class TakesSequences:
    """Tells scikit-learn that an estimator's input is a list of strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


class SequenceEstimator(TakesSequences, TakesNegatives[S]):
    """Base of the classifiers of sequences."""


class TableInput(PublicEstimator):
    """Base of whatever is fitted on a table: a data frame, an array or a sparse matrix.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of object, shape (n_features_in_,)
        Only if the table's columns had names.
    """

    def _note_columns(self, schema: Schema) -> None:
        self.n_features_in_ = schema.width
        if schema.names:
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


class TableEstimator(Estimator[T], TableInput):
    """Base of the classifiers of tables."""

    def _keep(self, model: T) -> Self:
        self._note_columns(model.schema)
        return super()._keep(model)


class WeighingEstimator(TableEstimator[T], TableTrainer[T]):
    """Base of the classifiers of tables whose rows may have weights."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : data frame, array or sparse matrix, shape (n_rows, n_columns)
            Categorical, text and boolean columns are nominal. NaN is a missing value.
        y : array-like, shape (n_rows,)
        sample_weight : array-like, shape (n_rows,), optional
            A row of weight 2 counts as two rows. For trees, weights whose mean is below 1 are
            scaled up to it.
        """
        return self._keep(self.train(X, y, sample_weight))
