"""Trains the naive Bayes models, flat and hierarchical, by counting a table."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from motifier.checks import check_choice
from motifier.hierarchy.preparation import place_classes
from motifier.hierarchy.tree import Hierarchy, Structure
from motifier.table.bayes_model import BayesModel, Decision, Smoothing
from motifier.table.counts import Counts, check_bins
from motifier.table.schema import Schema
from motifier.table.trainer import TableTrainer, TrainingSet


class Counter(TableTrainer[BayesModel]):
    """Counts a table by class. Subclasses say how the classes are arranged and chosen."""

    smoothing: Smoothing
    bins: int | None

    @property
    def _decision(self) -> Decision:
        return "global"

    @property
    def _structure(self) -> Structure:
        return {}

    @property
    def _min_class_size(self) -> int:
        return 1

    def _train(self, training: TrainingSet) -> BayesModel:
        return self._count(training, self.bins)

    def _count(self, training: TrainingSet, bins: int | Counts | None) -> BayesModel:
        check_choice("smoothing", self.smoothing, get_args(Smoothing))
        check_bins(self.bins)
        sizes = np.bincount(training.codes, training.weights, len(training.classes))
        tree, places = place_classes(training.classes, sizes, self._structure, self._min_class_size)
        if (places < 0).any():
            training = training.take(np.flatnonzero(places[training.codes] >= 0))
        nodes = places.astype(np.uint32).take(training.codes)
        counts = Counts.of(replace(training, classes=tree.labels, codes=nodes), bins)
        return self._model_of(training.schema, tree, counts)

    def _model_of(self, schema: Schema, tree: Hierarchy, counts: Counts) -> BayesModel:
        return BayesModel(
            classes=tree.labels,
            schema=schema,
            hierarchy=tree,
            smoothing=self.smoothing,
            decision=self._decision,
            **counts.saved,
        )


@dataclass(eq=False)
class NaiveBayesTrainer(Counter):
    """The parameters of `NaiveBayes`."""

    public_name = "NaiveBayes"

    smoothing: Smoothing = "prior"
    bins: int | None = None
    n_jobs: int | None = None


class _TreeCounter(Counter):
    """A model of the paper. Its classes are all the nodes of the tree but the root."""

    hierarchy: Structure
    min_class_size: int

    @property
    def _structure(self) -> Structure:
        return self.hierarchy

    @property
    def _min_class_size(self) -> int:
        return self.min_class_size


@dataclass(eq=False)
class GlobalTrainer(_TreeCounter):
    """The parameters of `HierarchicalNB`."""

    public_name = "HierarchicalNB"

    hierarchy: Structure = None
    usefulness: bool = False
    smoothing: Smoothing = "zeros"
    bins: int | None = 20
    min_class_size: int = 1
    n_jobs: int | None = None

    @property
    def _decision(self) -> Decision:
        return "useful" if self.usefulness else "global"


@dataclass(eq=False)
class TopDownTrainer(_TreeCounter):
    """The parameters of `TopDownNB`."""

    public_name = "TopDownNB"

    hierarchy: Structure = None
    smoothing: Smoothing = "zeros"
    bins: int | None = 20
    min_class_size: int = 1
    n_jobs: int | None = None

    @property
    def _decision(self) -> Decision:
        return "top-down"
