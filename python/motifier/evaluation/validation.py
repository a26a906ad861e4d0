"""Cross-validation and held-out tests. Everything that learns is fitted inside the fold."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import accuracy_score, f1_score, recall_score
from sklearn.utils import _safe_indexing

from motifier.labels import encode_labels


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
        Records without a label are left out.
    test : (X, y), optional
        Train on all of ``X``, and score these.
    folds, repeats, seed : int
        How many folds, how many reshuffled runs, and the seed of the shuffles.

    Returns
    -------
    dict
        Fractions from 0 to 1, each the mean over the runs. ``accuracy``, ``balanced_accuracy`` and
        ``macro_f1`` score forced calls; ``called`` is the share that `classify` would call.
    """
    X, y = _labelled(X, y)
    if test is not None:
        queries, answers = _labelled(*test)
        return _scores(answers, *_fit_and_call(estimator, X, y, queries))

    runs = []
    for fold_of in assign_folds(y, folds, repeats, seed):
        predicted, called = np.empty_like(y), np.empty(len(y), bool)
        for fold in range(folds):
            train, held_out = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            predicted[held_out], called[held_out] = _fit_and_call(
                estimator, _safe_indexing(X, train), y[train], _safe_indexing(X, held_out)
            )
        runs.append(_scores(y, predicted, called))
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


def _labelled(X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
    targets = encode_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
    return _safe_indexing(X, targets.rows), targets.classes[targets.codes]


def _fit_and_call(
    estimator: Any, X: Any, y: NDArray[Any], queries: Any
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The forced call for each query, and whether the model would have made it unforced."""
    fitted = clone(estimator).fit(X, y)
    predicted = fitted.predict(queries)
    if not hasattr(fitted, "classify"):
        return predicted, np.ones(len(predicted), bool)
    return predicted, fitted.classify(queries)["label"].notna().to_numpy()


def _scores(
    answers: NDArray[Any], predicted: NDArray[Any], called: NDArray[np.bool_]
) -> dict[str, float]:
    present = np.unique(answers)
    return {
        "accuracy": accuracy_score(answers, predicted),
        "balanced_accuracy": recall_score(answers, predicted, labels=present, average="macro"),
        "macro_f1": f1_score(answers, predicted, average="macro"),
        "called": float(called.mean()),
    }
