"""Naive Bayes: flat, and the global and top-down models of Silla and Freitas (2009)."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self, get_args

import numpy as np

from motifier.hierarchy.preparation import place_classes
from motifier.hierarchy.tree import Hierarchy, Structure
from motifier.runtime import threads
from motifier.table.base import TableEstimator, TrainingSet
from motifier.table.bayes_model import BayesModel, Decision, Smoothing
from motifier.table.counts import Counts, check_bins
from motifier.table.schema import Schema


class _Bayes(TableEstimator[BayesModel]):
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count a data frame, an array or a sparse matrix. Missing cells are skipped."""
        training = self._training_set(X, y, sample_weight)
        self._keep(self._count(training, self.bins), len(training.codes))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, which may bring new classes and categories.

        The first batch fixes the bins of numeric columns. ``classes`` is optional, and names
        classes that have no rows yet.
        """
        if hasattr(self, "model_"):
            old = self.model_
            training = TrainingSet.of(X, y, sample_weight, old.schema.including(X))
            like = replace(old.counts, levels=training.schema.levels)
            parts, records = [old, self._count(training, like)], old.training["records"]
        else:
            training = self._training_set(X, y, sample_weight)
            parts, records = [self._count(training, self.bins)], 0
        self._keep(self._sum(parts, classes), records + len(training.codes))
        return self

    def merge(self, other: _Bayes) -> Self:
        """Add the counts of a model that was fitted on other rows of the same columns.

        Numeric columns must be normal or have the same bins in both.
        """
        parts = [self._model, other._model]
        ours, theirs = ((p.schema.width, p.schema.names, set(p.schema.categories)) for p in parts)
        if ours != theirs:
            raise ValueError("only models of the same columns can be merged")
        self._keep(self._sum(parts), sum(part.training["records"] for part in parts))
        return self

    def _count(self, training: TrainingSet, bins: int | Counts | None) -> BayesModel:
        if self.smoothing not in get_args(Smoothing):
            raise ValueError(f"smoothing must be prior, zeros or laplace; got {self.smoothing!r}")
        check_bins(self.bins)
        table, weights = training.table, training.weights
        sizes = np.bincount(training.codes, weights, len(training.classes))
        tree, places = place_classes(training.classes, sizes, self._structure, self._min_class_size)
        nodes = places[training.codes]
        if (places < 0).any():
            kept = np.flatnonzero(nodes >= 0)
            table, nodes, weights = table.take(kept), nodes[kept], weights[kept]
        with threads(self.n_jobs):
            counts = Counts.of(table, nodes, weights, len(tree), bins)
        return self._model_of(training.schema, tree, counts)

    def _sum(self, parts: list[BayesModel], classes: Any = None) -> BayesModel:
        if self._min_class_size > 1:
            raise ValueError("min_class_size needs all rows at once: use fit")
        schema = parts[0].schema.including(parts[-1].schema)
        labels = [label for part in parts for label in part.classes.tolist()]
        tree = Hierarchy.of([*labels, *([] if classes is None else classes)], self._structure)
        first, *rest = (
            part.counts.widened(part.schema, schema, tree.nodes(part.classes), len(tree))
            for part in parts
        )
        return self._model_of(schema, tree, sum(rest, first))

    def _model_of(self, schema: Schema, tree: Hierarchy, counts: Counts) -> BayesModel:
        return BayesModel(
            classes=tree.labels,
            schema=schema,
            hierarchy=tree,
            smoothing=self.smoothing,
            decision=self._decision,
            **counts.saved,
        )


class NaiveBayes(_Bayes):
    """Naive Bayes on nominal and numeric columns together. Missing cells are skipped.

    A numeric column of zeros and ones counts as nominal.

    Parameters
    ----------
    smoothing : {"prior", "zeros", "laplace"}, default "prior"
        How frequencies become probabilities: drawn towards the overall frequencies, with only
        zeros replaced, or with one added to every count.
    bins : int, optional
        Cut each numeric column into this many bins of equal frequency. Without it, numeric
        columns are normal within each class.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows = [["sunny", 30.0], ["sunny", 27.0], ["rainy", 12.0], ["rainy", None]]
    >>> NaiveBayes().fit(rows, ["out", "out", "in", "in"]).predict([["rainy", 15.0]]).tolist()
    ['in']
    """

    def __init__(
        self, smoothing: Smoothing = "prior", bins: int | None = None, n_jobs: int | None = None
    ) -> None:
        self.smoothing = smoothing
        self.bins = bins
        self.n_jobs = n_jobs


class _TreeBayes(_Bayes):
    """A model of the paper. Its ``classes_`` are all the nodes of the tree but the root."""

    hierarchy: Structure
    min_class_size: int

    @property
    def _structure(self) -> Structure:
        return self.hierarchy

    @property
    def _min_class_size(self) -> int:
        return self.min_class_size


class HierarchicalNB(_TreeBayes):
    """The global naive Bayes of Silla and Freitas, which can predict any node of a tree.

    Each row counts for its class and for all of that class's ancestors.

    Parameters
    ----------
    hierarchy : str, mapping or Hierarchy, optional
        The separator of the labels' levels, or a mapping from child to parent. The default is
        whichever of ``/``, ``;`` and ``.`` most labels hold.
    usefulness : bool, default False
        Weigh each node's probability by its usefulness, which favours specific classes.
    smoothing : {"prior", "zeros", "laplace"}, default "zeros"
        How frequencies become probabilities. Replacing only zeros reproduces the paper.
    bins : int or None, default 20
        Cut each numeric column into this many bins of equal frequency. With None, numeric columns
        are normal within each class.
    min_class_size : int, default 1
        Merge each class with fewer rows into its parent, and drop the rows that reach the root.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows, labels = [[1, 0], [1, 0], [1, 1], [0, 0]], ["2.7.1", "2.7.2", "2.7.2", "3.1"]
    >>> HierarchicalNB().fit(rows, labels).predict([[1, 0], [0, 0]]).tolist()
    ['2.7', '3.1']
    """

    def __init__(
        self,
        hierarchy: Structure = None,
        usefulness: bool = False,
        smoothing: Smoothing = "zeros",
        bins: int | None = 20,
        min_class_size: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.usefulness = usefulness
        self.smoothing = smoothing
        self.bins = bins
        self.min_class_size = min_class_size
        self.n_jobs = n_jobs

    @property
    def _decision(self) -> Decision:
        return "useful" if self.usefulness else "global"


class TopDownNB(_TreeBayes):
    """The baseline of Silla and Freitas: a naive Bayes at each node chooses among its children.

    The descent stops at a node whose probability times usefulness exceeds that of every child.

    Parameters
    ----------
    hierarchy : str, mapping or Hierarchy, optional
        As for HierarchicalNB.
    smoothing : {"prior", "zeros", "laplace"}, default "zeros"
        How frequencies become probabilities.
    bins : int or None, default 20
        Cut each numeric column into this many bins of equal frequency.
    min_class_size : int, default 1
        Merge each class with fewer rows into its parent, and drop the rows that reach the root.
    n_jobs : int, optional
        The number of threads. The default is all cores.
    """

    def __init__(
        self,
        hierarchy: Structure = None,
        smoothing: Smoothing = "zeros",
        bins: int | None = 20,
        min_class_size: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.smoothing = smoothing
        self.bins = bins
        self.min_class_size = min_class_size
        self.n_jobs = n_jobs

    @property
    def _decision(self) -> Decision:
        return "top-down"
