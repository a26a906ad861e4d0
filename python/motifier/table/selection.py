"""A classifier that selects its columns first."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from motifier.table.encoded import Encoded
from motifier.table.estimator import TableEstimator, TableInput
from motifier.table.selection_model import SelectionModel
from motifier.table.selection_trainer import SelectionTrainer
from motifier.table.trainer import TrainingSet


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
