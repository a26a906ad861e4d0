"""What the estimators of tables share: checking the training data, and scikit-learn's tags."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from motifier.estimator import Estimator
from motifier.labels import encode_labels
from motifier.table.model import TableModel
from motifier.table.schema import Encoded, Schema

M = TypeVar("M", bound=TableModel)


@dataclass(frozen=True)
class TrainingSet:
    """A table's examples: its rows that have a label and a weight above 0.

    Attributes
    ----------
    schema : Schema
    table : Encoded
        One row per example.
    classes : ndarray, shape (n_classes,)
    codes : ndarray of uint32, shape (n_examples,)
        Each example's class.
    weights : ndarray of float64, shape (n_examples,)
    """

    schema: Schema
    table: Encoded
    classes: NDArray[Any]
    codes: NDArray[np.uint32]
    weights: NDArray[np.float64]

    @classmethod
    def of(
        cls, X: Any, y: Any, sample_weight: Any = None, schema: Schema | None = None
    ) -> TrainingSet:
        """Check and encode the arguments of ``fit``, by ``schema`` or else by the table's own."""
        schema = schema or Schema.of(X)
        table = schema.encode(X)
        targets = encode_labels(y, len(table))
        weights = _weights(sample_weight, len(table))[targets.rows]
        kept = weights > 0
        if not kept.any():
            raise ValueError("every sample weight is zero")
        rows = targets.rows[kept]
        if not np.array_equal(rows, np.arange(len(table))):
            table = table.take(rows)
        return cls(schema, table, targets.classes, targets.codes[kept], weights[kept])


def _weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(f"there are {rows} rows but sample_weight has shape {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative")
    return weights


class TableInput(BaseEstimator):
    """Base of whatever is fitted on a table: a data frame, an array or a sparse matrix.

    Attributes
    ----------
    n_features_in_ : int
    feature_names_in_ : ndarray of object, shape (n_features_in_,)
        Only if the table's columns had names.
    """

    def _training_set(self, X: Any, y: Any, sample_weight: Any = None) -> TrainingSet:
        """Check and encode the arguments of ``fit``, and note the table's columns."""
        training = TrainingSet.of(X, y, sample_weight)
        self.n_features_in_ = training.schema.width
        if training.schema.names:
            self.feature_names_in_ = np.array(training.schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return training

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


class TableEstimator(Estimator[M], TableInput):
    """Base of the table classifiers. ``fit`` starts with `_training_set` and ends with `_keep`."""
