"""The one type for every tree of classes, and the placing of training examples in it."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.bayes import Tree
from motifier.base.labels import number_labels, unified
from motifier.base.lineages import is_blank_rank, taxonomic_separator
from motifier.base.modelfile import Saved

Path = tuple[Any, ...]

_SEPARATORS = "/;."
_EC_PREFIX = re.compile(r"^\s*EC[: ]?\s*(?=[1-7](\.|\s*$))", re.IGNORECASE)


@dataclass(eq=False, kw_only=True)
class Hierarchy(Saved):
    """A tree of classes. A node is a number, and -1 is the root, which is not a class.

    Labels that differ only in the spaces around their levels, in unknown levels or in the prefix of
    an EC number are one node. If there are any, all labels take their unified spelling.

    Attributes
    ----------
    labels : ndarray, shape (n_nodes,)
        The label of each node, sorted.
    parents : ndarray of int32, shape (n_nodes,)
    root : list
        The leading levels that every label shares. They are neither predicted nor scored.
    separator : str or None
        What joins the levels of a label, if labels are paths.

    Examples
    --------
    >>> tree = Hierarchy.of(["R/A", "R/B/x", "R/B/y"], "/")
    >>> tree.labels.tolist(), tree.parents.tolist(), tree.root
    (['R/A', 'R/B', 'R/B/x', 'R/B/y'], [-1, -1, 1, 1], ['R'])
    """

    labels: NDArray[Any]
    parents: NDArray[np.int32]
    root: list[Any] = field(default_factory=list)
    separator: str | None = None

    def __post_init__(self) -> None:
        if self.labels.ndim != 1 or self.parents.shape != self.labels.shape:
            raise ValueError("a hierarchy needs one parent for each label")

    @classmethod
    def of(cls, labels: Iterable[Any], structure: Structure = None) -> Hierarchy:
        """The tree of some labels and their ancestors.

        Parameters
        ----------
        labels : iterable
            They may repeat, be blank, or name inner nodes.
        structure : str, mapping or Hierarchy, optional
            The separator of labels that are paths; or a mapping from child to parent, in which a
            class with no parent hangs from the root; or a tree to take the labels' places from.
            The default is a taxonomy's own, else whichever of ``/``, ``;`` and ``.`` most hold.
        """
        classes = number_labels(labels if hasattr(labels, "__len__") else list(labels)).classes
        if structure is None:
            structure = _usual_separator(classes) or {}
        if isinstance(structure, Hierarchy):
            return cls._grown(classes, structure.path, structure.separator, tuple(structure.root))
        if isinstance(structure, Mapping):
            named = {*structure, *structure.values()}
            return cls._grown(classes, lambda label: _climb(structure, _among(named, label)), None)
        if not isinstance(structure, str) or not structure:
            raise ValueError(f"a hierarchy is a separator or a table of parents; got {structure!r}")
        return cls._grown(classes, partial(_split, structure), structure)

    @classmethod
    def _grown(
        cls,
        classes: NDArray[Any],
        path_of: Callable[[Any], Path],
        separator: str | None,
        root: Path | None = None,
    ) -> Hierarchy:
        if not len(classes):
            raise ValueError("a hierarchy needs at least one label")
        spelled = {path_of(label): label for label in reversed(classes.tolist())}
        if len(spelled) < len(classes):
            plain = {path: unified(label) for path, label in spelled.items()}
            spelled |= {path: label for path, label in plain.items() if path_of(label) == path}
        for path in spelled:
            root = path[:-1] if root is None else root
            while root != path[:-1][: len(root)]:
                root = root[:-1]
        top = len(root or ())
        named = dict(spelled)
        for path, label in reversed(spelled.items()):
            while len(path := path[:-1]) > top and path not in named:
                named[path] = _cut(separator, str(label), len(path)) if separator else path[-1]

        if len(named) == len(classes) == len(spelled):
            place = {label: index for index, label in enumerate(classes.tolist())}
            paths, labels = sorted(named, key=lambda path: place[named[path]]), classes
        else:
            paths = sorted(named, key=lambda path: str(named[path]))
            labels = np.array([named[path] for path in paths], dtype=object)
        nodes = {path: node for node, path in enumerate(paths)}
        parents = np.array([nodes.get(path[:-1], -1) for path in paths], dtype=np.int32)
        tree = cls(labels=labels, parents=parents, root=list(root or ()), separator=separator)
        _ = tree.core  # Building it refuses too many levels.
        return tree

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Hierarchy of {len(self)} nodes in {self.height} levels>"

    @cached_property
    def core(self) -> Tree:
        """The tree in the Rust core, which checks that it is one."""
        return Tree(self.parents.astype(np.int32, copy=False))

    @cached_property
    def depths(self) -> NDArray[np.int64]:
        """Each node's level, which is 1 under the root."""
        return self.core.depths()

    @property
    def height(self) -> int:
        """The number of levels."""
        return int(self.depths.max())

    @cached_property
    def lineages(self) -> NDArray[np.int32]:
        """Each node's path from the top down, shape (n_nodes, height), padded with -1."""
        lineages = np.full((len(self), self.height), -1, dtype=np.int32)
        for level in range(self.height):
            nodes = np.flatnonzero(self.depths == level + 1)
            lineages[nodes, :level] = lineages[self.parents[nodes], :level]
            lineages[nodes, level] = nodes
        return lineages

    def path(self, label: Any) -> Path:
        """A label's levels from the top down, those of the root included."""
        if self.separator:
            return _split(self.separator, label)
        if (key := self._key(label)) not in self._nodes:
            return (*self.root, label)
        lineage = self.lineages[self._nodes[key]]
        return (*self.root, *self.labels[lineage[lineage >= 0]].tolist())

    def ancestor(self, label: Any, levels: int) -> Any:
        """The label of the first ``levels`` of a label's `path`, or itself if it has no more."""
        if len(path := self.path(label)) <= levels:
            return label
        return _cut(self.separator, str(label), levels) if self.separator else path[levels - 1]

    def nodes(self, labels: Iterable[Any]) -> NDArray[np.int32]:
        """The node of each label."""
        try:
            return np.array([self._nodes[self._key(label)] for label in labels], dtype=np.int32)
        except KeyError as error:
            raise ValueError(f"the hierarchy has no class {error}") from None

    def respelled(self, labels: NDArray[Any]) -> NDArray[np.object_]:
        """Labels as this tree spells them. Those that it lacks stay as they are."""
        spellings = {
            label: self.labels.item(node)
            for label in set(labels.tolist())
            if (node := self._nodes.get(self._key(label))) is not None
        }
        return np.array([spellings.get(label, label) for label in labels.tolist()], dtype=object)

    @cached_property
    def _nodes(self) -> dict[Any, int]:
        nodes = {label: node for node, label in enumerate(self.labels.tolist())}
        if self.separator:
            return {self._key(label): node for label, node in nodes.items()}
        return {unified(label): node for label, node in nodes.items()} | nodes

    def _key(self, label: Any) -> Any:
        return _split(self.separator, label) if self.separator else _among(self._nodes, label)


