"""Bagging, the random forest and Rotation Forest. Each averages its trees' probabilities."""

from __future__ import annotations

from dataclasses import replace
from math import isqrt
from typing import Any

from motifier.table.base import TrainingSet
from motifier.table.rotation import fit_custom
from motifier.table.tree import TreeClassifier, TreeEstimator
from motifier.table.tree_settings import (
    Criterion,
    FeatureRule,
    Preset,
    Pruning,
    Settings,
    check_count,
    check_number,
)

MAX_TREES = 100_000
MAX_GROUP_SIZE = 256

_ROTATION_DOUBT = 8.0
"""With two classes, the training weight at which a leaf has half a vote. With more, a few rows
are less likely to agree by chance, and it is divided by the number of rival classes."""


class _Ensemble(TreeEstimator):
    def __init__(
        self,
        n_estimators: int,
        preset: Preset,
        criterion: Criterion | None,
        max_depth: int | None,
        min_samples_leaf: float | None,
        random_state: int | None,
        n_jobs: int | None,
    ) -> None:
        self.n_estimators = n_estimators
        self.preset = preset
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _ensemble(self) -> dict[str, Any]:
        check_count("n_estimators", self.n_estimators, MAX_TREES)
        return {"trees": self.n_estimators}


class BaggedTreesClassifier(_Ensemble):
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

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        preset: Preset = "c45",
        criterion: Criterion | None = None,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        pruning: Pruning | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_estimators, preset, criterion, max_depth, min_samples_leaf, random_state, n_jobs
        )
        self.pruning = pruning


class RandomForestClassifier(_Ensemble):
    """Unpruned trees on bootstrap samples, whose nodes each try a few columns (Breiman, 2001).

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

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        preset: Preset = "cart",
        max_features: int | float | FeatureRule | None = None,
        criterion: Criterion | None = None,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_estimators, preset, criterion, max_depth, min_samples_leaf, random_state, n_jobs
        )
        self.max_features = max_features

    def _defaults(self, columns: int) -> Settings:
        return replace(super()._defaults(columns), pruning="none", max_features=isqrt(columns))


class RotationForestClassifier(_Ensemble):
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

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        preset: Preset = "c45",
        group_size: int = 3,
        sample_fraction: float = 0.75,
        criterion: Criterion | None = None,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        transformer: Any = None,
        estimator: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_estimators, preset, criterion, max_depth, min_samples_leaf, random_state, n_jobs
        )
        self.group_size = group_size
        self.sample_fraction = sample_fraction
        self.transformer = transformer
        self.estimator = estimator

    def _defaults(self, columns: int) -> Settings:
        return replace(super()._defaults(columns), pruning="none")

    def _ensemble(self) -> dict[str, Any]:
        check_count("group_size", self.group_size, MAX_GROUP_SIZE)
        check_number("sample_fraction", self.sample_fraction, 0, 1)
        return super()._ensemble() | {"groups": (self.group_size, self.sample_fraction)}

    def _fit_model(self, training: TrainingSet) -> Any:
        if self.transformer is None and self.estimator is None:
            model = super()._fit_model(training)
            return replace(model, doubt=_ROTATION_DOUBT / max(1, len(model.classes) - 1))
        shared = ("preset", "criterion", "max_depth", "min_samples_leaf")
        tree = TreeClassifier(pruning="none", **{name: getattr(self, name) for name in shared})
        learner = tree if self.estimator is None else self.estimator
        return fit_custom(
            training, self.transformer, learner, self.random_state, **self._ensemble()
        )
