"""Trains CBA."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.checks import whole_number
from motifier.table.cba_model import CBAModel
from motifier.table.counts import Counts
from motifier.table.trainer import TableTrainer, TrainingSet

_CLASS_SUPPORT = 0.01
_MAX_CONDITIONS = 100


@dataclass(eq=False)
class CBATrainer(TableTrainer[CBAModel]):
    """The parameters of `CBAClassifier`."""

    public_name = "CBAClassifier"

    min_support: float | None = None
    min_rule_confidence: float = 0.5
    max_conditions: int | None = None
    bins: int | None = None
    n_jobs: int | None = None

    def _train(self, training: TrainingSet) -> CBAModel:
        if self.max_conditions is not None:
            whole_number("max_conditions", self.max_conditions, most=_MAX_CONDITIONS)
        counts = Counts.discrete(training, self.bins)
        min_rows = self._min_rows(counts.totals)
        conditions, lengths, matches, limit = core.train_cba(
            training, counts, min_rows, self.min_rule_confidence, self.max_conditions
        )
        default_class = training.classes.item(matches[-1].argmax())
        return CBAModel(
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
