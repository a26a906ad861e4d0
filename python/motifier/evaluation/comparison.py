"""Several models over several data sets, on the same folds."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from motifier.data.records import Records
from motifier.evaluation.sample import Sample
from motifier.evaluation.settings import check_metric
from motifier.evaluation.significance import RankTest
from motifier.evaluation.validation import cross_validate
from motifier.io.datasets import Dataset
from motifier.io.sequences.containers import are_sequences
from motifier.models.pipeline import compose

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    scores : DataFrame
        A row per data set and a column per model. NaN marks a failure.
    ranks : DataFrame
        The ranks, from 1, of the models that have any score, on the sets where all of those have.
    test : RankTest or None
        ``None`` unless two models are ranked on two sets.
    alpha : float
    runs : DataFrame or None
        A row for each data set and model: its ``metric`` and ``score``, the other flat figures,
        the mean times of a fold and, if it failed, the ``error``.
    """

    scores: pd.DataFrame
    ranks: pd.DataFrame
    test: RankTest | None
    alpha: float
    runs: pd.DataFrame | None

    @classmethod
    def of(
        cls,
        scores: pd.DataFrame,
        alpha: float = 0.05,
        lower_is_better: bool = False,
        runs: pd.DataFrame | None = None,
    ) -> Comparison:
        """Rank and test a table of scores, with a row per data set and a column per model."""
        complete = scores.astype(float).dropna(axis=1, how="all").dropna()
        # Means of the same calls may differ in their last bits, and must still tie.
        rounded = complete.map(lambda score: float(f"{score:.12g}"))
        ranks = rounded.rank(axis=1, ascending=lower_is_better)
        test = RankTest.of(ranks, alpha) if min(ranks.shape) > 1 else None
        return cls(scores, ranks, test, alpha, runs)

    def __repr__(self) -> str:
        return "<Comparison of {1} models on {0} data sets>".format(*self.scores.shape)

    @property
    def mean_ranks(self) -> pd.Series[float]:
        """Each ranked model's mean rank, best first."""
        return self.ranks.mean().dropna().sort_values(kind="stable").rename_axis("model")

    @property
    def notes(self) -> list[str]:
        """What the ranks leave out, and why there is no test if there is none."""
        left_out = {
            "Not ranked, having no score": self.scores.columns.difference(self.ranks.columns),
            "Left out of the ranks, for a missing score": self.scores.index.difference(
                self.ranks.index
            ),
        }
        notes = [f"{why}: {', '.join(map(str, who))}" for why, who in left_out.items() if len(who)]
        return notes + ["A test needs two models with scores on two data sets"] * (not self.test)


def compare(
    models: Sequence[str] | Mapping[str, Any] | None = None,
    datasets: Mapping[str, Any] | None = None,
    *,
    scores: pd.DataFrame | None = None,
    lower_is_better: bool = False,
    metric: str | None = None,
    groups: Mapping[str, Any] | None = None,
    split_identical: bool = False,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    alpha: float = 0.05,
) -> Comparison:
    """Cross-validate models on the same folds of each data set, and test their ranks.

    A model that fails on a set is reported, and the rest go on.

    Parameters
    ----------
    models : list of model names, or dict
        A dict's values are model names, estimators, or functions from a `Dataset` to an estimator.
    datasets : dict
        Its values are ``(X, y)``, or what `read_sequences` or `read_table` returns.
    scores : DataFrame, optional
        Test these instead: a row per data set and a column per model.
    lower_is_better : bool, default False
        Whether ``scores`` are errors or times.
    metric : str, optional
        The default is ``hierarchical_f`` on a set where every model has it, or else ``accuracy``.
    groups : dict, optional
        For any of the data sets, its groups.
    split_identical, folds, repeats, seed
        As for `evaluate`.
    alpha : float, default 0.05
        The chance of any false difference.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> sets = {"iris": load_iris(return_X_y=True), "wine": load_wine(return_X_y=True)}
    >>> compare(["c45", "naive-bayes"], sets).scores.shape
    (2, 2)
    """
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1; got {alpha}")
    if scores is not None and not models and not datasets:
        return Comparison.of(scores, alpha, lower_is_better)
    if scores is not None or lower_is_better or not models or not datasets:
        raise ValueError("give either models and data sets, or a table of scores")
    check_metric(metric)
    named = models if isinstance(models, Mapping) else {name: name for name in models}
    if unknown := set(groups or ()) - set(datasets):
        raise ValueError(f"there are groups for {min(unknown)!r}, which is not a data set")

    prepared = []
    for name, data in zip(datasets, map(_as_dataset, datasets.values()), strict=True):
        try:
            sample = Sample.of(data.X, data.y, (groups or {}).get(name), split_identical)
            prepared.append((name, data, sample, sample.splits(folds, repeats, seed)))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    rows = []
    for name, data, sample, splits in prepared:
        results: dict[str, dict[str, Any]] = {}
        for label, model in named.items():
            log.info("Testing %s on %s", label, name)
            try:
                found = cross_validate(_estimator(model, data), sample, splits, repeats)
                if metric is not None and metric not in found:
                    raise ValueError(f"the metric {metric} needs a hierarchy")
                times = {"fit_seconds": found.fit_seconds, "predict_seconds": found.predict_seconds}
                results[label] = found | times
            except Exception as error:  # Whatever one model raises, the others go on.
                results[label] = {"error": str(error) or type(error).__name__}
                log.warning("Warning: %s failed on %s: %s", label, name, results[label]["error"])
        rows += _rows(name, results, metric)
    runs = pd.DataFrame(rows)
    if runs["score"].isna().all():
        raise ValueError(f"every model failed, the first with: {runs['error'][0]}")
    table = runs["score"].to_numpy(float).reshape(len(datasets), len(named))
    return Comparison.of(pd.DataFrame(table, list(datasets), list(named)), alpha, runs=runs)


def _as_dataset(data: Any) -> Dataset:
    if isinstance(data, Records):
        return Dataset("sequences", data.sequences, data.labels)
    X, y = data if isinstance(data, tuple | list) else (data.X, data.y)
    hierarchy = getattr(data, "hierarchy", None)
    return Dataset("sequences" if are_sequences(X) else "table", X, y, hierarchy)


def _estimator(model: Any, data: Dataset) -> Any:
    if isinstance(model, str):
        return compose(model, holds=data.holds, hierarchy=data.hierarchy)
    return model(data) if callable(model) else model


def _rows(name: str, results: Mapping[str, Any], metric: str | None) -> list[dict[str, Any]]:
    """The rows of `Comparison.runs` for one data set."""
    in_tree = ["hierarchical_f" in found for found in results.values() if "error" not in found]
    metric = metric or ("hierarchical_f" if in_tree and all(in_tree) else "accuracy")
    figures = "balanced_accuracy", "macro_f1", "mcc", "fit_seconds", "predict_seconds"
    return [
        {"dataset": name, "model": label, "metric": metric, "score": found.get(metric, np.nan)}
        | {figure: found.get(figure, np.nan) for figure in figures}
        | {"error": found.get("error")}
        for label, found in results.items()
    ]
