"""The nodes of a `ForestModel`, in the user's terms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.modelfile import Arrays
from motifier.data.schema import Schema

_EVERY_BRANCH = 2**32 - 1

_DECIMALS = 4
"""The decimals with which the tests of a rotated tree are written."""


def number(value: float) -> str:
    """A value as it was most likely written, without the digits that binary floats add."""
    if abs(value) < 2**24 and float(np.float32(value)) == value:
        value = float(str(np.float32(value)))
    return f"{value:.15g}"


@dataclass(frozen=True)
class Condition:
    """A feature within an interval, which includes its upper end, or among some categories.

    ``or_unknown`` says that missing values and new categories meet it too.
    """

    feature: str
    above: float = -np.inf
    at_most: float = np.inf
    categories: tuple[str, ...] = ()
    or_unknown: bool = False

    def narrowed(self, later: Condition) -> Condition:
        """This and a condition on the same feature from further down the tree."""
        above, at_most = max(self.above, later.above), min(self.at_most, later.at_most)
        or_unknown = self.or_unknown and later.or_unknown
        return Condition(self.feature, above, at_most, later.categories, or_unknown)

    @property
    def outcome(self) -> str:
        """The text after the feature's name."""
        return self._known_values + (" (or unknown)" if self.or_unknown else "")

    @property
    def _known_values(self) -> str:
        if len(self.categories) == 1:
            return f"= {self.categories[0]}"
        if self.categories:
            return f"in {{{', '.join(self.categories)}}}"
        return f"<= {number(self.at_most)}" if self.at_most < np.inf else f"> {number(self.above)}"

    def __str__(self) -> str:
        is_interval = self.above > -np.inf and self.at_most < np.inf
        lower = f"{number(self.above)} < " if is_interval else ""
        return f"{lower}{self.feature} {self.outcome}"


@dataclass(frozen=True)
class Leaf:
    label: Any
    weight: float
    right: float

    def __str__(self) -> str:
        weight, wrong = (round(w, 2) for w in (self.weight, self.weight - self.right))
        return f"{self.label} ({weight:.15g}{f'/{wrong:.15g}' if wrong else ''})"


class Nodes:
    """Finds the parents, children, tests and leaves in arrays that the core has checked.

    Attributes
    ----------
    roots : list of int
    parents : ndarray of int, shape (n_nodes,)
        -1 for a root.
    features : ndarray of int, shape (n_nodes,)
        What each node tests, unless it is a leaf.
    """

    def __init__(
        self, trees: Arrays, rotation: Arrays | None, schema: Schema, classes: NDArray[Any]
    ) -> None:
        self._trees, self._rotation, self._schema = trees, rotation, schema
        self._labels = classes.tolist()
        self._branches = branches = trees["branches"].astype(np.intp)
        is_test = branches > 0

        # A tree ends where its nodes first outnumber the children that they promise.
        balance = np.minimum.accumulate(_starts(branches - 1))
        is_root = np.diff(balance, prepend=1) < 0
        self.roots: list[int] = np.flatnonzero(is_root).tolist()
        self._first_child = _starts(branches) + np.cumsum(is_root)
        self.parents = np.full(len(branches), -1)
        self.parents[~is_root] = np.repeat(np.arange(len(branches)), branches)

        self.features, self._thresholds = np.zeros_like(branches), np.zeros(len(branches))
        self.features[is_test], self._thresholds[is_test] = trees["features"], trees["thresholds"]
        self._fallbacks = np.full(len(branches), _EVERY_BRANCH)
        if len(trees["fallbacks"]):
            self._fallbacks[is_test] = trees["fallbacks"]
        sizes = trees["sizes"].astype(np.intp)
        self._entries = np.where(is_test, _starts(sizes * is_test), _starts(sizes * ~is_test))
        if not self._knows_categories(sizes[is_test]):
            raise ValueError("the model's categories are damaged")

    def _knows_categories(self, routes: NDArray[np.intp]) -> bool:
        """Whether the schema names every category that is tested, given how many each test has."""
        if self._rotation is not None:
            columns, codes = self._rotation["columns"], self._rotation["categories"]
            return len(columns) == len(codes) and bool((codes < self._schema.levels[columns]).all())
        levels = self._schema.levels[self._trees["features"]]
        routed = self._trees["route_categories"] < np.repeat(levels, routes)
        return bool(routed.all() and (levels != 1).all())

    def is_leaf(self, node: int) -> bool:
        return not self._branches[node]

    def walk(self, root: int) -> Iterator[tuple[int, int]]:
        """Each node of a tree with its depth, depth first."""
        stack = [(root, 0)]
        while stack:
            yield (top := stack.pop())
            node, depth = top
            children = range(
                self._first_child[node], self._first_child[node] + self._branches[node]
            )
            stack += [(child, depth + 1) for child in reversed(children)]

    def leaf(self, node: int) -> Leaf:
        codes, weights = self._own("leaf_classes", node), self._own("leaf_weights", node)
        best = weights.max()
        return Leaf(self._labels[codes[weights == best].min()], float(weights.sum()), float(best))

    def feature(self, node: int) -> str:
        """The name of what a node tests. ``z(...)`` is a standardised input of a rotation."""
        feature = self.features[node]
        if self._rotation is None:
            return self._schema.name(feature)
        terms, rotation = [], self._rotation
        for term, loading in zip(
            rotation["terms"][feature], rotation["loadings"][feature], strict=True
        ):
            column, category = rotation["columns"][term], rotation["categories"][term]
            value = f" = {self._schema.categories[column][category]}" if category >= 0 else ""
            sign = "-" if loading < 0 else "+"
            if size := round(abs(float(loading)), _DECIMALS):
                terms.append(f"{sign} {size:g} z({self._schema.name(column)}{value})")
        return " ".join(terms).removeprefix("+ ")

    def condition(self, node: int) -> Condition:
        """What sends a row from the node's parent to the node."""
        parent = self.parents[node]
        branch = node - self._first_child[parent]
        condition = Condition(self.feature(parent), or_unknown=branch == self._fallbacks[parent])
        values = None if self._rotation else self._schema.categories.get(self.features[parent])
        if values is None:
            cut = float(self._thresholds[parent])
            cut = round(cut, _DECIMALS) if self._rotation else cut
            return replace(condition, above=cut) if branch else replace(condition, at_most=cut)
        # A column of two categories is cut between them, like a number.
        routed = self._own("route_categories", parent)
        codes = routed[self._own("route_branches", parent) == branch] if len(routed) else [branch]
        return replace(condition, categories=tuple(values[code] for code in codes))

    def step(self, node: int, row: NDArray[np.float64]) -> str:
        """The condition by which a row came to a node of an unrotated tree."""
        parent = self.parents[node]
        value, routed = row[self.features[parent]], self._own("route_categories", parent)
        is_unknown = np.isnan(value) or (len(routed) and value not in routed)
        return f"{self.condition(node)}{' (unknown: in part)' if is_unknown else ''}"

    def _own(self, name: str, node: int) -> NDArray[Any]:
        """A node's part of one of the arrays of routes or of leaves."""
        start = self._entries[node]
        return self._trees[name][start : start + self._trees["sizes"][node]]


def _starts(sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.cumsum(sizes) - sizes
