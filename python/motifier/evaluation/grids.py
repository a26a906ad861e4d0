"""The settings that a search tries, and where in a pipeline each parameter lives."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Container, Mapping, Sequence
from typing import Any

from sklearn.model_selection import ParameterGrid

from motifier.base.trainer import layers
from motifier.data.batch import pack
from motifier.evaluation.sample import are_sequences

log = logging.getLogger(__name__)

Grid = Mapping[str, Sequence[Any]]

_DENSITIES = [0.1, 0.01, 0.001, 0.0001]

# Hu et al. advise a few small gaps, and densities from 0.1 down by tens, at the length of their
# experiments. No pattern that short tells hundreds of families apart, so longer ones follow.
_BSC: dict[str, list[Grid]] = {
    "protein": [
        {"gap": [(0, 0), (0, 1), (0, 2), (0, 4)], "max_length": [3], "min_density": _DENSITIES},
        {"gap": [(0, 0)], "max_length": [4, 5], "min_density": [0.0001]},
    ],
    "dna": [
        {"gap": [(0, 0), (0, 1), (0, 2)], "max_length": [7], "min_density": _DENSITIES},
        {"gap": [(0, 0)], "max_length": [10, 14], "min_density": [0.0001]},
    ],
}

_ENSEMBLE: Grid = {"n_estimators": [10, 30, 100, 300]}
_BINS: Grid = {"bins": [5, 10, 20, 40]}
_GRIDS: dict[str, Grid] = {
    "DensityClassifier": {"max_length": [1, 2, 3]},
    "SCISClassifier": {"min_rule_confidence": [0.1, 0.2, 0.35, 0.5, 0.65], "top_k": [1, 10, 30]},
    "TreeClassifier": {"min_samples_leaf": [1, 2, 5, 10, 20]},
    "BaggedTreesClassifier": _ENSEMBLE,
    "RandomForestClassifier": _ENSEMBLE,
    "RotationForestClassifier": _ENSEMBLE,
    "NaiveBayes": _BINS,
    "HierarchicalNB": _BINS,
    "TopDownNB": _BINS,
    "BayesNetClassifier": _BINS,
    "CBAClassifier": {"min_support": [0.01, 0.02, 0.05, 0.1]},
    "SVMBaseline": {"cost": [0.1, 1.0, 10.0, 100.0]},
    "MLPBaseline": {"hidden_units": [30, 100, 300]},
    "KNNBaseline": {"n_neighbors": [1, 3, 5, 10, 20]},
}


def default_grid(estimator: Any, X: Any, fixed: Container[str] = ()) -> list[Grid]:
    """The usual settings of a model, without the parameters that are ``fixed`` or already set."""
    *_, (_, model) = layers(estimator)
    name, defaults = type(model).__name__, inspect.signature(type(model)).parameters
    if name == "BSCClassifier" and are_sequences(X):
        grids = _BSC[pack(X, model.alphabet).alphabet]
    else:
        grids = [_GRIDS.get(name, {})]

    def is_free(key: str) -> bool:
        return key not in fixed and getattr(model, key) == defaults[key].default

    settings: list[Grid] = []
    for setting in ParameterGrid([{k: v for k, v in g.items() if is_free(k)} for g in grids]):
        if (single := {key: [value] for key, value in setting.items()}) not in [{}, *settings]:
            settings.append(single)
    if not settings:
        log.warning("Warning: %s has no usual parameter to search, so it is scored as it is", name)
    return settings or [{}]


def parameter_path(estimator: Any, name: str) -> str:
    """The name that ``set_params`` needs: that of the innermost estimator with this parameter."""
    paths = [prefix + name for prefix, part in layers(estimator) if name in part.get_params()]
    if not paths:
        raise ValueError(f"the model has no parameter {name} for this input")
    return paths[-1]
