"""Reads either strand of nucleotides with a model whose patterns are those of one."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.model import Columns, Ranking, blank_unless
from motifier.models.sequence import Reason, SequenceModel


def strand_weights(batch: Sequences, both_strands: bool) -> NDArray[np.uint8] | None:
    """The `StrandedModel.strand_weights` of a model of these training sequences."""
    return batch.word_weights() if both_strands and batch.alphabet == "dna" else None


@dataclass(eq=False, repr=False, kw_only=True)
class StrandedModel(SequenceModel):
    """Turns each read to the strand of the training sequences, which is all that subclasses see.

    Attributes
    ----------
    strand_weights : ndarray or None
        How common each word was in training; see the Rust core's ``strands`` module. Without
        them, sequences are read as they are given.
    """

    strand_weights: NDArray[np.uint8] | None = None

    @abstractmethod
    def _rank_strand(self, batch: Sequences, top: int) -> Ranking:
        """The ranking of sequences as they stand."""

    @abstractmethod
    def _strand_evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        """The reason for the ranking of one sequence as it stands."""

    def _oriented(self, batch: Sequences) -> tuple[Sequences, NDArray[np.bool_], Columns]:
        """The sequences on the right strand, which were turned, and any column that says so."""
        if self.strand_weights is None:
            return batch, np.zeros(len(batch), bool), {}
        batch, is_reverse, is_known = batch.oriented(self.strand_weights.ravel())
        return batch, is_reverse, {"strand": blank_unless(is_known, np.where(is_reverse, "-", "+"))}

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        batch, _, columns = self._oriented(batch)
        ranking = self._rank_strand(batch, top)
        ranking.extra |= columns
        return ranking

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        batch, [is_reverse], _ = self._oriented(batch)
        evidence, note = self._strand_evidence(batch, ranking, top)
        if not is_reverse or not evidence:
            return evidence, note
        end = int(batch.lengths[0]) + 1
        mirrored = [
            replace(piece, positions=tuple(end - place for place in reversed(piece.positions)))
            for piece in evidence
        ]
        return mirrored, "; ".join(filter(None, ["on the reverse strand", note]))
