"""Parameter search, with an estimate that the search itself has not seen."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from motifier.base.registry import Input
from motifier.base.trainer import Trainer, fitted
from motifier.data.hierarchy import Hierarchy
from motifier.data.table import take_rows
from motifier.evaluation.folds import Rows
from motifier.evaluation.grids import Grid, Setting, configured, default_grid, settings_of
from motifier.evaluation.sample import Sample, run_folds
from motifier.evaluation.scores import Evaluation, forced_scores
from motifier.evaluation.settings import check_metric, describe, spell
from motifier.evaluation.validation import Outcome, summarise
from motifier.io.sequences.containers import are_sequences
from motifier.mining.reuse import reusing
from motifier.models.pipeline import as_estimator, compose

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Tuning:
    """The result of `tune`.

    Attributes
    ----------
    best_estimator : estimator
        Fitted on all records, with ``best_params``.
    best_params : dict
    metric : str
    nested : Evaluation
        The estimate to publish: each outer fold is called by a model that was tuned without it.
    candidates : DataFrame
        A row per setting, from the search on all records: its parameters, ``score``, ``score_sd``
        over the folds, ``fit_seconds`` and, if it failed, ``error``. The best score is optimistic.
    parameters : list of str
        The columns of ``candidates`` that are parameters.
    chosen : list of dict
        The setting that each outer fold chose.
    """

    best_estimator: Any
    best_params: Setting
    metric: str
    nested: Evaluation
    candidates: pd.DataFrame
    parameters: list[str]
    chosen: list[Setting]

    def __repr__(self) -> str:
        return f"<Tuning: {self.best_params}, nested {self.metric} {self.nested[self.metric]:.4f}>"

    def curve(self, parameter: str) -> pd.DataFrame:
        """For each value of a parameter, in order, the best of the candidates that have it."""
        if parameter not in self.parameters:
            raise ValueError(f"parameter must be one of {self.parameters}; got {parameter!r}")
        scored = self.candidates.dropna(subset=["score", parameter])
        best = scored.loc[scored.groupby(parameter, sort=False)["score"].idxmax()]
        is_sortable = all(isinstance(value, int | float | tuple) for value in best[parameter])
        return best.sort_values(parameter) if is_sortable else best

    def table(self) -> pd.DataFrame:
        """`candidates`, best first, with their parameters spelt as on the command line."""
        spelt = {
            name: self.candidates[name].map(spell, na_action="ignore") for name in self.parameters
        }
        return self.candidates.assign(**spelt).sort_values("score", ascending=False, kind="stable")


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    grid: Grid | Sequence[Grid] | None = None,
    *,
    metric: str | None = None,
    candidates: int | None = None,
    groups: Any = None,
    split_identical: bool = False,
    folds: int = 5,
    inner_folds: int = 3,
    repeats: int = 1,
    seed: int = 0,
) -> Tuning:
    """Search an estimator's parameters, and estimate the tuned model by nested cross-validation.

    This fits ``(folds * repeats + 1) * (inner_folds * settings + 1)`` models.

    Parameters
    ----------
    estimator, X, y, groups, split_identical, folds, repeats, seed
        As for `evaluate`. Groups hold in the inner folds too.
    grid : dict of lists, or a list of them, optional
        The values to try. A wrapped model's parameters need no prefix. Most models have a default.
    metric : str, optional
        What to maximise. The default is ``hierarchical_f`` with a hierarchy, or else ``accuracy``.
    candidates : int, optional
        Try only this many settings, drawn at random. Values may then be SciPy distributions.
    inner_folds : int, default 3
        The folds on which settings are compared. Of equal scores, the first in the grid wins.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from motifier import TreeClassifier
    >>> tune(TreeClassifier(), *load_iris(return_X_y=True), {"max_depth": [1, 2]}).best_params
    {'max_depth': 2}
    """
    check_metric(metric)
    if isinstance(estimator, str):
        holds: Input = "sequences" if are_sequences(X) else "table"
        estimator = as_estimator(compose(estimator, holds=holds))
    sample = Sample.of(X, y, groups, split_identical)
    tree = sample.hierarchy(estimator)
    if metric == "hierarchical_f" and tree is None:
        raise ValueError("the metric hierarchical_f needs a hierarchy")
    metric = metric or ("accuracy" if tree is None else "hierarchical_f")
    settings = settings_of(default_grid(estimator, X) if grid is None else grid, candidates, seed)
    if not settings:
        raise ValueError("the grid has no settings")
    names = list(dict.fromkeys(name for setting in settings for name in setting))
    for setting in settings:
        configured(estimator, setting)  # An unknown name is refused before any work.

    search = _Search(estimator, sample.encoded_for(estimator), settings, metric, tree, inner_folds)
    everything = np.arange(len(sample))
    splits = [(everything, None), *sample.splits(folds, repeats, seed)]
    log.info("Trying %d settings on all records, then in %d folds", len(settings), len(splits) - 1)
    table, *outer = run_folds(_tune_fold, (search, seed), splits, estimator)
    for setting, error in zip(settings, table["error"], strict=True):
        if pd.notna(error):
            log.warning("Warning: %s failed: %s", describe(setting), error)

    best = search.best(table)
    winner = configured(estimator, best)
    # Our own estimators read the labels as they were given, with their classes' names.
    final = fitted(winner, X, y) if isinstance(winner, Trainer) else sample.fit(winner, everything)
    nested = summarise([outcome for _, outcome in outer], sample, tree, repeats)
    table = pd.concat([pd.DataFrame(settings, dtype=object), table], axis=1)
    return Tuning(final, best, metric, nested, table, names, [setting for setting, _ in outer])


@dataclass(frozen=True)
class _Search:
    """What the searches of all outer folds share."""

    estimator: Any
    sample: Sample
    settings: list[Setting]
    metric: str
    tree: Hierarchy | None
    folds: int

    def run(self, rows: Rows, seed: int) -> pd.DataFrame:
        """Score every setting by cross-validation within some rows."""
        splits = self.sample.splits(self.folds, 1, seed, rows)
        with reusing():
            table = pd.DataFrame([self._score(setting, splits) for setting in self.settings])
        if table["error"].notna().all():
            raise ValueError(f"every setting failed, the first with: {table['error'][0]}")
        return table

    def _score(self, setting: Setting, splits: list[tuple[Rows, Rows]]) -> dict[str, Any]:
        """A row of `run`. A setting that the data rules out scores NaN, and gives the reason."""
        estimator, sample = configured(self.estimator, setting), self.sample
        scores, seconds, error = [], [], None
        for training, held_out in splits:
            start = perf_counter()
            try:
                model = sample.fit(estimator, training)
            except ValueError as refusal:
                scores, seconds, error = [np.nan], [perf_counter() - start], str(refusal)
                break
            seconds.append(perf_counter() - start)
            predicted = model.predict(take_rows(sample.X, held_out))
            scores.append(forced_scores(sample.labels[held_out], predicted, self.tree)[self.metric])
        return {
            "score": np.mean(scores),
            "score_sd": np.std(scores),
            "fit_seconds": np.mean(seconds),
            "error": error,
        }

    def best(self, table: pd.DataFrame) -> Setting:
        return self.settings[int(table["score"].argmax())]


def _tune_fold(shared: tuple[_Search, int], split: tuple[Rows, Rows | None]) -> Any:
    """The setting that a fold's training rows choose, and its calls of the held-out rows.

    Without held-out rows, it is the table of the search instead.
    """
    (search, seed), (training, held_out), start = shared, split, perf_counter()
    if held_out is None:
        return search.run(training, seed)
    best = search.best(search.run(training, seed)) if search.settings[1:] else search.settings[0]
    estimator = configured(search.estimator, best)
    model = search.sample.fit(estimator, training)
    return best, Outcome.of(estimator, model, search.sample, held_out, perf_counter() - start)
