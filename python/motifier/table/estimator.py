"""What the estimators of tables share: the attributes and tags that scikit-learn expects."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from motifier.estimator import Estimator
from motifier.table.schema import Schema
from motifier.table.trainer import M, TableTrainer


class TableInput(BaseEstimator):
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


class TableEstimator(Estimator[M], TableInput):
    """Base of the classifiers of tables."""

    def _keep(self, model: M) -> Self:
        self._note_columns(model.schema)
        return super()._keep(model)


class WeighingEstimator(TableEstimator[M], TableTrainer[M]):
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
