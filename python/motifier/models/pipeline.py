"""Puts a named model together with whatever its input and its labels call for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from motifier.base.registry import MODELS, Input, estimator_of
from motifier.data.hierarchy import Structure
from motifier.models.features import FeatureTrainer
from motifier.models.hierarchy.trainer import HierarchicalTrainer
from motifier.models.selection import ReliefFRanker, SelectionTrainer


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
    """The trainer that the command line uses.

    From the outside in, it may have: a `HierarchicalTrainer`, unless the model is hierarchical
    itself; pattern features, for a table model on sequences; feature selection; and the model.

    Parameters
    ----------
    name : str
        One of ``motifier.base.registry.MODELS``.
    parameters : mapping, optional
        Those of the model and of `FeatureClassifier`.
    holds : {"sequences", "table"}, optional
        The kind of input. The default is the model's own.
    hierarchy : str, mapping or Hierarchy, optional
    min_class_size : int, default 1
    select : str, optional
        ``"relieff:N"`` keeps N features.
    """
    if name not in MODELS:
        raise ValueError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    entry, left = MODELS[name], dict(parameters or {})
    if entry.takes == "sequences" and (holds == "table" or select is not None):
        what = "a table" if holds == "table" else "selected features"
        raise ValueError(f"the model {name} takes sequences, not {what}")

    def taken_by(trainer: type[Any]) -> dict[str, Any]:
        return {field.name: left.pop(field.name) for field in fields(trainer) if field.name in left}

    settings = {**entry.preset, **taken_by(entry.trainer)}
    tree: dict[str, Any] = {"hierarchy": hierarchy, "min_class_size": min_class_size}
    is_hierarchical = hasattr(entry.trainer, "hierarchy")
    trainer = entry.trainer(**settings | (tree if is_hierarchical else {}))
    if select is not None:
        if not (match := re.fullmatch(r"relieff:([1-9]\d*)", select)):
            raise ValueError(f"select must be relieff:N, such as relieff:100; got {select!r}")
        trainer = SelectionTrainer(trainer, ReliefFRanker(int(match[1])))
    if entry.takes == "table" and holds == "sequences":
        trainer = FeatureTrainer(trainer, **taken_by(FeatureTrainer))
    if left:
        raise UnknownParameter(name, min(left))
    if is_hierarchical or (hierarchy is None and min_class_size == 1):
        return trainer
    if hierarchy is None:
        raise ValueError("merging small classes needs a hierarchy")
    return HierarchicalTrainer(trainer, **tree)


def as_estimator(trainer: Any) -> Any:
    """The scikit-learn estimator with the parameters of a trainer, and of those that it wraps.

    Examples
    --------
    >>> as_estimator(compose("naive-bayes", {"bins": 5}, hierarchy="/"))
    HierarchicalClassifier(estimator=NaiveBayes(bins=5), hierarchy='/')
    """
    parameters = {
        name: as_estimator(value) if hasattr(value, "public_name") else value
        for name, value in vars(trainer).items()
    }
    return estimator_of(type(trainer))(**parameters)
