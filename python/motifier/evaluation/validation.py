"""Cross-validation and held-out tests. Everything that learns is fitted inside the fold."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import accuracy_score, f1_score, recall_score

from motifier.hierarchy.classifier import HierarchicalClassifier
from motifier.hierarchy.metrics import hierarchical_part, hierarchical_scores
from motifier.hierarchy.tree import Hierarchy
from motifier.labels import Targets, encode_labels
from motifier.table.base import TableEstimator
from motifier.table.schema import Schema, row_count, take_rows


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    test: tuple[Any, Any] | None = None,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
) -> dict[str, float]:
    """Score an estimator by stratified cross-validation, or on a test set.

    Parameters
    ----------
    estimator : estimator
        Cloned for each fold.
    X, y : records and their labels
        Records without a label are left out. Of several labels, any counts as right.
    test : (X, y), optional
        Train on all of ``X``, and score these.
    folds, repeats, seed : int
        How many folds, how many reshuffled runs, and the seed of the shuffles.

    Returns
    -------
    dict
        Fractions from 0 to 1, each the mean over the runs. ``accuracy``, ``balanced_accuracy`` and
        ``macro_f1`` score forced calls; ``called`` is the share that `classify` would call.
        A hierarchical estimator also gets the figures of `hierarchical_scores`.
    """
    targets = encode_labels(y, row_count(X))
    if test is not None:
        queries, answers = test[0], encode_labels(test[1], row_count(test[0]))
        queries = take_rows(queries, np.unique(answers.rows))
        fitted = _fit(estimator, X, targets, np.ones(len(targets.rows), bool))
        tree = _hierarchy(estimator, [*targets.classes, *answers.classes])
        return _scores(answers, *_call(fitted, queries), tree)

    if _reads_encoded(estimator):
        X = Schema.of(X).encode(X)
    tree = _hierarchy(estimator, targets.classes)
    records, first, record_of = np.unique(targets.rows, return_index=True, return_inverse=True)
    runs = []
    for fold_of in assign_folds(targets.codes[first], folds, repeats, seed):
        predicted, called = np.empty(len(records), object), np.empty(len(records), bool)
        for fold in range(folds):
            held_out = fold_of == fold
            fitted = _fit(estimator, X, targets, ~held_out[record_of])
            predicted[held_out], called[held_out] = _call(fitted, take_rows(X, records[held_out]))
        runs.append(_scores(targets, predicted, called, tree))
    return {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}


def assign_folds(
    y: NDArray[Any], folds: int, repeats: int, seed: int
) -> Iterator[NDArray[np.intp]]:
    """For each repeat, every record's fold. Classes are dealt out evenly, however small."""
    if not 2 <= folds <= len(y):
        raise ValueError(f"folds must be from 2 to the number of records, {len(y)}; got {folds}")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1; got {repeats}")
    codes = encode_labels(y, len(y)).codes
    if small := np.count_nonzero(np.bincount(codes) < folds):
        warnings.warn(f"{small} classes have fewer records than the {folds} folds", stacklevel=3)
    random = np.random.default_rng(seed)
    for _ in range(repeats):
        fold_of = np.empty(len(y), np.intp)
        fold_of[np.lexsort((random.permutation(len(y)), codes))] = np.arange(len(y)) % folds
        yield fold_of


def _reads_encoded(estimator: Any) -> bool:
    """Whether a table can be encoded once for all folds, which is much the faster if it is wide."""
    flat = estimator.estimator if isinstance(estimator, HierarchicalClassifier) else estimator
    return isinstance(flat, TableEstimator) and not hasattr(flat, "selector")


def _hierarchy(estimator: Any, labels: Any) -> Hierarchy | None:
    part = hierarchical_part(estimator)
    return None if part is None else Hierarchy.of(labels, part.hierarchy)


def _fit(estimator: Any, X: Any, targets: Targets, chosen: NDArray[np.bool_]) -> Any:
    labels = targets.classes[targets.codes[chosen]]
    return clone(estimator).fit(take_rows(X, targets.rows[chosen]), labels)


def _call(fitted: Any, queries: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The forced call for each query, and whether the model would have made one unforced."""
    predicted = fitted.predict(queries)
    if not hasattr(fitted, "classify"):
        return predicted, np.ones(len(predicted), bool)
    return predicted, fitted.classify(queries)["label"].notna().to_numpy()


def _scores(
    truth: Targets, predicted: NDArray[Any], called: NDArray[np.bool_], tree: Hierarchy | None
) -> dict[str, float]:
    """Score one prediction for each record that has a label."""
    _, first, record_of = np.unique(truth.rows, return_index=True, return_inverse=True)
    numbers = {label: code for code, label in enumerate(truth.classes.tolist())}
    calls = np.array([numbers.setdefault(label, len(numbers)) for label in predicted.tolist()])
    answers = truth.codes[first].astype(calls.dtype)
    right = record_of[truth.codes == calls[record_of]]
    answers[right] = calls[right]
    present = np.unique(answers)
    scores = {
        "accuracy": accuracy_score(answers, calls),
        "balanced_accuracy": recall_score(answers, calls, labels=present, average="macro"),
        "macro_f1": f1_score(answers, calls, average="macro"),
        "called": float(called.mean()),
    }
    if tree is None:
        return scores
    labels = pd.Series(map(tuple, np.split(truth.classes[truth.codes], first[1:])))
    return scores | hierarchical_scores(labels, predicted, tree)
