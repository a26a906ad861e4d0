"""The decision tree, and what its ensembles share with it."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from motifier._core import trees as core
from motifier.runtime import threads
from motifier.table.base import TableEstimator, TrainingSet
from motifier.table.forest_model import ForestModel
from motifier.table.tree_settings import (
    PRESETS,
    Criterion,
    NominalSplits,
    Preset,
    Pruning,
    Settings,
    check_choice,
    feature_count,
)


class TreeEstimator(TableEstimator[ForestModel]):
    """Base of the estimators that grow trees. A parameter left at ``None`` is the preset's."""

    preset: Preset
    random_state: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : data frame, array or sparse matrix, shape (n_rows, n_columns)
            Categorical, text and boolean columns are nominal. NaN is a missing value.
        y : array-like, shape (n_rows,)
        sample_weight : array-like, shape (n_rows,), optional
            A row of weight 2 counts as two rows. Weights whose mean is below 1 are scaled up to it.
        """
        training = self._training_set(X, y, sample_weight)
        with threads(self.n_jobs):
            self._keep(self._fit_model(training), len(training.codes))
        return self

    def _fit_model(self, training: TrainingSet) -> ForestModel:
        weights = training.weights / min(1.0, training.weights.mean())
        settings = self._settings(training.schema.width, weights.min())
        seed = int(check_random_state(self.random_state).randint(2**63, dtype=np.int64))
        trees, rotation, gains = core.fit(training, weights, settings, seed, **self._ensemble())
        return ForestModel(
            classes=training.classes,
            schema=training.schema,
            trees=trees,
            rotation=rotation,
            importances=gains / (gains.sum() or 1),
            training={"leaves": int(np.count_nonzero(trees["branches"] == 0))},
        )

    def _defaults(self, columns: int) -> Settings:
        """The settings that the parameters change."""
        check_choice("preset", self.preset, PRESETS)
        return PRESETS[self.preset]

    def _settings(self, columns: int, lightest: float) -> Settings:
        defaults = self._defaults(columns)
        if defaults.min_samples_leaf == 1:
            # One row is enough for a leaf, whatever it weighs.
            defaults = replace(defaults, min_samples_leaf=min(1.0, lightest))
        given = {field.name: getattr(self, field.name, None) for field in fields(Settings)}
        changes: dict[str, Any] = {name: v for name, v in given.items() if v is not None}
        if "max_features" in changes:
            changes["max_features"] = feature_count(changes["max_features"], columns)
        return replace(defaults, **changes)

    def _ensemble(self) -> dict[str, Any]:
        """The arguments that make the core grow more than one tree."""
        return {}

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


class TreeClassifier(TreeEstimator):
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

    def __init__(
        self,
        preset: Preset = "c45",
        *,
        criterion: Criterion | None = None,
        nominal_splits: NominalSplits | None = None,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        min_gain: float = 0.0,
        pruning: Pruning | None = None,
        pruning_confidence: float = 0.25,
        validation_fraction: float = 0.33,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.criterion = criterion
        self.nominal_splits = nominal_splits
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_gain = min_gain
        self.pruning = pruning
        self.pruning_confidence = pruning_confidence
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs
