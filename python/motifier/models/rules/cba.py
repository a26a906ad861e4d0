"""CBA: a decision list of class association rules."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import cba as core
from motifier.base.checks import whole_number
from motifier.base.explanation import Evidence, Explanation
from motifier.base.model import Columns, Ranking
from motifier.base.voting import first_per_class
from motifier.models.counts import CountedModel, Counts, forms
from motifier.models.table import TableTrainer, TrainingSet


@dataclass(eq=False, repr=False, kw_only=True)
class CBAModel(CountedModel):
    """Rules in order, of which the first that matches decides. The last has no conditions.

    A class's probability is its share of the training rows that the deciding rule matches. A
    missing cell meets no condition.

    Attributes
    ----------
    conditions : ndarray of uint32, shape (n_conditions, 2)
        The column and the slot of each, rule after rule.
    lengths : ndarray of uint32, shape (n_rules,)
    matches : ndarray of uint32, shape (n_rules, n_classes)
        The training rows that a rule matches or, for the last, that no other does.
    """

    conditions: NDArray[np.uint32]
    lengths: NDArray[np.uint32]
    matches: NDArray[np.uint32]

    def __post_init__(self) -> None:
        if not (
            forms(self.conditions, self.lengths, self.matches) == "uint32 2, uint32 1, uint32 2"
            and self.matches.shape == (len(self.lengths), *self.classes.shape)
            and self.conditions.shape == (self.lengths.sum(), 2)
            and (self.conditions[:, 1] < np.diff(self.counts.starts)[self.conditions[:, 0]]).all()
        ):
            raise ValueError("the model's rules are malformed")

    @cached_property
    def _shares(self) -> NDArray[np.float64]:
        return np.asarray(self.matches / self.matches.sum(axis=1, keepdims=True))

    @cached_property
    def _texts(self) -> list[list[str]]:
        texts = (self.counts.condition(self.schema, *pair) for pair in self.conditions.tolist())
        return [[next(texts) for _ in range(length)] for length in self.lengths]

    def _deciding(self, X: Any) -> NDArray[np.uint32]:
        return core.first_matches(self.schema.encode(X), self.counts, self.conditions, self.lengths)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return self._shares[self._deciding(X)]

    def rank(self, X: Any, top: int = 1) -> Ranking:
        rules, of_rules = self._deciding(X), Ranking.of(self._shares, top)
        shares = of_rules.probability[rules]
        ones, notes = np.ones(len(rules)), np.full(len(rules), None)
        return Ranking(of_rules.classes[rules], shares, ones, shares[:, 0], notes)

    def explain(self, record: Any, top: int = 10) -> Explanation:
        """The conditions of the first rule that a row matches, each with the rule's confidence."""
        [rule] = self._deciding(self.schema.encode_record(record))
        best, matches = self.matches[rule].argmax(), self.matches[rule]
        label, confidence = self.classes.item(best), float(self._shares[rule, best])
        evidence = [Evidence(text, label, confidence) for text in self._texts[rule][:top]]
        note = f"Rule {rule + 1} is right in {matches[best]} of its {matches.sum()} training rows."
        if not self.lengths[rule]:
            note = "No rule matches: this is the default class."
        return Explanation(label, confidence, evidence, note=note)

    def contents(self, top: int | None = None) -> Columns:
        classes = self.matches.argmax(axis=1)
        rules = first_per_class(classes, top)
        texts = [" and ".join(self._texts[rule]) or "otherwise" for rule in rules]
        return {
            "rank": rules + 1,
            "label": self.classes[classes[rules]],
            "rule": np.array(texts, dtype=object),
            "support": self.matches[rules].max(axis=1) / self.totals.sum(),
            "confidence": self._shares[rules].max(axis=1),
        }


# By default a rule must match this share of its class. Less finds rarer rules, and mines longer.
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
        conditions, lengths, matches, limit = core.train(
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
