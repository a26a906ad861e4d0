"""Bayesian network classifiers, of a given structure or a learned tree-augmented one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.checks import whole_number
from motifier.runtime import threads
from motifier.table.base import TableEstimator
from motifier.table.counts import Counts
from motifier.table.network_model import NetworkModel, Smoothing
from motifier.table.schema import Schema

Edges = Sequence[tuple[str | int, str | int]]


class BayesNetClassifier(TableEstimator[NetworkModel]):
    """A Bayesian network over a table's columns and its class.

    Missing cells are summed out in prediction. In training, each node's table counts the rows that
    lack none of its cells. ``model_.structure`` lists the edges.

    Parameters
    ----------
    structure : str or list of (parent, child), default "tan"
        ``tan`` learns a tree-augmented naive Bayes. Otherwise the edges, such as
        ``"class->age, class->pain->test"``. Columns without an edge are not used.
    class_node : str, default "class"
        The name of the class in ``structure``.
    smoothing : {"prior", "laplace"}, default "prior"
        How frequencies become probabilities: drawn towards those without the parent columns, or
        with one added to every count.
    bins : int, optional
        Cut each numeric column into this many bins of equal frequency. By default it is cut where
        that separates the classes.
    tree_columns : int, default 300
        A learned tree links at most this many columns, those that say most about the class. The
        others have the class as their only parent.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]] * 5, ["same", "other", "other", "same"] * 5
    >>> model = BayesNetClassifier().fit(rows, labels)
    >>> model.model_.structure, model.predict([[1, 0]]).tolist()
    ([('class', 'x0'), ('class', 'x1'), ('x0', 'x1')], ['other'])
    """

    def __init__(
        self,
        structure: str | Edges = "tan",
        class_node: str = "class",
        smoothing: Smoothing = "prior",
        bins: int | None = None,
        tree_columns: int = 300,
        n_jobs: int | None = None,
    ) -> None:
        self.structure = structure
        self.class_node = class_node
        self.smoothing = smoothing
        self.bins = bins
        self.tree_columns = tree_columns
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count a data frame, an array or a sparse matrix."""
        if self.smoothing not in get_args(Smoothing):
            raise ValueError(f"smoothing must be prior or laplace; got {self.smoothing!r}")
        linked = whole_number("tree_columns", self.tree_columns, least=0)
        training = self._training_set(X, y, sample_weight)
        with threads(self.n_jobs):
            counts = Counts.discrete(training, self.bins)
            if isinstance(self.structure, str) and self.structure == "tan":
                edges = core.tree_augmented(training, counts, linked)
            else:
                edges = _numbered(self.structure, training.schema, self.class_node)
            joint = core.count_families(training, counts, edges)
        model = NetworkModel(
            classes=training.classes,
            schema=training.schema,
            edges=edges,
            joint=joint,
            smoothing=self.smoothing,
            class_node=self.class_node,
            training={"edges": len(edges)},
            **counts.saved,
        )
        self._keep(model, len(training.codes))
        return self


def _parse(text: str) -> Edges:
    """The edges of chains such as ``a->b->c``, between commas, semicolons or line ends."""
    chains = [chain.split("->") for chain in re.split(r"[,;\n]", text) if chain.strip()]
    if lone := [chain[0].strip() for chain in chains if len(chain) == 1]:
        raise ValueError(
            f"structure must be tan, or edges such as 'class->a,a->b'; got {lone[0]!r}"
        )
    return [edge for chain in chains for edge in pairwise(map(str.strip, chain))]


def _numbered(structure: str | Edges, schema: Schema, class_node: str) -> NDArray[np.uint32]:
    """Check a given structure, and number its nodes as `NetworkModel.edges` does."""
    names = [*map(schema.name, range(schema.width)), class_node]
    if names.count(class_node) > 1:
        raise ValueError(f"a column is named {class_node!r}: give the class another class_node")
    numbers: dict[str | int, int] = {column: column for column in range(schema.width)}
    numbers |= {name: number for number, name in enumerate(names)}

    graph: TopologicalSorter[int] = TopologicalSorter()
    edges = set()
    for edge in _parse(structure) if isinstance(structure, str) else structure:
        if np.shape(edge) != (2,):
            raise ValueError(f"an edge of the structure must be (parent, child); got {edge!r}")
        if unknown := [node for node in edge if node not in numbers]:
            raise ValueError(
                f"the structure's node {unknown[0]!r} is neither a column nor the class, whose "
                f"name (class_node) is {class_node!r}"
            )
        parent, child = (numbers[node] for node in edge)
        graph.add(child, parent)
        edges.add((parent, child))
    if not any(schema.width in edge for edge in edges):
        raise ValueError(f"the structure has no edge to or from the class, {class_node!r}")
    try:
        graph.prepare()
    except CycleError as error:
        cycle = "->".join(names[node] for node in error.args[1])
        raise ValueError(f"the structure has a cycle: {cycle}") from None
    return np.array(sorted(edges), np.uint32)
