"""Trains a decision tree, and by the same steps bagging, the random forest and Rotation Forest."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import lru_cache
from math import isqrt
from numbers import Integral
from typing import Any

import numpy as np

from motifier._core import trees as core
from motifier.base.checks import check_choice, check_number, whole_number
from motifier.models.table import TableTrainer, TrainingSet
from motifier.models.trees.model import ForestModel
from motifier.models.trees.settings import (
    PRESETS,
    Criterion,
    FeatureRule,
    NominalSplits,
    Preset,
    Pruning,
    Settings,
    feature_count,
)


class Grower(TableTrainer[ForestModel]):
    """Base of the trainers that grow trees. A parameter left at ``None`` is the preset's."""

    preset: Preset
    random_state: Any

    def _train(self, training: TrainingSet) -> ForestModel:
        if (mean := training.weights.mean()) < 1:
            training = replace(training, weights=training.weights / mean)
        settings = self._settings(training.schema.width, training.weights.min())
        seed = _core_seed(self.random_state)
        trees, rotation, gains = core.fit(training, settings, seed, **self._ensemble())
        fallbacks = trees.pop("fallbacks")
        return ForestModel(
            classes=training.classes,
            schema=training.schema,
            trees=trees,
            fallbacks=fallbacks,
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


@dataclass(eq=False)
class TreeTrainer(Grower):
    """The parameters of `TreeClassifier`."""

    public_name = "TreeClassifier"

    preset: Preset = "c45"
    _: KW_ONLY
    criterion: Criterion | None = None
    nominal_splits: NominalSplits | None = None
    max_depth: int | None = None
    min_samples_leaf: float | None = None
    min_gain: float = 0.0
    pruning: Pruning | None = None
    pruning_confidence: float = 0.25
    validation_fraction: float = 0.33
    random_state: int | None = 0
    n_jobs: int | None = None


def _core_seed(random_state: Any) -> int:
    """The first draw from a ``random_state``, as scikit-learn reads one."""
    if isinstance(random_state, Integral):
        return _first_draw(int(random_state))
    if not isinstance(random_state, np.random.RandomState | None):
        raise ValueError(f"random_state must be a seed or a RandomState; got {random_state!r}")
    return int((random_state or np.random).randint(2**63, dtype=np.int64))


@lru_cache
def _first_draw(seed: int) -> int:
    """Seeding a generator takes longer than growing a small tree."""
    return _core_seed(np.random.RandomState(seed))


MAX_TREES = 100_000
MAX_GROUP_SIZE = 256

_TREES_TO_DRAW = 50
"""From this many trees on, drawing one branch for a test's missing values is as accurate as
dividing their rows among all. Fewer trees do not average the draws out."""

_ROTATION_DOUBT = 8.0
"""With two classes, the training weight at which a leaf has half a vote. With more, a few rows
are less likely to agree by chance, and it is divided by the number of rival classes."""


@dataclass(eq=False)
class _Ensemble(Grower):
    n_estimators: int = 50
    _: KW_ONLY
    preset: Preset = "c45"
    criterion: Criterion | None = None
    max_depth: int | None = None
    min_samples_leaf: float | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def _ensemble(self) -> dict[str, Any]:
        return {"trees": whole_number("n_estimators", self.n_estimators, most=MAX_TREES)}


@dataclass(eq=False, kw_only=True)
class BaggingTrainer(_Ensemble):
    """The parameters of `BaggedTreesClassifier`."""

    public_name = "BaggedTreesClassifier"

    pruning: Pruning | None = None


@dataclass(eq=False)
class RandomForestTrainer(_Ensemble):
    """The parameters of `RandomForestClassifier`."""

    public_name = "RandomForestClassifier"

    n_estimators: int = 100
    _: KW_ONLY
    preset: Preset = "cart"
    max_features: int | float | FeatureRule | None = None

    def _defaults(self, columns: int) -> Settings:
        draws = self.preset == "cart" and self._ensemble()["trees"] >= _TREES_TO_DRAW
        settings = replace(super()._defaults(columns), pruning="none", draws_fallbacks=draws)
        return replace(settings, max_features=isqrt(columns))


@dataclass(eq=False, kw_only=True)
class RotationTrainer(_Ensemble):
    """The parameters of `RotationForestClassifier`, which alone heeds the last two."""

    public_name = "RotationForestClassifier"

    group_size: int = 3
    sample_fraction: float = 0.75
    transformer: Any = None
    estimator: Any = None

    def _defaults(self, columns: int) -> Settings:
        return replace(super()._defaults(columns), pruning="none")

    def _ensemble(self) -> dict[str, Any]:
        size = whole_number("group_size", self.group_size, most=MAX_GROUP_SIZE)
        check_number("sample_fraction", self.sample_fraction, 0, 1)
        return super()._ensemble() | {"groups": (size, self.sample_fraction)}

    def _train(self, training: TrainingSet) -> ForestModel:
        doubt = _ROTATION_DOUBT / max(1, len(training.classes) - 1)
        return replace(super()._train(training), doubt=doubt)
