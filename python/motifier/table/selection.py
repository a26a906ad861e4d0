"""A classifier that selects its columns first."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from motifier.runtime import threads
from motifier.table.base import TableEstimator, TableInput
from motifier.table.model import TableModel
from motifier.table.schema import Encoded
from motifier.table.selection_model import SelectionModel


class SelectingClassifier(TableEstimator[SelectionModel]):
    """Fit a selector, and then an estimator on the columns that it keeps.

    Unlike a ``Pipeline``, the result saves to a model file and explains its calls. The selector
    sees only the rows given to ``fit``, so cross-validation refits it inside each fold.

    Parameters
    ----------
    estimator : one of motifier's classifiers of tables
    selector : `ReliefF`, or any scikit-learn selector
    n_jobs : int, optional
        Threads. The default is every core.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from motifier import ReliefF, TreeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> SelectingClassifier(TreeClassifier(), ReliefF(2)).fit(X, y).model_.columns.tolist()
    [2, 3]
    """

    def __init__(self, estimator: Any, selector: Any, *, n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.selector = selector
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a data frame, an array or a sparse matrix."""
        training = self._training_set(X, y)
        schema = training.schema
        with threads(self.n_jobs):
            is_foreign = isinstance(X, Encoded) and not isinstance(self.selector, TableInput)
            self.selector_ = clone(self.selector).fit(X.matrix if is_foreign else X, y)
            columns = self.selector_.get_support(indices=True)
            if isinstance(X, Encoded):
                kept: Any = replace(X.select(columns), schema=schema.select(columns))
            elif hasattr(X, "iloc"):
                kept = X.iloc[:, columns]
            elif schema.categories:
                kept = np.asarray(X, dtype=object)[:, columns]
            else:
                kept = schema.encode(X).select(columns).matrix
            inner = clone(self.estimator).fit(kept, y).model_
        if isinstance(inner, TableModel):
            # Unnamed columns are then reported by their place in the whole table.
            inner.schema = schema.select(columns)
        selection = {"selector": repr(self.selector), "selected": len(columns)}
        model = SelectionModel(
            classes=inner.classes,
            schema=schema,
            columns=columns,
            model=inner,
            training=inner.training | selection,
        )
        self._keep(model, len(training.codes))
        return self
