"""The decision tree, and what its ensembles share with it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier.table.estimator import WeighingEstimator
from motifier.table.forest_model import ForestModel
from motifier.table.tree_trainer import TreeTrainer


class TreeEstimator(WeighingEstimator[ForestModel]):
    """Base of the estimators that grow trees."""

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the impurity that the tests remove, shape (n_columns,)."""
        return self._model.importances

    def to_text(self, tree: int | None = None) -> str:
        """The trees as indented text; see `ForestModel.to_text`."""
        return self._model.to_text(tree)

    def to_graphviz(self, tree: int | None = None) -> str:
        """The trees in Graphviz's DOT language; see `ForestModel.to_graphviz`."""
        return self._model.to_graphviz(tree)


class TreeClassifier(TreeEstimator, TreeTrainer):
    """A decision tree: ID3, C4.5, CART, or a mixture of their parts.

    A row with a missing value goes down every branch with a share of its weight, in training and
    in prediction. `inspect` gives the tree as IF-THEN rules, and `explain` a row's path.

    Parameters
    ----------
    preset : {"id3", "c45", "cart"}, default "c45"
        The algorithm, which supplies every setting that is not given.
    criterion : {"gain", "gain-ratio", "gini"}, optional
        What chooses a split: gain in id3, gain-ratio in c45, gini in cart.
    nominal_splits : {"multiway", "binary"}, optional
        A branch per category (id3, c45), or two branches for subsets of them (cart).
    max_depth : int, optional
        The most tests on any path.
    min_samples_leaf : float, optional
        A split needs two branches of this weight: 2 in c45, otherwise one row.
    min_gain : float, default 0
        The least that a split must lower the node's entropy, in bits, or its Gini index.
    pruning : {"none", "error-bound", "held-out"}, optional
        How the grown tree is cut back: by error-bound in c45, otherwise not at all.
    pruning_confidence : float, default 0.25
        The confidence of the error bound, up to 0.5. Less prunes more.
    validation_fraction : float, default 0.33
        The share of each class that held-out pruning keeps from growing the tree.
    random_state : int, default 0
        Seeds the choice of held-out rows. Nothing else is random.
    n_jobs : int, optional
        Threads. The default is every core.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"length": [90, 120, 310, 480], "signal": ["no", "yes", "no", "yes"]})
    >>> print(TreeClassifier().fit(X, ["peptide", "peptide", "enzyme", "enzyme"]).to_text())
    length <= 120: peptide (2)
    length > 120: enzyme (2)
    """
