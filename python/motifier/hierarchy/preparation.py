"""Places training examples in a tree, merging small classes as Silla and Freitas do."""

from __future__ import annotations

import logging
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.hierarchy.tree import Hierarchy, Structure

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
