"""Reads either strand of nucleotides with a model whose patterns are those of one."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.model import Columns, Ranking, blank_unless
from motifier.base.runtime import announce
from motifier.models.sequence import Reason, SequenceModel

# So many sequences show whether they are anchored, and whether their words tell the strand.
_SAMPLE = 2000
# Sequences are windows if this share of them has one length.
_WINDOWS = 0.9
# A base is anchored if it is commoner in one place than elsewhere by so many standard deviations.
# Chance gives fewer in any window that could be trained on.
_ANCHORED = 6
# Each window that is turned wrongly may get a wrong call. Up to this share, that is a fair price
# for reading either strand.
_MISTURNED = 0.05


def strand_weights(batch: Sequences, both_strands: bool | None) -> NDArray[np.uint8] | None:
    """The `StrandedModel.strand_weights` of a model of these training sequences."""
    if batch.alphabet != "dna":
        return None
    if both_strands is None and _are_anchored(batch) and _misturned_share(batch) > _MISTURNED:
        announce(
            "the given strand only, since the words of these anchored windows do not tell it "
            "(--both-strands overrides this)"
        )
        return None
    return batch.word_weights() if both_strands is None or both_strands else None


def _are_anchored(batch: Sequences) -> bool:
    """Whether the sequences are windows of one length, in which some place prefers a base."""
    lengths, counts = np.unique(batch.lengths, return_counts=True)
    if counts.max() < _WINDOWS * len(batch) or not (length := int(lengths[counts.argmax()])):
        return False
    rows = np.flatnonzero(batch.lengths == length)[:: len(batch) // _SAMPLE + 1]
    text = "".join(batch.take(rows.astype(np.uint32)).texts())
    windows = np.frombuffer(text.encode(), np.uint8).reshape(-1, length)
    shares = np.array([(windows == base).mean(axis=0) for base in b"ACGT"])
    usual = shares.mean(axis=1, keepdims=True)
    return bool((shares - usual > _ANCHORED * np.sqrt(usual * (1 - usual) / len(windows))).any())


def _misturned_share(batch: Sequences) -> float:
    """The share of some held-out sequences that the others' words would turn."""
    rows = np.random.RandomState(0).permutation(len(batch)).astype(np.uint32)
    held, others = map(batch.take, np.split(rows, [min(_SAMPLE, len(batch) // 4 + 1)]))
    return float(held.oriented(others.word_weights().ravel())[1].mean())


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
