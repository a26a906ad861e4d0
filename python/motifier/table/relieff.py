"""Feature selection by ReliefF."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from motifier._core import trees as core
from motifier.runtime import threads
from motifier.table.base import TableInput
from motifier.table.tree_settings import check_count


class ReliefF(SelectorMixin, TableInput):
    """Keep the columns that tell rows from their nearest neighbours in other classes.

    The method is Kononenko's (1994), for any number of classes and for numeric, nominal and missing
    values. Every row is used, so nothing is random, and the time grows with the square of the rows.

    Parameters
    ----------
    n_features_to_select : int, default 10
        The columns to keep, or all if there are fewer. Of equal weights, the first wins.
    n_neighbors : int, default 10
        The nearest rows of each class that a row is compared with.
    n_jobs : int, optional
        Threads. The default is every core.

    Attributes
    ----------
    feature_importances_ : ndarray, shape (n_features_in_,)
        Each column's weight, from -1 to 1.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> ReliefF(2).fit_transform(X, y).columns.tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    def __init__(
        self, n_features_to_select: int = 10, *, n_neighbors: int = 10, n_jobs: int | None = None
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Weigh the columns of a data frame, an array or a sparse matrix."""
        check_count("n_features_to_select", self.n_features_to_select)
        check_count("n_neighbors", self.n_neighbors)
        training = self._training_set(X, y)
        with threads(self.n_jobs):
            self.feature_importances_ = core.relieff(training, self.n_neighbors)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns, in their order. A data frame stays one, with its names and types."""
        if not hasattr(X, "iloc"):
            return super().transform(X)
        kept = self.get_support()
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.iloc[:, kept]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "feature_importances_")
        order = np.argsort(-self.feature_importances_, kind="stable")
        kept = np.zeros(len(order), dtype=bool)
        kept[order[: self.n_features_to_select]] = True
        return kept
