"""CBA: classification by class association rules (Liu, Hsu and Ma, 1998)."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.checks import whole_number
from motifier.runtime import threads
from motifier.table.base import TableEstimator
from motifier.table.cba_model import CBAModel
from motifier.table.counts import Counts

_CLASS_SUPPORT = 0.01
_MAX_CONDITIONS = 100


class CBAClassifier(TableEstimator[CBAModel]):
    """A list of if-then rules on a table, of which the first that matches decides.

    Rules are ordered by confidence, support and fewer conditions, and pruned by coverage. Rows that
    match none get a default class.

    Parameters
    ----------
    min_support : float, optional
        The share of all rows that a rule must be right about. The default is 1% of the rows of the
        rule's own class, and at least two, so that small classes get rules too.
    min_rule_confidence : float, default 0.5
        The share of the rows that a rule matches that must be in its class.
    max_conditions : int, optional
        The most conditions in a rule. The default is 4, or fewer if the table has so many frequent
        values that the search would take more than seconds.
    bins : int, optional
        Cut each numeric column into this many bins of equal frequency. By default it is cut where
        that separates the classes.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows = [["sunny", "calm"], ["sunny", "windy"], ["rainy", "calm"], ["rainy", "windy"]]
    >>> model = CBAClassifier().fit(rows * 2, ["out", "out", "out", "in"] * 2)
    >>> model.inspect()[["rule", "label"]].values.tolist()
    [['x0 = sunny', 'out'], ['x1 = calm', 'out'], ['otherwise', 'in']]
    """

    def __init__(
        self,
        min_support: float | None = None,
        min_rule_confidence: float = 0.5,
        max_conditions: int | None = None,
        bins: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_support = min_support
        self.min_rule_confidence = min_rule_confidence
        self.max_conditions = max_conditions
        self.bins = bins
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules from a data frame, an array or a sparse matrix."""
        limit = self.max_conditions
        if limit is not None and whole_number("max_conditions", limit) > _MAX_CONDITIONS:
            raise ValueError(f"max_conditions must be at most {_MAX_CONDITIONS}; got {limit}")
        training = self._training_set(X, y)
        with threads(self.n_jobs):
            counts = Counts.discrete(training, self.bins)
            conditions, lengths, matches, limit = core.train_cba(
                training, counts, self._min_rows(counts.totals), self.min_rule_confidence, limit
            )
        default_class = training.classes.item(matches[-1].argmax())
        model = CBAModel(
            classes=training.classes,
            schema=training.schema,
            conditions=conditions,
            lengths=lengths,
            matches=matches,
            training={
                "max_conditions": limit,
                "rules": len(lengths) - 1,
                "default_class": default_class,
            },
            **counts.saved,
        )
        self._keep(model, len(training.codes))
        return self

    def _min_rows(self, sizes: NDArray[np.float64]) -> NDArray[np.uint32]:
        """For each class, the fewest of its rows that one of its rules must match."""
        if self.min_support is None:
            rows = np.maximum(_CLASS_SUPPORT * sizes, 2)
        elif 0 <= self.min_support <= 1:
            rows = np.full(len(sizes), max(self.min_support * sizes.sum(), 1))
        else:
            raise ValueError(f"min_support must be from 0 to 1; got {self.min_support}")
        # In floating point, 7% of 100 is a little over 7.
        return np.asarray(np.ceil(rows.round(6)), np.uint32)
