"""What the fitted models of sequences share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences, clean
from motifier.cluster import spread
from motifier.explanation import Evidence, Explanation
from motifier.model import Model, Ranking
from motifier.registry import Input
from motifier.sequence.batch import OTHER_ALPHABET, as_texts, pack_queries
from motifier.sequence.shards import in_order


@dataclass(eq=False, repr=False, kw_only=True)
class SequenceModel(Model):
    """A classifier of sequences in one alphabet. Subclasses see only packed batches."""

    alphabet: str

    @property
    def takes(self) -> Input:
        return "sequences"

    @abstractmethod
    def _rank(self, batch: Sequences, top: int) -> Ranking:
        """`rank`, for a ``top`` of at most the number of classes."""

    @abstractmethod
    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        """The evidence behind the ranking of a batch of one, and a note on how to read it."""

    def rank(self, X: Any, top: int = 1) -> Ranking:
        batch = pack_queries(X, self.alphabet)
        rank = partial(type(self)._rank, top=min(top, len(self.classes)))
        ranking = Ranking.concatenate(list(spread(rank, self, in_order(batch))))
        ranking.note[batch.foreign] = f"looks like a {OTHER_ALPHABET[self.alphabet]} sequence"
        ranking.note[batch.lengths == 0] = "empty sequence"
        return ranking

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        ranking = self.rank(X, len(self.classes))
        probabilities = np.empty(ranking.probability.shape)
        np.put_along_axis(probabilities, ranking.classes, ranking.probability, axis=1)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def explain(self, record: Any, top: int = 10) -> Explanation:
        [text] = as_texts([record])
        batch = pack_queries([text], self.alphabet)
        [sequence] = clean([text.encode()])
        ranking = self.rank(batch)
        if ranking.note[0]:
            return Explanation(None, 0.0, [], sequence, ranking.note[0])
        evidence, note = self._evidence(batch, ranking, top)
        confidence = float(ranking.probability[0, 0] * ranking.membership[0])
        label = self.classes.item(ranking.classes[0, 0])
        return Explanation(label, confidence, evidence, sequence, note)
