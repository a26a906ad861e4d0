"""Naive Bayes, flat and hierarchical, trained by counting a table."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.base.checks import check_choice
from motifier.base.explanation import Evidence, Explanation
from motifier.base.model import Columns, Ranking
from motifier.data.hierarchy import Hierarchy, Structure, place_classes
from motifier.data.schema import Schema
from motifier.models.counts import CountedModel, Counts, check_bins
from motifier.models.table import TableTrainer, TrainingSet

Smoothing = Literal["prior", "zeros", "laplace"]
Decision = Literal["global", "useful", "top-down"]


@dataclass(eq=False, repr=False, kw_only=True)
class BayesModel(CountedModel):
    """Naive Bayes whose classes are all the nodes of a tree. A flat model has one level.

    A call's confidence is the probability of the chosen node and its descendants together. `counts`
    holds each node's own examples, without those of its descendants.

    Attributes
    ----------
    hierarchy : Hierarchy
    smoothing : {"prior", "zeros", "laplace"}
    decision : {"global", "useful", "top-down"}
    """

    hierarchy: Hierarchy
    smoothing: Smoothing
    decision: Decision

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.classes) != len(self.hierarchy):
            raise ValueError("the model's count table is malformed")

    @cached_property
    def _core(self) -> core.NaiveBayes:
        return core.NaiveBayes(self.counts, self.hierarchy.core, self.smoothing, self.decision)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return self._core.probabilities(self.schema.encode(X))

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes.take(self._core.predict(self.schema.encode(X)))

    def rank(self, X: Any, top: int = 1) -> Ranking:
        nodes, mass = self._core.rank(self.schema.encode(X), min(top, len(self.classes)))
        return Ranking(nodes, mass, np.ones(len(mass)), mass[:, 0], np.full(len(mass), None))

    def explain(self, record: Any, top: int = 10) -> Explanation:
        """Weigh each cell of a row by how much likelier it is in the best class than in its rival.

        The rival is the most probable class that is neither above nor below the best.
        """
        table = self.schema.encode_record(record)
        ranking = self.rank(table, top=len(self.classes))
        best, confidence = ranking.classes[0, 0], float(ranking.probability[0, 0])
        label, lineages = self.classes[best], self.hierarchy.lineages
        ranked = ranking.classes[0]
        rivals = ranked[~np.isin(ranked, lineages[best]) & (lineages[ranked] != best).all(axis=1)]
        if not len(rivals):
            return Explanation(label, confidence, note="The model has no rival class.")
        row = table.row(0)
        weights = self._core.log_likelihood_ratios(row, best, rivals[0])
        evidence = [
            Evidence(self._describe(column, row[column]), label, float(weights[column]))
            for column in np.argsort(-weights, kind="stable")[:top].tolist()
            if weights[column] > 0
        ]
        note = f"Weights are log-likelihood ratios against {self.classes[rivals[0]]}."
        return Explanation(label, confidence, evidence, note=note)

    def _describe(self, column: int, cell: float) -> str:
        values = self.schema.categories.get(column)
        return f"{self.schema.name(column)} = {values[int(cell)] if values else format(cell, 'g')}"

    def contents(self, top: int | None = None) -> Columns:
        """What sets each class apart from the whole training table, by relative entropy."""
        counts = self.counts.rolled_up(self.hierarchy)
        columns = np.repeat(np.arange(self.schema.width), np.diff(counts.starts))
        within, overall, divergence = _contrasts(counts, columns, self.hierarchy.parents < 0)
        order = np.argsort(-divergence.T, axis=1, kind="stable")[:, :top]
        nodes, places = np.nonzero(np.take_along_axis(divergence.T, order, axis=1) > 0)
        slots = order[nodes, places]
        features = {
            slot: f"mean of {self.schema.name(columns[slot])}"
            if counts.normal[columns[slot]]
            else counts.condition(self.schema, columns[slot], slot - counts.starts[columns[slot]])
            for slot in np.unique(slots).tolist()
        }
        return {
            "label": self.classes[nodes],
            "examples": counts.totals[nodes],
            "feature": np.array([features[slot] for slot in slots.tolist()], dtype=object),
            "in_class": within[slots, nodes],
            "overall": overall[slots, 0],
            "divergence": divergence[slots, nodes],
        }


def _contrasts(
    counts: Counts, columns: NDArray[np.intp], tops: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], ...]:
    """Each slot's frequency or mean by node, the same over all rows, and how far they diverge."""

    def pooled(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(values[:, tops].sum(axis=1, keepdims=True))

    with np.errstate(all="ignore"):
        known = np.add.reduceat(counts.sums, counts.starts[:-1])[columns]
        within, overall = counts.sums / known, pooled(counts.sums) / pooled(known)
        divergence = within * np.log(within / overall)

        first = counts.starts[:-1][counts.normal]
        weight, mean, scatter = (counts.sums[first + moment] for moment in range(3))
        centre = pooled(weight * mean) / pooled(weight)
        variance = pooled(scatter + weight * (mean - centre) ** 2) / pooled(weight)
        within[first], overall[first] = mean, centre
        divergence[counts.normal[columns]] = 0
        divergence[first] = (weight > 0) * (mean - centre) ** 2 / (2 * variance)
    return within, overall, np.where(np.isfinite(divergence), divergence, 0)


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
