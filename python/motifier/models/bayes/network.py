"""A Bayesian network, whose structure is given or learned and whose tables are counted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product
from math import prod
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.base.checks import check_choice, whole_number
from motifier.base.explanation import Evidence, Explanation
from motifier.base.model import Columns, Ranking
from motifier.base.voting import first_per_class
from motifier.data.schema import Schema
from motifier.models.counts import CountedModel, Counts, forms
from motifier.models.table import TableTrainer, TrainingSet

Smoothing = Literal["prior", "laplace"]

# A weight below this is rounding error, and no evidence.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class _Family:
    """A node's parent columns and then its own, and its rows in the tables of all nodes."""

    columns: list[int]
    shape: list[int]
    rows: slice
    is_class: bool
    has_class: bool


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkModel(CountedModel):
    """A conditional table for each node of a graph. Missing cells are summed out, exactly.

    Attributes
    ----------
    edges : ndarray of uint32, shape (n_edges, 2)
        Each parent and child, as columns. The class is the column after the last.
    joint : ndarray, shape (n_joint_slots, n_classes)
        For each node in order, the weight of each combination of its parents' slots and its own.
    smoothing : {"prior", "laplace"}
    class_node : str
        The name of the class in `structure`.
    """

    edges: NDArray[np.uint32]
    joint: NDArray[np.float64]
    smoothing: Smoothing
    class_node: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (
            forms(self.edges, self.joint) == "uint32 2, float64 2"
            and self.edges.shape[1] == 2
            and (self.edges <= self.schema.width).all()
            and self.totals.sum() > 0
        ):
            raise ValueError("the model's network is malformed")

    @property
    def structure(self) -> list[tuple[str, str]]:
        """Each parent and child by name, as `BayesNetClassifier` takes them."""
        names = [*map(self.schema.name, range(self.schema.width)), self.class_node]
        return [(names[parent], names[child]) for parent, child in self.edges.tolist()]

    @cached_property
    def _core(self) -> core.Network:
        return core.Network(self.counts, self.edges, self.joint, self.smoothing)

    @cached_property
    def _tables(self) -> NDArray[np.float64]:
        """The conditional log-probability for each count of `joint`."""
        return self._core.tables()

    @cached_property
    def _families(self) -> list[_Family]:
        last, slots = self.schema.width, np.diff(self.counts.starts).tolist()
        parents: dict[int, set[int]] = {
            node: set() for node in sorted({*self.edges.ravel().tolist(), last})
        }
        for parent, child in self.edges.tolist():
            parents[child].add(parent)
        families, start = [], 0
        for node, given in parents.items():
            columns = [column for column in [*sorted(given), node] if column != last]
            shape = [slots[column] for column in columns]
            rows = slice(start, start := start + prod(shape))
            families.append(_Family(columns, shape, rows, node == last, last in given))
        return families

    def _describe(self, family: _Family, slots: Any) -> tuple[str, str]:
        """What a row of a family's table is the probability of, and given which cells."""
        pairs = zip(family.columns, slots, strict=True)
        texts = [self.counts.condition(self.schema, column, slot) for column, slot in pairs]
        return self.class_node if family.is_class else texts.pop(), " and ".join(texts)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return self._core.probabilities(self.schema.encode(X))

    def explain(self, record: Any, top: int = 10) -> Explanation:
        """Weigh each node by how much likelier it is in the best class than in the next best."""
        table = self.schema.encode_record(record)
        ranking = Ranking.of(self.predict_proba(table), 2)
        label, confidence = self.classes.item(ranking.classes[0, 0]), ranking.probability.item(0)
        if len(self.classes) == 1:
            return Explanation(label, confidence, note="The model has no rival class.")
        joint_slots, scores = self._core.trace(table.row(0))
        best = ranking.classes[0, 0]
        rival = next(c for c in np.argsort(np.negative(scores), kind="stable") if c != best)
        known = [(f, s) for f, s in zip(self._families, joint_slots, strict=True) if s is not None]
        rows = [family.rows.start + slot for family, slot in known]
        weights = self._tables[rows, best] - self._tables[rows, rival]
        weights = np.append(weights, scores[best] - scores[rival] - weights.sum())

        def describe(term: int) -> str:
            if term == len(known):
                return "the cells linked to missing ones"
            family, slot = known[term]
            event, given = self._describe(family, np.unravel_index(slot, family.shape))
            return f"{event} given {given}" if given else event + " frequency" * family.is_class

        evidence = [
            Evidence(describe(term), label, float(weights[term]))
            for term in np.argsort(-weights, kind="stable")[:top].tolist()
            if weights[term] > _ROUNDING
        ]
        note = f"Weights are log-likelihood ratios against {self.classes[rival]}."
        return Explanation(label, confidence, evidence, note=note)

    def contents(self, top: int | None = None) -> Columns:
        """The conditional tables or, with ``top``, the entries that set each class apart most.

        The label is empty in the table of a column that the class is no parent of.
        """
        families, classes = self._families, len(self.classes)
        probability = np.exp(self._tables)
        sizes = [prod(family.shape) for family in families]
        by_class = np.repeat([f.is_class or f.has_class for f in families], sizes)
        rows, labels = np.nonzero(by_class[:, None] | (np.arange(classes) == 0))
        examples = np.where(by_class[rows], self.joint[rows, labels], self.joint.sum(axis=1)[rows])
        labels_or_none = np.where(by_class[rows], labels, classes)
        shown = np.arange(len(rows))
        if top is not None:
            overall = np.log(np.average(probability, axis=1, weights=self.totals))
            gain = examples * (self._tables[rows, labels] - overall[rows])
            shown = np.lexsort((-gain, labels_or_none))
            shown = shown[first_per_class(labels_or_none[shown], top)]
        slots = ((f, slots) for f in families for slots in product(*map(range, f.shape)))
        texts = np.array([self._describe(*row) for row in slots], dtype=object)[rows[shown]]
        return {
            "label": np.array([*self.classes.tolist(), None], object)[labels_or_none[shown]],
            "feature": texts[:, 0],
            "given": texts[:, 1],
            "probability": probability[rows[shown], labels[shown]],
            "examples": examples[shown],
        }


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
