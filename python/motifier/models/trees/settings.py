"""The presets of the tree inducer, and the checking of its settings."""

from __future__ import annotations

from dataclasses import dataclass
from math import isqrt
from numbers import Integral
from statistics import NormalDist
from typing import Any, Literal, get_args

from motifier.base.checks import check_choice, check_number, whole_number

Preset = Literal["id3", "c45", "cart"]
Criterion = Literal["gain", "gain-ratio", "gini"]
NominalSplits = Literal["multiway", "binary"]
Pruning = Literal["none", "error-bound", "held-out"]
FeatureRule = Literal["sqrt", "log2"]

MAX_COUNT = 2**31 - 1


def feature_count(max_features: Any, columns: int) -> Any:
    """The number of columns that a count, a fraction or the name of a rule stands for.

    Examples
    --------
    >>> [feature_count(setting, 100) for setting in ("sqrt", "log2", 0.25, 1.0, 1)]
    [10, 6, 25, 100, 1]
    """
    if isinstance(max_features, str):
        check_choice("max_features", max_features, get_args(FeatureRule))
        return max(1, isqrt(columns) if max_features == "sqrt" else columns.bit_length() - 1)
    if isinstance(max_features, Integral):
        return max_features
    check_number("max_features, as a fraction,", max_features, 0, 1)
    return max(1, int(max_features * columns))


@dataclass(frozen=True)
class Settings:
    """How each tree is grown and pruned. `TreeClassifier` describes the fields.

    With ``draws_fallbacks``, a test on a column with missing values sends them down one branch,
    drawn at random, rather than down all.
    """

    criterion: Criterion
    nominal_splits: NominalSplits
    pruning: Pruning
    min_samples_leaf: float
    draws_fallbacks: bool = False
    max_depth: int | None = None
    min_gain: float = 0.0
    max_features: int | None = None
    pruning_confidence: float = 0.25
    validation_fraction: float = 0.33

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, get_args(Criterion))
        check_choice("nominal_splits", self.nominal_splits, get_args(NominalSplits))
        check_choice("pruning", self.pruning, get_args(Pruning))
        check_number("min_samples_leaf", self.min_samples_leaf, 0, MAX_COUNT)
        check_number("pruning_confidence", self.pruning_confidence, 1e-12, 0.5)
        check_number("validation_fraction", self.validation_fraction, 0, 0.9)
        if self.min_gain != 0:
            check_number("min_gain", self.min_gain, 0, MAX_COUNT)
        if self.max_depth is not None:
            whole_number("max_depth", self.max_depth, most=MAX_COUNT)
        if self.max_features is not None:
            whole_number("max_features", self.max_features, most=MAX_COUNT)

    @property
    def pruning_deviate(self) -> float:
        """The normal deviate with `pruning_confidence` of the distribution above it."""
        return -NormalDist().inv_cdf(self.pruning_confidence)


PRESETS = {
    "id3": Settings("gain", "multiway", "none", min_samples_leaf=1),
    "c45": Settings("gain-ratio", "multiway", "error-bound", min_samples_leaf=2),
    "cart": Settings("gini", "binary", "none", min_samples_leaf=1),
}
