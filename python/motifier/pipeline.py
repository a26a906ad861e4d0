"""Puts a named model together with whatever its input and its labels call for."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

from motifier.hierarchy.classifier import HierarchicalClassifier
from motifier.hierarchy.tree import Structure
from motifier.registry import MODELS, Input
from motifier.sequence.features import FeatureClassifier


class UnknownParameter(ValueError):
    """No part of a pipeline takes this parameter."""

    def __init__(self, model: str, parameter: str) -> None:
        super().__init__(f"the model {model} has no parameter {parameter} for this input")
        self.parameter = parameter


def compose(
    name: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    holds: Input | None = None,
    hierarchy: Structure = None,
    min_class_size: int = 1,
    select: str | None = None,
) -> Any:
    """The estimator that the command line trains.

    From the outside in, it may have: a `HierarchicalClassifier`, unless the model is hierarchical
    itself; pattern features, for a table model on sequences; feature selection; and the model.

    Parameters
    ----------
    name : str
        One of ``motifier.registry.MODELS``.
    parameters : mapping, optional
        Those of the model and of `FeatureClassifier`.
    holds : {"sequences", "table"}, optional
        The kind of input. The default is the model's own.
    hierarchy : str, mapping or Hierarchy, optional
    min_class_size : int, default 1
    select : str, optional
        ``"relieff:N"`` keeps N features.

    Examples
    --------
    >>> compose("naive-bayes", {"bins": 5}, hierarchy="/")
    HierarchicalClassifier(estimator=NaiveBayes(bins=5), hierarchy='/')
    """
    if name not in MODELS:
        raise ValueError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    entry, left = MODELS[name], dict(parameters or {})
    if entry.takes == "sequences" and (holds == "table" or select is not None):
        what = "a table" if holds == "table" else "selected features"
        raise ValueError(f"the model {name} takes sequences, not {what}")

    def taken_by(estimator: type[Any]) -> dict[str, Any]:
        return {
            key: left.pop(key) for key in inspect.signature(estimator).parameters if key in left
        }

    estimator = entry.estimator(**{**entry.preset, **taken_by(entry.estimator)})
    tree = {"hierarchy": hierarchy, "min_class_size": min_class_size}
    is_hierarchical = hasattr(estimator, "hierarchy")
    if is_hierarchical:
        estimator.set_params(**tree)
    if select is not None:
        estimator = _selecting(estimator, select)
    if entry.takes == "table" and holds == "sequences":
        estimator = FeatureClassifier(estimator, **taken_by(FeatureClassifier))
    if left:
        raise UnknownParameter(name, min(left))
    if is_hierarchical or (hierarchy is None and min_class_size == 1):
        return estimator
    if hierarchy is None:
        raise ValueError("merging small classes needs a hierarchy")
    return HierarchicalClassifier(estimator).set_params(**tree)


def layers(estimator: Any) -> Iterator[tuple[str, Any]]:
    """An estimator and those that it wraps, outermost first, with their parameters' prefixes."""
    prefix = ""
    while estimator is not None:
        yield prefix, estimator
        prefix, estimator = f"{prefix}estimator__", getattr(estimator, "estimator", None)


def _selecting(estimator: Any, select: str) -> Any:
    from motifier.table.relieff import ReliefF
    from motifier.table.selection import SelectingClassifier

    if not (match := re.fullmatch(r"relieff:([1-9]\d*)", select)):
        raise ValueError(f"select must be relieff:N, such as relieff:100; got {select!r}")
    return SelectingClassifier(estimator, ReliefF(n_features_to_select=int(match[1])))
