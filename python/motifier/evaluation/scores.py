"""The figures that a set of held-out calls gives."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motifier.base.label_lists import Several, parts_of
from motifier.data.hierarchy import Hierarchy
from motifier.evaluation.hierarchical import hierarchical_scores

# The least confidences at which `Evaluation.coverage` has a row.
THRESHOLDS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)


def spelled_alike(
    labels: NDArray[np.object_], predicted: NDArray[Any], tree: Hierarchy | None
) -> tuple[NDArray[np.object_], NDArray[Any]]:
    """Each record's tuple of labels, and its prediction, with one spelling for each node."""
    if tree is None:
        return labels, predicted
    respelled = cache(lambda truth: tuple(tree.respelled(np.array(truth, object))))
    return np.fromiter(map(respelled, labels), object, len(labels)), tree.respelled(predicted)


def answers(labels: NDArray[np.object_], predicted: NDArray[Any]) -> NDArray[np.object_]:
    """Of each record's labels, the one that was predicted, or else the first."""
    pairs = zip(labels, predicted.tolist(), strict=True)
    return np.array([call if call in truth else truth[0] for truth, call in pairs], object)


def are_true(
    labels: NDArray[np.object_], calls: NDArray[Any], tree: Hierarchy | None
) -> NDArray[np.bool_]:
    """Whether all that each call names is among its record's labels or, in a tree, above them."""

    @cache
    def is_true(truth: tuple[Any, ...], call: Any) -> bool:
        if isinstance(call, Several):
            return all(is_true(truth, label) for label in call.labels)
        if tree is None or pd.isna(call):
            return call in truth
        path = tree.path(call)
        return any(tree.path(label)[: len(path)] == path for label in truth)

    return np.array(list(map(is_true, labels, calls.tolist())), bool)


def set_scores(
    labels: NDArray[np.object_], calls: NDArray[np.object_], tree: Hierarchy | None
) -> dict[str, float]:
    """Score the labels that each call names against all of its record's, if any has several."""
    if max(map(len, labels)) == 1:
        return {}
    key = cache(tree.path) if tree else lambda label: label
    named = [{*map(key, parts_of(None if pd.isna(call) else call))} for call in calls]
    truths = [{*map(key, truth)} for truth in labels]
    right = sum(len(a & b) for a, b in zip(named, truths, strict=True))
    said, held = sum(map(len, named)), sum(map(len, truths))
    return {
        "exact_match": float(np.mean([a == b for a, b in zip(named, truths, strict=True)])),
        "label_precision": right / max(said, 1),
        "label_recall": right / held,
        "label_f1": 2 * right / (said + held),
    }


def _class_table(truth: NDArray[Any], predicted: NDArray[Any]) -> pd.DataFrame:
    """Counts by class. scikit-learn's MCC would build a dense table of classes by classes."""
    codes, classes = pd.factorize(np.concatenate([truth, predicted.astype(object)]), sort=True)
    true, called = np.split(codes, 2)
    records, calls, right = (
        np.bincount(part, minlength=len(classes)) for part in (true, called, true[true == called])
    )
    table = pd.DataFrame({"label": pd.Series(classes, dtype=object), "records": records})
    table["calls"], table["right"] = calls, right
    return table.assign(
        precision=table["right"] / calls,
        recall=table["right"] / records,
        f1=2 * right / (records + calls),
    )


def forced_scores(
    labels: NDArray[np.object_], predicted: NDArray[Any], tree: Hierarchy | None
) -> dict[str, float]:
    """Score one prediction for each record, given the tuple of its labels."""
    labels, predicted = spelled_alike(labels, predicted, tree)
    table, total = _class_table(answers(labels, predicted), predicted), len(labels)
    true, called = (table[name].to_numpy() / total for name in ("records", "calls"))
    accuracy = table["right"].sum() / total
    spread = np.sqrt((1 - true @ true) * (1 - called @ called))
    scores = {
        "accuracy": float(accuracy),
        "balanced_accuracy": float(table["recall"].mean()),
        "macro_f1": float(table["f1"].mean()),
        "mcc": float(np.clip((accuracy - true @ called) / spread, -1, 1)) if spread else 0.0,
    }
    if tree is None:
        return scores
    return scores | hierarchical_scores(pd.Series(labels), predicted, tree)


class Evaluation(dict[str, float]):
    """A dictionary of scores, each the mean over the runs, with the calls behind them.

    Attributes
    ----------
    predictions : DataFrame
        A row for each record in each run: ``record`` (its index), ``run``, ``fold``, ``label``,
        ``predicted`` (the forced call), ``confidence``, ``right`` (whether the call that has this
        confidence is true) and ``called`` (whether ``classify`` makes a call).
    fit_seconds, predict_seconds : float
        The mean time of a fold.
    """

    predictions: pd.DataFrame
    fit_seconds: float
    predict_seconds: float

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """Each class's records, forced calls, precision, recall and F1, summed over the runs."""
        columns = (self.predictions[name].to_numpy(object) for name in ("label", "predicted"))
        return _class_table(*columns)

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """How often each ``label`` was ``predicted`` as each class, commonest first."""
        pairs = self.predictions.groupby(["label", "predicted"], sort=False).size()
        return pairs.sort_values(ascending=False, kind="stable").reset_index(name="records")

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """At each ``min_confidence``, the share ``called`` and the ``precision`` of those calls."""
        confidence, right = self.predictions["confidence"], self.predictions["right"]
        rows = [
            (least, (confidence >= least).mean(), right[confidence >= least].mean())
            for least in THRESHOLDS
        ]
        return pd.DataFrame(rows, columns=["min_confidence", "called", "precision"])
