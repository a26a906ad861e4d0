"""The decision tree, and the ensembles that average their trees' probabilities."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.estimators.base import WeighingEstimator
from motifier.estimators.rotation import fit_custom
from motifier.models.table import TrainingSet
from motifier.models.trees.model import ForestModel
from motifier.models.trees.trainer import (
    BaggingTrainer,
    RandomForestTrainer,
    RotationTrainer,
    TreeTrainer,
)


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


class BaggedTreesClassifier(TreeEstimator, BaggingTrainer):
    """Trees on bootstrap samples of the rows (Breiman, 1996).

    Parameters
    ----------
    n_estimators : int, default 50
        The number of trees.
    preset : {"id3", "c45", "cart"}, default "c45"
        The algorithm, which supplies every setting that is not given.
    criterion : {"gain", "gain-ratio", "gini"}, optional
        What chooses a split.
    max_depth : int, optional
        The most tests on any path.
    min_samples_leaf : float, optional
        A split needs two branches of this weight.
    pruning : {"none", "error-bound", "held-out"}, optional
        How each tree is cut back.
    random_state : int, default 0
        Seeds the samples.
    n_jobs : int, optional
        Threads. The default is every core.
    """


class RandomForestClassifier(TreeEstimator, RandomForestTrainer):
    """Unpruned trees on bootstrap samples, whose nodes each try a few columns (Breiman, 2001).

    With 50 or more ``cart`` trees, each test on a column that had missing values in training sends
    them down one branch, drawn at random. Otherwise they go down all, as in a single tree.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    preset : {"id3", "c45", "cart"}, default "cart"
        The algorithm, which supplies every setting that is not given.
    max_features : int, float, "sqrt" or "log2", optional
        The columns that a node draws, as a count or a fraction: by default, the square root of
        their number. It draws more if none of them can be split on.
    criterion : {"gain", "gain-ratio", "gini"}, optional
        What chooses a split.
    max_depth : int, optional
        The most tests on any path.
    min_samples_leaf : float, optional
        A split needs two branches of this weight.
    random_state : int, default 0
        Seeds the samples and the draws of columns.
    n_jobs : int, optional
        Threads. The default is every core.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> sorted(RandomForestClassifier().fit(X, y).inspect(top=2)["feature"])
    ['petal length (cm)', 'petal width (cm)']
    """


class RotationForestClassifier(TreeEstimator, RotationTrainer):
    """Unpruned trees, each along the principal axes of its own random groups of features.

    The method is that of Rodríguez, Kuncheva and Alonso (2006). Columns are standardised first: a
    nominal one becomes indicators, a missing value becomes the mean, and constant ones are dropped.
    Every tree sees every row, and so fits the same noise; small leaves therefore vote less.

    Parameters
    ----------
    n_estimators : int, default 50
        The number of trees.
    preset : {"id3", "c45", "cart"}, default "c45"
        The algorithm, which supplies every setting that is not given.
    group_size : int, default 3
        The features that are rotated together.
    sample_fraction : float, default 0.75
        The size of the bootstrap sample behind each group's axes, as a share of the rows of a
        random subset of the classes.
    criterion : {"gain", "gain-ratio", "gini"}, optional
        What chooses a split.
    max_depth : int, optional
        The most tests on any path.
    min_samples_leaf : float, optional
        A split needs two branches of this weight.
    transformer : scikit-learn transformer, optional
        Replaces PCA on each group: ``FastICA()``, ``KernelPCA()`` or
        ``LinearDiscriminantAnalysis()``, say.
    estimator : scikit-learn classifier, optional
        Replaces the tree: ``SVC()``, say. With this or ``transformer``, the forest is fitted in
        Python, and can be pickled but neither saved nor explained.
    random_state : int, default 0
        Seeds the groups and the samples.
    n_jobs : int, optional
        Threads. The default is every core.
    """

    def _train(self, training: TrainingSet) -> Any:
        if self.transformer is None and self.estimator is None:
            return super()._train(training)
        shared = ("preset", "criterion", "max_depth", "min_samples_leaf")
        tree = TreeClassifier(pruning="none", **{name: getattr(self, name) for name in shared})
        learner = tree if self.estimator is None else self.estimator
        return fit_custom(
            training, self.transformer, learner, self.random_state, **self._ensemble()
        )
