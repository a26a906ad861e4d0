"""The settings that a search tries, and where in a pipeline each parameter lives."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from math import prod
from typing import Any

import numpy as np

from motifier.base.checks import whole_number
from motifier.base.trainer import layers
from motifier.data.batch import pack
from motifier.io.sequences.containers import are_sequences, as_texts

log = logging.getLogger(__name__)

Grid = Mapping[str, Sequence[Any]]
Setting = dict[str, Any]
_ByAlphabet = dict[str, list[Grid]]

_DENSITIES = [0.1, 0.01, 0.001, 0.0001]

# Hu et al. advise a few small gaps, and densities from 0.1 down by tens, at the length of their
# experiments. No pattern that short tells hundreds of families apart, so longer ones follow.
_BSC: _ByAlphabet = {
    "protein": [
        {"gap": [(0, 0), (0, 1), (0, 2), (0, 4)], "max_length": [3], "min_density": _DENSITIES},
        {"gap": [(0, 0)], "max_length": [4, 5], "min_density": [0.0001]},
    ],
    "dna": [
        {"gap": [(0, 0), (0, 1), (0, 2)], "max_length": [7], "min_density": _DENSITIES},
        {"gap": [(0, 0)], "max_length": [10, 14], "min_density": [0.0001]},
    ],
}

_SEQUENCE_GRIDS: dict[str, _ByAlphabet] = {
    "BSCClassifier": _BSC,
    "DensityClassifier": {
        "protein": [{"max_length": [1, 2, 3]}],
        "dna": [{"max_length": [4, 5, 6]}],
    },
}

_ENSEMBLE: Grid = {"n_estimators": [10, 30, 100, 300]}
_BINS: Grid = {"bins": [5, 10, 20, 40]}
_GRIDS: dict[str, Grid] = {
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
    name = getattr(model, "public_name", type(model).__name__)
    defaults = inspect.signature(type(model)).parameters
    if name in _SEQUENCE_GRIDS and are_sequences(X):
        grids = _SEQUENCE_GRIDS[name][pack(as_texts(X), model.alphabet).alphabet]
    else:
        grids = [_GRIDS.get(name, {})]

    def is_free(key: str) -> bool:
        return key not in fixed and getattr(model, key) == defaults[key].default

    settings: list[Grid] = []
    for setting in settings_of([{k: v for k, v in g.items() if is_free(k)} for g in grids]):
        if (single := {key: [value] for key, value in setting.items()}) not in [{}, *settings]:
            settings.append(single)
    if not settings:
        log.warning("Warning: %s has no usual parameter to search, so it is scored as it is", name)
    return settings or [{}]


def settings_of(
    grid: Grid | Sequence[Grid], candidates: int | None = None, seed: int = 0
) -> list[Setting]:
    """Every setting in scikit-learn's order, or as many as ``candidates``, drawn at random.

    Examples
    --------
    >>> settings_of({"b": [1, 2], "a": [0]})
    [{'a': 0, 'b': 1}, {'a': 0, 'b': 2}]
    """
    parts = [dict(sorted(part.items())) for part in ([grid] if isinstance(grid, Mapping) else grid)]
    for name, values in (item for part in parts for item in part.items()):
        if candidates is not None and _is_distribution(values):
            continue
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the grid needs a list of values for {name}; got {values!r}")
        if not len(values):
            raise ValueError(f"the grid has no values for {name}")
    if candidates is None:
        return [_setting_at(parts, index) for index in range(sum(map(_size, parts)))]
    return _drawn_settings(parts, whole_number("candidates", candidates, 1), seed)


def _is_distribution(values: Any) -> bool:
    return hasattr(values, "rvs")


def _drawn_settings(parts: Sequence[Grid], count: int, seed: int) -> list[Setting]:
    """Settings at random, without listing the grid. Only distributions may give one twice."""
    random = np.random.default_rng(seed)

    def drawn(part: Mapping[str, Any]) -> Setting:
        return {
            name: values.rvs(random_state=random)
            if _is_distribution(values)
            else values[random.integers(len(values))]
            for name, values in part.items()
        }

    if any(_is_distribution(values) for part in parts for values in part.values()):
        return [drawn(parts[index]) for index in random.integers(len(parts), size=count)]
    total = sum(map(_size, parts))
    indices = random.choice(total, min(count, total), replace=False)
    return [_setting_at(parts, index) for index in sorted(indices.tolist())]


def _size(part: Grid) -> int:
    return prod(map(len, part.values()))


def _setting_at(parts: Sequence[Grid], index: int) -> Setting:
    """The setting that has an index in the grid, where the last name varies fastest."""
    for part in parts:
        if index < _size(part):
            break
        index -= _size(part)
    places = np.unravel_index(index, [*map(len, part.values())])
    return {name: part[name][int(place)] for name, place in zip(part, places, strict=True)}


def configured(estimator: Any, setting: Setting) -> Any:
    """An unfitted copy of an estimator or trainer. A name goes to the innermost part with it."""
    paths = {_path(estimator, name): value for name, value in setting.items()}
    if hasattr(estimator, "fit"):
        from sklearn.base import clone

        return clone(estimator).set_params(**paths)
    inner: Setting = {}
    for prefix, part in reversed(list(layers(estimator))):
        own = {name: value for name, value in setting.items() if prefix + name in paths}
        inner = {"estimator": replace(part, **own | inner)}
    return inner["estimator"]


def _path(estimator: Any, name: str) -> str:
    """The name that ``set_params`` needs."""
    paths = [prefix + name for prefix, part in layers(estimator) if name in _parameters(part)]
    if not paths:
        raise ValueError(f"the model has no parameter {name} for this input")
    return paths[-1]


def _parameters(part: Any) -> Container[str]:
    return set(part.get_params() if hasattr(part, "fit") else (f.name for f in fields(part)))
