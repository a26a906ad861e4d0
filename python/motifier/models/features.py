"""A model of tables that reads sequences through the patterns chosen as its features."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.checks import whole_number
from motifier.base.explanation import Evidence
from motifier.base.labels import Codes
from motifier.base.model import Columns, Ranking
from motifier.base.trainer import fitted, model_of
from motifier.base.voting import places
from motifier.data.batch import Alphabet
from motifier.data.schema import Schema
from motifier.data.table import Encoded
from motifier.mining.miner import Miner
from motifier.mining.patterns import PatternSet
from motifier.mining.reuse import once
from motifier.models.sequence import Reason, SequenceTrainer
from motifier.models.strands import StrandedModel, strand_weights
from motifier.models.table import TableModel


@dataclass(eq=False, repr=False, kw_only=True)
class FeatureModel(StrandedModel):
    """Turns each sequence into a row with a column per pattern, and asks a table model.

    Attributes
    ----------
    patterns : PatternSet
    features : {"presence", "count", "density"}
        What a cell holds.
    min_density : float
        Below this density, a cell is 0.
    model : TableModel
        Its columns are named after the patterns.
    """

    patterns: PatternSet
    features: str
    min_density: float
    model: TableModel

    def __post_init__(self) -> None:
        if self.classes.shape != self.model.classes.shape:
            raise ValueError("the classes must be those of the table model")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.patterns.names)}

    def _table(self, batch: Sequences) -> Encoded:
        matrix = self.patterns.features(batch, self.features, self.min_density)
        return self.model.schema.encode(matrix)

    def _rank_strand(self, batch: Sequences, top: int) -> Ranking:
        table = self._table(batch)
        ranking = self.model.rank(table, top)
        ranking.note[np.diff(table.matrix.indptr) == 0] = "holds none of the patterns"
        return ranking

    def predict_proba(self, X: Any, **reading: Any) -> NDArray[np.floating]:
        batch, *_ = self._oriented(self.pack(X, **reading)[1])
        return self.model.predict_proba(self._table(batch))

    def _strand_evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        explanation = self.model.explain(self._table(batch), top)
        columns = self._columns

        def placed(evidence: Evidence) -> Evidence:
            """With the first instance of the pattern that a condition is about."""
            named = [columns[word] for word in evidence.pattern.split() if word in columns]
            found = self.patterns.instances(named[0], batch, 0, 1) if named else []
            return replace(evidence, positions=found[0]) if found else evidence

        return list(map(placed, explanation.evidence)), explanation.note

    def contents(self, top: int | None = None) -> Columns:
        return self.model.contents(top)


_MAX_LENGTH = {"protein": 4, "dna": 8}


@dataclass(eq=False)
class FeatureTrainer(SequenceTrainer[FeatureModel]):
    """The parameters of `FeatureClassifier`."""

    public_name = "FeatureClassifier"

    estimator: Any
    _: KW_ONLY
    gap: tuple[int, int] = (0, 0)
    max_length: int | None = None
    min_support: float = 0.05
    min_density: float = 0.0
    features: Literal["presence", "count", "density"] = "presence"
    n_patterns: int = 10000
    both_strands: bool | None = None
    alphabet: Alphabet | None = None
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> FeatureModel:
        length = _MAX_LENGTH[batch.alphabet] if self.max_length is None else self.max_length
        miner = Miner(self.gap, length, self.min_support, self.min_density)
        limit = whole_number("n_patterns", self.n_patterns)
        patterns = once(
            lambda: choose_patterns(miner, batch, codes, limit), (miner, limit), batch, codes
        )
        schema = Schema(width=len(patterns), names=patterns.names.tolist())
        table = schema.encode(patterns.features(batch, self.features, self.min_density))
        model = model_of(fitted(self.estimator, table, classes[codes]))
        if not isinstance(model, TableModel):
            raise ValueError("estimator must be one of motifier's classifiers of tables")
        return FeatureModel(
            classes=model.classes,
            alphabet=batch.alphabet,
            patterns=patterns,
            features=self.features,
            min_density=self.min_density,
            model=model,
            strand_weights=strand_weights(batch, self.both_strands),
            training=model.training | {"patterns": len(patterns)},
        )


def choose_patterns(miner: Miner, batch: Sequences, codes: Codes, limit: int | None) -> PatternSet:
    """The patterns that are frequent in any class, in alphabetical order.

    Under a ``limit``, classes take turns to pick their best, by confidence times contrast.
    """
    if limit is None:
        patterns = miner.frequent(batch, codes)[0]
        order = np.arange(len(patterns))
    else:
        patterns, mined = miner.mine(batch, codes)
        order = np.argsort(-mined["confidence"] * mined["contrast"], kind="stable")
        order = order[np.argsort(places(mined["classes"][order]), kind="stable")]
    if not len(patterns):
        raise ValueError("no pattern is frequent: lower min_support or min_density")
    turns = np.unique(patterns.matcher.words[order], return_index=True)[1]
    return patterns.take(order[turns[turns <= np.sort(turns)[:limit][-1]]])
