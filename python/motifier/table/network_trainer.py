"""Trains a Bayesian network: checks or learns its structure, and counts its tables."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.checks import check_choice, whole_number
from motifier.table.counts import Counts
from motifier.table.network_model import NetworkModel, Smoothing
from motifier.table.schema import Schema
from motifier.table.trainer import TableTrainer, TrainingSet

Edges = Sequence[tuple[str | int, str | int]]


@dataclass(eq=False)
class NetworkTrainer(TableTrainer[NetworkModel]):
    """The parameters of `BayesNetClassifier`."""

    public_name = "BayesNetClassifier"

    structure: str | Edges = "tan"
    class_node: str = "class"
    smoothing: Smoothing = "prior"
    bins: int | None = None
    tree_columns: int = 300
    n_jobs: int | None = None

    def _train(self, training: TrainingSet) -> NetworkModel:
        check_choice("smoothing", self.smoothing, get_args(Smoothing))
        linked = whole_number("tree_columns", self.tree_columns, least=0)
        counts = Counts.discrete(training, self.bins)
        if isinstance(self.structure, str) and self.structure == "tan":
            edges = core.tree_augmented(training, counts, linked)
        else:
            edges = _numbered(self.structure, training.schema, self.class_node)
        return NetworkModel(
            classes=training.classes,
            schema=training.schema,
            edges=edges,
            joint=core.count_families(training, counts, edges),
            smoothing=self.smoothing,
            class_node=self.class_node,
            training={"edges": len(edges)},
            **counts.saved,
        )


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
