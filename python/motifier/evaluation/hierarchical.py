"""Hierarchical precision, recall and F-measure, and accuracy by level.

A label stands for its node and that node's ancestors, without the root. Precision is the share of
the predicted nodes that are true, and recall the share of the true nodes that are predicted.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.checks import check_choice
from motifier.base.labels import Targets, number_labels
from motifier.data.hierarchy import Hierarchy, Structure


def hierarchical_scores(y_true: Any, y_pred: Any, hierarchy: Structure = None) -> dict[str, float]:
    """Score predictions in a tree of classes.

    A record with several true labels is scored by the one that suits the prediction best, and one
    with none is left out. A missing prediction scores 0.

    Parameters
    ----------
    y_true, y_pred : array-like, shape (n,)
    hierarchy : str, mapping or Hierarchy, optional
        As for `Hierarchy.of`. Levels that all these labels share are not scored, so pass the
        whole `Hierarchy` to score a few records.

    Returns
    -------
    dict
        ``hierarchical_precision``, ``hierarchical_recall`` and ``hierarchical_f`` are means over
        the records, and the same with ``_micro`` are pooled. ``accuracy_level_1`` and so on are
        taken over the records whose true label reaches that level.

    Examples
    --------
    >>> scores = hierarchical_scores(["1.1.1", "2.7"], ["1.1", "2.7"], ".")
    >>> scores["hierarchical_f"], scores["hierarchical_recall_micro"], scores["accuracy_level_3"]
    (0.9, 0.8, 0.0)
    """
    if len(y_true) != len(y_pred):
        raise ValueError(f"there are {len(y_true)} true labels but {len(y_pred)} predictions")
    truth, calls = number_labels(y_true), number_labels(y_pred)
    if not len(truth.rows):
        raise ValueError("no record has a label")
    tree = Hierarchy.of([*truth.classes, *calls.classes], hierarchy)
    true = _lineages(tree, truth)
    predicted = np.full((len(y_pred), tree.height), -1)
    predicted[calls.rows] = _lineages(tree, calls)
    predicted = predicted[truth.rows]

    right = (true == predicted) & (true >= 0)
    shared, said, held = right.sum(axis=1), (predicted >= 0).sum(axis=1), (true >= 0).sum(axis=1)
    order = np.lexsort((-shared / (said + held), truth.rows))
    best = order[np.unique(truth.rows[order], return_index=True)[1]]
    shared, said, held, right = shared[best], said[best], held[best], right[best]

    scores = {}
    for name, whole in {"precision": said, "recall": held, "f": (said + held) / 2}.items():
        scores[f"hierarchical_{name}"] = np.mean(shared / np.where(whole, whole, 1))
        scores[f"hierarchical_{name}_micro"] = shared.sum() / (whole.sum() or 1)
    for level in range(held.max()):
        scores[f"accuracy_level_{level + 1}"] = right[held > level, level].mean()
    return {name: float(score) for name, score in scores.items()}


def _lineages(tree: Hierarchy, targets: Targets) -> NDArray[np.int32]:
    return tree.lineages[tree.nodes(targets.classes)[targets.codes]]


def hierarchical_part(estimator: Any) -> Any:
    """The estimator within pipelines and wrappers that has a ``hierarchy``, or ``None``."""
    while estimator is not None and not hasattr(estimator, "hierarchy"):
        is_pipeline = hasattr(estimator, "steps")
        estimator = estimator[-1] if is_pipeline else getattr(estimator, "estimator", None)
    return estimator


@dataclass(frozen=True)
class HierarchicalScorer:
    """One of the `hierarchical_scores`, for the ``scoring`` argument of scikit-learn.

    Parameters
    ----------
    metric : str, default "hierarchical_f"
    hierarchy : str, mapping or Hierarchy, optional
        The default is the estimator's own.
    """

    metric: str = "hierarchical_f"
    hierarchy: Structure = None

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        structure = self.hierarchy
        if structure is None:
            structure = getattr(hierarchical_part(estimator), "hierarchy", None)
        # The training classes take part, so that every fold has the same root.
        tree = Hierarchy.of([*estimator.classes_, *number_labels(y).classes], structure)
        scores = hierarchical_scores(y, estimator.predict(X), tree)
        check_choice("metric", self.metric, scores)
        return scores[self.metric]
