"""A fitted tree, or an ensemble of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import trees as core
from motifier.base.explanation import Evidence, Explanation
from motifier.base.model import Columns, Ranking
from motifier.base.modelfile import Arrays
from motifier.models.table import TableModel
from motifier.models.trees import text as tree_text
from motifier.models.trees.nodes import Nodes, number


@dataclass(eq=False, repr=False, kw_only=True)
class ForestModel(TableModel):
    """One or more decision trees, whose probabilities are averaged.

    Attributes
    ----------
    trees : dict of ndarray
        The trees one after another, each level by level. For each node, ``branches`` is its number
        of children, and ``sizes`` its number of classes if it is a leaf, or else of categories.
        Each test has one of ``features`` and ``thresholds``; its categories are in
        ``route_categories`` and ``route_branches``. Leaves are in ``leaf_classes`` and
        ``leaf_weights``.
    rotation : dict of ndarray, or None
        Where the features are not the table's columns: a row of ``terms`` and ``loadings`` for
        each, over inputs given by ``columns``, ``categories`` (-1 for a number), ``centres`` and
        ``scales``.
    importances : ndarray, shape (n_columns,)
        Each column's share of the impurity that the tests remove.
    doubt : float
        A leaf of training weight ``n`` has ``n / (n + doubt)`` of a vote.
    fallbacks : ndarray of uint32
        For each test, the branch that a missing value takes, or ``2**32 - 1`` for all of them. It
        is empty if that holds for every test.
    """

    trees: Arrays
    rotation: Arrays | None = None
    importances: NDArray[np.float64]
    doubt: float = 0.0
    fallbacks: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, array in (self._arrays | (self.rotation or {})).items():
            if array.ndim != (2 if name in ("terms", "loadings") else 1):
                raise ValueError(f"the model's {name} are damaged")
        if self.importances.shape != (self.schema.width,):
            raise ValueError("the model's importances are damaged")

    @property
    def _arrays(self) -> Arrays:
        return self.trees | {"fallbacks": self.fallbacks}

    @cached_property
    def _forest(self) -> core.Forest:
        columns, classes = self.schema.width, len(self.classes)
        return core.Forest(self._arrays, self.rotation, columns, classes, self.doubt)

    @cached_property
    def _nodes(self) -> Nodes:
        _ = self._forest  # Building it checks the arrays.
        return Nodes(self._arrays, self.rotation, self.schema, self.classes)

    @property
    def _is_one_tree(self) -> bool:
        return len(self._nodes.roots) == 1 and self.rotation is None

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return self._forest.probabilities(self.schema.encode(X))

    def predict(self, X: Any) -> NDArray[Any]:
        codes, _ = self._forest.best(self.schema.encode(X))
        return self.classes.take(codes)

    def rank(self, X: Any, top: int = 1) -> Ranking:
        if top > 1:
            return super().rank(X, top)
        codes, best = self._forest.best(self.schema.encode(X))
        notes = np.empty(len(best), dtype=object)
        return Ranking(codes[:, None], best[:, None], np.ones(len(best)), best, notes)

    def explain(self, record: Any, top: int = 10) -> Explanation:
        """A row's path through a tree or, for an ensemble, the columns that mattered most to it.

        Each weight is what a test, or all tests of a column, added to the class's probability. A
        path of more than ``top`` tests has its last ones joined.
        """
        row = self.schema.encode_record(record)
        codes, best = self._forest.best(row)
        label, confidence = self.classes[codes].tolist()[0], float(best[0])
        nodes, changes = self._forest.trace(row, codes[0])
        describe = self._path if self._is_one_tree else self._columns
        reasons = describe(row.row(0), nodes.astype(np.intp), changes, max(top, 1))[:top]
        evidence = [Evidence(text, label, float(weight)) for text, weight in reasons]
        note = f"The tests change its probability from {confidence - changes.sum():.4f}"
        return Explanation(label, confidence, evidence, note=note)

    def _path(
        self, row: NDArray[Any], nodes: NDArray[np.intp], changes: NDArray[Any], top: int
    ) -> list[tuple[str, float]]:
        steps = [self._nodes.step(node, row) for node in nodes]
        if len(steps) <= top:
            return list(zip(steps, changes, strict=True))
        rest = (", ".join(steps[top - 1 :]), changes[top - 1 :].sum())
        return [*zip(steps[: top - 1], changes, strict=False), rest]

    def _columns(
        self, row: NDArray[Any], nodes: NDArray[np.intp], changes: NDArray[Any], top: int
    ) -> list[tuple[str, float]]:
        columns = features = self._nodes.features[self._nodes.parents[nodes]]
        if self.rotation is not None:
            columns = self.rotation["columns"][self.rotation["terms"][features]]
            changes = changes[:, None] * self.rotation["loadings"][features] ** 2
        totals = np.bincount(columns.ravel(), changes.ravel())
        strongest = np.argsort(-abs(totals), kind="stable")[:top].tolist()
        return [(self._cell(c, row[c]), totals[c]) for c in strongest if totals[c]]

    def _cell(self, column: int, value: float) -> str:
        name, categories = self.schema.name(column), self.schema.categories.get(column)
        if np.isnan(value):
            return f"{name} is missing"
        return f"{name} = {categories[int(value)] if categories else number(value)}"

    def contents(self, top: int | None = None) -> Columns:
        """A tree's rules, ``top`` per class, or an ensemble's ``top`` most important columns.

        A rule's ``rows`` is the training weight that it covers, ``coverage`` that as a share of
        all, and ``accuracy`` the share of it that has the rule's class.
        """
        if self._is_one_tree:
            return tree_text.rules(self._nodes, top)
        order = np.argsort(-self.importances, kind="stable")[:top]
        names = np.array([self.schema.name(column) for column in order], dtype=object)
        return {"feature": names, "importance": self.importances[order]}

    def to_text(self, tree: int | None = None) -> str:
        """Every tree, or the one with index ``tree``, as indented text.

        A leaf shows its class, its training weight and, after a slash, how much of that is wrong.
        """
        texts = [tree_text.text(self._nodes, root) for root in self._roots(tree)]
        if len(texts) == 1:
            return texts[0]
        return "\n\n".join(f"Tree {index}\n{text}" for index, text in enumerate(texts))

    def to_graphviz(self, tree: int | None = None) -> str:
        """Every tree, or the one with index ``tree``, as a graph each in the DOT language."""
        return "\n".join(tree_text.graphviz(self._nodes, root) for root in self._roots(tree))

    def _roots(self, tree: int | None) -> list[int]:
        roots = self._nodes.roots
        if tree is not None and tree not in range(len(roots)):
            raise ValueError(f"tree must be from 0 to {len(roots) - 1}; got {tree!r}")
        return roots if tree is None else [roots[tree]]