Structure = str | Mapping[Any, Any] | Hierarchy | None
"""What arranges labels in a tree; see `Hierarchy.of`."""


def _usual_separator(classes: NDArray[Any]) -> str | None:
    texts = [label for label in classes.tolist() if isinstance(label, str)]
    if own := taxonomic_separator(texts):
        return own
    holders = {separator: sum(separator in text for text in texts) for separator in _SEPARATORS}
    return max(holders, key=holders.__getitem__) if any(holders.values()) else None


def _split(separator: str, label: Any) -> Path:
    text = _EC_PREFIX.sub("", str(label)) if separator == "." else str(label)
    levels = [level.strip() for level in text.split(separator)]
    return tuple([level for level in levels if not is_blank_rank(level)]) or (str(label),)


def _cut(separator: str, label: str, depth: int) -> str:
    """A label's ancestor at some depth, spelled as the label is."""
    levels = label.split(separator)
    ends = [end for end, level in enumerate(levels, 1) if not is_blank_rank(level.strip())]
    return separator.join(levels[: ends[depth - 1]]).rstrip()


def _among(known: Container[Any], label: Any) -> Any:
    """A label as it is, unless only its unified spelling is known."""
    return unified(label) if label not in known and unified(label) in known else label


def _climb(parents: Mapping[Any, Any], label: Any) -> Path:
    path = [label]
    # A class may name itself as its parent, as the root of NCBI's taxonomy does. NaN is blank.
    while (parent := parents.get(path[-1])) not in (None, "", path[-1]) and parent == parent:
        if parent in path:
            raise ValueError(f"the class {parent!r} is its own ancestor")
        path.append(parent)
    return tuple(reversed(path))


log = logging.getLogger(__name__)


def place_classes(
    classes: NDArray[Any], sizes: NDArray[Any], structure: Structure, min_class_size: int
) -> tuple[Hierarchy, NDArray[np.int32]]:
    """Build the tree of some classes, and find the node that each one's examples train.

    From the bottom up, a class with fewer than ``min_class_size`` examples of its own hands them
    to its parent. Those that reach the root get the node -1, and are to be dropped.

    Examples
    --------
    >>> classes = np.array(["1.1", "1.2", "1.3", "2.1"])
    >>> tree, nodes = place_classes(classes, np.array([9, 2, 3, 4]), ".", min_class_size=5)
    >>> tree.labels.tolist(), nodes.tolist()
    (['1', '1.1'], [1, 0, 0, -1])
    """
    if not isinstance(min_class_size, Integral) or min_class_size < 1:
        raise ValueError(f"min_class_size must be at least 1; got {min_class_size!r}")
    tree = Hierarchy.of(classes, structure)
    nodes = tree.nodes(classes)
    if min_class_size == 1:
        return tree, nodes
    for depth in range(tree.height, 0, -1):
        own = np.bincount(nodes + 1, sizes, minlength=len(tree) + 1)[nodes + 1]
        small = (nodes >= 0) & (tree.depths[nodes] == depth) & (own < min_class_size)
        nodes[small] = tree.parents[nodes[small]]
    kept = nodes >= 0
    if not kept.any():
        raise ValueError(f"no class has {min_class_size} examples: lower min_class_size")
    if not kept.all():
        log.info("Left out %g examples, whose classes merged into the root", sizes[~kept].sum())
    labels = tree.labels[nodes[kept]]
    pruned = Hierarchy.of(labels, tree)
    nodes[kept] = pruned.nodes(labels)
    return pruned, nodes
