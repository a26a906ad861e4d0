"""Bagging, the random forest and Rotation Forest. Each averages its trees' probabilities."""

from __future__ import annotations

from typing import Any

from motifier.table.ensemble_trainer import BaggingTrainer, RandomForestTrainer, RotationTrainer
from motifier.table.rotation import fit_custom
from motifier.table.trainer import TrainingSet
from motifier.table.tree import TreeClassifier, TreeEstimator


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
