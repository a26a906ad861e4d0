"""Feature selection by ReliefF, and a classifier that selects its columns first."""

from __future__ import annotations

from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from motifier.data.table import Encoded
from motifier.estimators.base import TableEstimator, TableInput
from motifier.models.selection import ReliefFRanker, SelectionModel, SelectionTrainer
from motifier.models.table import TrainingSet


class ReliefF(SelectorMixin, TableInput, ReliefFRanker):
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

    def fit(self, X: Any, y: Any) -> Self:
        """Weigh the columns of a data frame, an array or a sparse matrix."""
        training = TrainingSet.of(X, y)
        self.feature_importances_ = self._weigh(training)
        self._note_columns(training.schema)
        self._schema = training.schema
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns, in their order. A data frame is matched by name, and stays one."""
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if not isinstance(frame, nw.DataFrame):
            return super().transform(X)
        kept = self.get_support(indices=True).tolist()
        places = self._schema.places(frame, frame.shape[1])
        return frame[:, [places[column] for column in kept] if places else kept].to_native()

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "feature_importances_")
        return self._kept(self.feature_importances_)


class SelectingClassifier(TableEstimator[SelectionModel], SelectionTrainer):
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

    def _select(self, X: Any, y: Any, training: TrainingSet) -> NDArray[np.intp]:
        is_foreign = isinstance(X, Encoded) and not isinstance(self.selector, TableInput)
        self.selector_ = clone(self.selector).fit(X.matrix if is_foreign else X, y)
        return np.asarray(self.selector_.get_support(indices=True))
