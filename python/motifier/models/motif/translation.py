"""The domains of nucleotides under protein profiles: the search of their ORFs, told in bases."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from sys import maxsize

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.model import Columns
from motifier.models.motif.options import Criteria, ScanOptions
from motifier.models.motif.orfs import FRAMES, Orfs, rows_of
from motifier.models.motif.profiles import Profiles

CHANCE_CALLS = 1e-4
"""The share of random reads that may get a hit by default. More would find more remote genes."""

# Chance seldom gives an ORF more coding bits. Each further bit halves the odds that it is no gene.
_CHANCE_CODING_BITS = 10.0

# From stop to stop an ORF is longer than its protein, which costs a hit up to about this much. By
# default, a cut-off allows for it.
_OVERHANG_BITS = 0.5

# Where every hit is asked for, an ORF of this length is searched even within a gene. Most are
# shorter, and hardly any of those is a gene printed over another.
_OVERPRINTED_CODONS = 40

Found = tuple[Columns, Sequences]
"""A table of domains, and the residues of each."""


@dataclass(frozen=True)
class TranslatedSearch:
    """A model's search of proteins, applied to nucleotides.

    Curated cut-offs were set for whole domains in proteins. By default, a domain that the end of a
    read cuts short needs only its share of them, and every hit must be beyond chance in six frames.

    Attributes
    ----------
    criteria : Criteria
        Those of a protein.
    """

    profiles: Profiles
    find: Callable[[Sequences, Criteria], Found]
    criteria: Criteria
    options: ScanOptions

    @property
    def _is_default(self) -> bool:
        return not (self.options.cutoff or self.options.evalue)

    @property
    def _cutoffs(self) -> NDArray[np.float32]:
        """For each profile, what an ORF needs and what a whole domain does."""
        return self.criteria.cutoffs.reshape(-1, 2) - np.float32(_OVERHANG_BITS * self._is_default)

    def _with(self, cutoffs: NDArray[np.float32]) -> Criteria:
        return replace(self.criteria, least_bits=cutoffs[:, 0].copy(), cutoffs=cutoffs.ravel())

    @property
    def for_fragments(self) -> Criteria:
        """The least that any share of the default criteria can come to."""
        least = self.profiles.bits_at(CHANCE_CALLS / FRAMES / len(self.profiles))
        return self._with(np.minimum(self._cutoffs, least[:, None]))

    def in_parts(self, batch: Sequences) -> Iterator[Found]:
        """The domains, shadows included, in at least one part and in no order."""
        codons = _OVERPRINTED_CODONS if self.options.keep_overlaps else maxsize
        for orfs in Orfs.in_windows(batch, 0 if self.options.exhaustive else codons):
            is_cut = (orfs["is_cut_before"] | orfs["is_cut_after"]) & self._is_default
            yield self._search(orfs.take(np.flatnonzero(~is_cut)), self._with(self._cutoffs))
            if is_cut.any():
                yield self._search(orfs.take(np.flatnonzero(is_cut)), self.for_fragments)

    def _search(self, orfs: Orfs, criteria: Criteria) -> Found:
        found, pieces = self.find(orfs.proteins, criteria)
        del found["runs"], found["run_offsets"]
        orfs, evalue = orfs.take(found["sequence"]), found["evalue"]
        noncoding = np.exp2(np.minimum(_CHANCE_CODING_BITS - orfs["coding"], 0), dtype=float)
        kept = np.arange(len(evalue))
        if self._is_default:
            pvalues = self.profiles.pvalues(found["profile"], found["sequence_bits"])
            is_beyond_chance = FRAMES * len(self.profiles) * pvalues * noncoding <= CHANCE_CALLS
            kept = kept[is_beyond_chance & self._reaches_its_share(found, orfs)]
        envelope = orfs.bases(found["envelope_start"], found["envelope_end"])
        found |= orfs.matches(found["start"], found["end"]) | {
            "envelope_start": envelope[0],
            "envelope_end": envelope[1],
            "evalue": evalue * orfs["searches"],
            # A weak hit in an evident gene is no less sure for being on a long chromosome.
            "chance_hits": evalue * np.maximum(orfs["searches"] * noncoding, FRAMES),
        }
        return rows_of(found, kept), pieces.take(kept.astype(np.uint32))

    def _reaches_its_share(self, found: Columns, orfs: Orfs) -> NDArray[np.bool_]:
        """Which domains reach their cut-offs, less the share of the columns beyond a cut end."""
        columns = self.profiles.columns[found["profile"]].astype(np.int64)
        before = found["profile_start"].astype(np.int64) - found["start"]
        after = columns - found["profile_end"] - (orfs.proteins.lengths - found["end"])
        unseen = before.clip(0) * orfs["is_cut_before"] + after.clip(0) * orfs["is_cut_after"]
        needed = self._cutoffs[found["profile"]].T * (1 - unseen / columns)
        return np.asarray((found["sequence_bits"] >= needed[0]) & (found["bits"] >= needed[1]))
