"""A tree as indented text, as a Graphviz graph and as IF-THEN rules."""

from __future__ import annotations

from functools import cache
from itertools import groupby, islice

import numpy as np

from motifier.base.model import Columns
from motifier.models.trees.nodes import Condition, Nodes

_DOT_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "&": "&amp;"})


def text(nodes: Nodes, root: int) -> str:
    if nodes.is_leaf(root):
        return str(nodes.leaf(root))
    lines = []
    for node, depth in islice(nodes.walk(root), 1, None):
        leaf = f": {nodes.leaf(node)}" if nodes.is_leaf(node) else ""
        lines.append(f"{'|   ' * (depth - 1)}{nodes.condition(node)}{leaf}")
    return "\n".join(lines)


def graphviz(nodes: Nodes, root: int) -> str:
    def label(value: object) -> str:
        return f'label="{str(value).translate(_DOT_ESCAPES)}"'

    lines = ["digraph {"]
    for node, depth in nodes.walk(root):
        if nodes.is_leaf(node):
            lines.append(f"  {node} [{label(nodes.leaf(node))}, shape=box];")
        else:
            lines.append(f"  {node} [{label(nodes.feature(node))}];")
        if depth:
            outcome = label(nodes.condition(node).outcome)
            lines.append(f"  {nodes.parents[node]} -> {node} [{outcome}];")
    return "\n".join([*lines, "}"])


def rules(nodes: Nodes, top: int | None) -> Columns:
    """A rule for each leaf of the first tree, by class and then by falling coverage."""
    leaves = {node: nodes.leaf(node) for node, _ in nodes.walk(0) if nodes.is_leaf(node)}
    ranked = sorted(leaves, key=lambda node: (leaves[node].label, -leaves[node].weight))
    classes = groupby(ranked, key=lambda node: leaves[node].label)
    kept = [node for _, same_class in classes for node in islice(same_class, top)]
    condition = cache(nodes.condition)

    def rule(leaf: int) -> str:
        path, node = [], leaf
        while node:
            path.append((nodes.features[nodes.parents[node]], condition(node)))
            node = nodes.parents[node]
        merged: dict[int, Condition] = {}
        for feature, step in reversed(path):
            merged[feature] = merged[feature].narrowed(step) if feature in merged else step
        return f"IF {' AND '.join(map(str, merged.values())) or 'true'} THEN {leaves[leaf].label}"

    weights = np.array([leaves[node].weight for node in kept])
    return {
        "label": np.array([leaves[node].label for node in kept], dtype=object),
        "rule": np.array([rule(node) for node in kept], dtype=object),
        "rows": weights,
        "coverage": weights / sum(leaf.weight for leaf in leaves.values()),
        "accuracy": np.array([leaves[node].right for node in kept]) / weights,
    }
