"""Trains bagging, the random forest and Rotation Forest."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from math import isqrt
from typing import Any

from motifier.checks import check_number, whole_number
from motifier.table.forest_model import ForestModel
from motifier.table.trainer import TrainingSet
from motifier.table.tree_settings import Criterion, FeatureRule, Preset, Pruning, Settings
from motifier.table.tree_trainer import Grower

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
