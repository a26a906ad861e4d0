"""Cross-validation and held-out tests. Everything that learns is fitted inside the fold."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motifier.base.model import Columns
from motifier.base.runtime import threads
from motifier.base.trainer import model_of
from motifier.data.batch import Texts, pack
from motifier.data.hierarchy import Hierarchy
from motifier.data.table import take_rows
from motifier.evaluation.folds import Rows, identities
from motifier.evaluation.sample import Sample, run_folds
from motifier.evaluation.scores import (
    Evaluation,
    answers,
    are_true,
    forced_scores,
    set_scores,
    spelled_alike,
)
from motifier.io.sequences.containers import are_sequences, as_texts
from motifier.models.members import near_copies
from motifier.models.pipeline import compose

log = logging.getLogger(__name__)


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    test: tuple[Any, Any] | None = None,
    negatives: Any = None,
    groups: Any = None,
    split_identical: bool = False,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
) -> Evaluation:
    """Score an estimator by stratified cross-validation, or on a test set.

    Parameters
    ----------
    estimator : estimator or str
        Cloned for each fold. A string is a name that ``--model`` takes.
    X, y : records and their labels
        Records without a label are left out. Of several labels, any counts as right.
    test : (X, y), optional
        Train on all of ``X``, and score these.
    negatives : sequences, optional
        Known to belong to no class. They are split into the folds too or, with a test set, in
        half: a motif or density model learns from some, and the others are called.
    groups : array-like, optional
        Records with the same value stay in one fold. ``None`` is in no group.
    split_identical : bool, default False
        Let identical sequences fall into different folds, which flatters the estimate.
    folds, repeats, seed : int
        How many folds, how many reshuffled runs, and the seed of the shuffles.

    Returns
    -------
    Evaluation
        A dictionary of means over the runs. ``accuracy``, ``balanced_accuracy``, ``macro_f1`` and
        ``mcc`` score forced calls. ``called`` is the share that ``classify`` would call, and
        ``called_precision`` the share of those that is right. A hierarchical estimator also gets
        the figures of `hierarchical_scores`. ``false_calls`` is the share of the negatives that is
        called and, for the motif model, ``left_out_called`` that of the training sequences when
        their own class is hidden. If records have several labels, ``exact_match``,
        ``label_precision``, ``label_recall`` and ``label_f1`` score the sets that are called.
    """
    if isinstance(estimator, str):
        estimator = compose(estimator, holds="sequences" if are_sequences(X) else "table")
    if negatives is not None and not are_sequences(X):
        raise ValueError("negatives are for sequences, and not for tables")
    if test is None:
        sample = Sample.of(X, y, groups, split_identical)
        splits = sample.splits(folds, repeats, seed)
        return cross_validate(estimator, sample, splits, repeats, Negatives.of(negatives, folds))
    if groups is not None:
        raise ValueError("groups are for cross-validation, and not for a test set")
    sample, queries = Sample.of(X, y, split_identical=True), Sample.of(*test, split_identical=True)
    if set(sample.targets.classes.tolist()).isdisjoint(tested := queries.targets.classes.tolist()):
        log.warning("Warning: no test label, such as %r, is a class in training", tested[0])
    if are_sequences(sample.X):
        known = set(identities(sample.X))
        if seen := sum(text in known for text in identities(queries.X)):
            log.warning("Warning: %d of %d test sequences are also trained on", seen, len(queries))
    split = np.arange(len(sample)), np.arange(len(queries))
    shared = estimator, sample, queries, Negatives.of(negatives, 2)
    outcomes = list(run_folds(_test, shared, [(0, split)], estimator))
    return summarise(outcomes, queries, sample.hierarchy(estimator, *queries.targets.classes), 1)


def cross_validate(
    estimator: Any,
    sample: Sample,
    splits: Sequence[tuple[Rows, Rows]],
    repeats: int,
    negatives: Negatives | None = None,
) -> Evaluation:
    """`evaluate`, on folds that are already made."""
    sample = sample.encoded_for(estimator)
    outcomes = list(
        run_folds(_test, (estimator, sample, sample, negatives), enumerate(splits), estimator)
    )
    return summarise(outcomes, sample, sample.hierarchy(estimator), repeats)


@dataclass(frozen=True)
class Negatives:
    """Sequences of no class, and the fold of each. Near copies share one."""

    texts: Texts
    folds: NDArray[np.intp]
    count: int

    @classmethod
    def of(cls, negatives: Any, folds: int) -> Negatives | None:
        if negatives is None:
            return None
        if not (texts := as_texts(negatives)):
            raise ValueError("there are no sequences among the negatives")
        clusters = np.unique(near_copies(pack(texts, None)), return_inverse=True)[1]
        return cls(texts, clusters % folds, folds)

    def split(self, fold: int) -> list[Texts]:
        """Those to train on, and those to call."""
        is_held = self.folds == fold % self.count
        return [self.texts.take(np.flatnonzero(part)) for part in (~is_held, is_held)]


@dataclass(frozen=True)
class Outcome:
    """What a fitted estimator said of one fold's held-out ``rows``.

    Attributes
    ----------
    calls : dict of ndarray
        ``predicted`` is the forced call, ``best`` the call that has the ``confidence``, and
        ``call`` the one that ``classify`` makes, if any.
    rates : dict of ndarray
        Further scores, each as the values of which it is the mean.
    """

    rows: Rows
    calls: Columns
    fit_seconds: float
    predict_seconds: float
    rates: Columns = field(default_factory=dict)

    @classmethod
    def of(
        cls, estimator: Any, fitted: Any, sample: Sample, rows: Rows, fit_seconds: float
    ) -> Outcome:
        """Call some records with what `Sample.fit` made of an estimator."""
        queries, start = take_rows(sample.X, rows), perf_counter()
        if (model := model_of(fitted)) is not None:
            with threads(estimator.n_jobs):
                calls, seconds = model.outcomes(queries), perf_counter() - start
            rates = {k: np.array([v]) for k, v in model.training.items() if k == "left_out_called"}
            return cls(rows, calls, fit_seconds, seconds, rates)
        predicted = np.asarray(fitted.predict(queries), object)
        seconds, confidence = perf_counter() - start, np.ones(len(rows))
        if hasattr(fitted, "predict_proba"):
            confidence = fitted.predict_proba(queries).max(axis=1)
        # Another library's estimator never declines.
        calls = dict.fromkeys(["predicted", "best", "call"], predicted) | {"confidence": confidence}
        return cls(rows, calls, fit_seconds, seconds)


def _test(
    shared: tuple[Any, Sample, Sample, Negatives | None], fold: tuple[int, tuple[Rows, Rows]]
) -> Outcome:
    (estimator, sample, queries, negatives), (number, split), start = shared, fold, perf_counter()
    known, unknown = (None, None) if negatives is None else negatives.split(number)
    fitted = sample.fit(estimator, split[0], known)
    outcome = Outcome.of(estimator, fitted, queries, split[1], perf_counter() - start)
    if unknown:
        outcome.rates["false_calls"] = _are_called(estimator, fitted, unknown)
    return outcome


def _are_called(estimator: Any, fitted: Any, sequences: Texts) -> NDArray[np.bool_]:
    if (model := model_of(fitted)) is None:
        return np.ones(len(sequences), bool)
    with threads(estimator.n_jobs):
        return pd.notna(model.calls(sequences)["label"])


def summarise(
    outcomes: Sequence[Outcome], sample: Sample, tree: Hierarchy | None, repeats: int
) -> Evaluation:
    """Score each run's folds together, and average over the runs."""
    folds, runs, tables = len(outcomes) // repeats, [], []
    for run in range(repeats):
        parts = outcomes[run * folds : (run + 1) * folds]
        rows = np.concatenate([part.rows for part in parts])
        calls = {key: np.concatenate([part.calls[key] for part in parts]) for key in parts[0].calls}
        labels, calls["predicted"] = spelled_alike(sample.labels[rows], calls["predicted"], tree)
        called = pd.notna(calls["call"])
        precise = are_true(labels[called], calls["call"][called], tree)
        runs.append(
            forced_scores(labels, calls["predicted"], tree)
            | {"called": called.mean(), "called_precision": precise.sum() / max(len(precise), 1)}
            | set_scores(labels, calls["call"], tree)
            | {
                name: np.concatenate([part.rates.get(name, []) for part in parts]).mean()
                for name in dict.fromkeys(name for part in parts for name in part.rates)
            }
        )
        table = {
            "record": sample.places[rows],
            "run": run + 1,
            "fold": np.repeat(np.arange(folds) + 1, [len(part.rows) for part in parts]),
            "label": pd.Series(answers(labels, calls["predicted"]), dtype=object),
            "predicted": pd.Series(calls["predicted"], dtype=object),
            "confidence": calls["confidence"],
            "right": are_true(labels, calls["best"], tree),
            "called": called,
        }
        tables.append(pd.DataFrame(table).sort_values("record"))
    evaluation = Evaluation({str(k): float(v) for k, v in pd.DataFrame(runs).mean().items()})
    evaluation.predictions = pd.concat(tables, ignore_index=True)
    evaluation.fit_seconds = float(np.mean([part.fit_seconds for part in outcomes]))
    evaluation.predict_seconds = float(np.mean([part.predict_seconds for part in outcomes]))
    return evaluation
