"""Chooses patterns as features, and trains a model of tables on them."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.checks import whole_number
from motifier.sequence.batch import Alphabet
from motifier.sequence.feature_model import FeatureModel
from motifier.sequence.patterns import PatternSet
from motifier.sequence.reuse import once
from motifier.sequence.search import Codes, Search
from motifier.sequence.trainer import SequenceTrainer
from motifier.table.model import TableModel
from motifier.table.schema import Schema
from motifier.trainer import fitted, model_of
from motifier.voting import places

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
    alphabet: Alphabet | None = None
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> FeatureModel:
        length = _MAX_LENGTH[batch.alphabet] if self.max_length is None else self.max_length
        search = Search(self.gap, length, self.min_support, self.min_density)
        limit = whole_number("n_patterns", self.n_patterns)
        patterns = once(
            lambda: choose_patterns(search, batch, codes, limit), (search, limit), batch, codes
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
            training=model.training | {"patterns": len(patterns)},
        )


def choose_patterns(
    search: Search, batch: Sequences, codes: Codes, limit: int | None
) -> PatternSet:
    """The patterns that are frequent in any class, in alphabetical order.

    Under a ``limit``, classes take turns to pick their best, by confidence times contrast.
    """
    if limit is None:
        patterns = search.frequent(batch, codes)[0]
        order = np.arange(len(patterns))
    else:
        patterns, mined = search.mine(batch, codes)
        order = np.argsort(-mined["confidence"] * mined["contrast"], kind="stable")
        order = order[np.argsort(places(mined["classes"][order]), kind="stable")]
    if not len(patterns):
        raise ValueError("no pattern is frequent: lower min_support or min_density")
    turns = np.unique(patterns.matcher.words[order], return_index=True)[1]
    return patterns.take(order[turns[turns <= np.sort(turns)[:limit][-1]]])
