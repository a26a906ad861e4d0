"""A library of HMMER's profiles, as a model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.model import Columns, Ranking, concatenate
from motifier.base.voting import places, rank_votes
from motifier.models.motif.explain import Alignments
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.options import Criteria, ScanOptions
from motifier.models.motif.orfs import leading_orfs, locate, on_bases, rows_of, unshadowed
from motifier.models.motif.profiles import Profiles
from motifier.models.motif.search import CUTOFFS, MIN_INDEXED_COLUMNS, Heading, ProfileModel
from motifier.models.sequence import Reason, SequenceModel

# Building an index takes as long as trying every diagonal for about this many residues.
_INDEXED_RESIDUES = 100_000


@dataclass(eq=False, repr=False, kw_only=True)
class LibraryModel(ProfileModel):
    """Imported profiles. Their own cut-offs decide what is a hit.

    Attributes
    ----------
    names, accessions, descriptions : list of str
        Those of each profile, as its file has them, or blank.
    cutoffs : ndarray, shape (n_profiles, 3, 2)
        GA, TC and NC, each for a sequence and for a domain, or NaN.
    clans : list of str, optional
        Each profile's clan, or blank. Only the profiles of one clan are then rivals.
    """

    names: list[str]
    accessions: list[str]
    descriptions: list[str]
    cutoffs: NDArray[np.float32]
    clans: list[str] | None = None

    default_evalue = 0.001

    def __post_init__(self) -> None:
        super().__post_init__()
        texts = self.names, self.accessions, self.descriptions, self.clans or self.names
        count = len(self.profiles)
        if {*map(len, texts)} != {count} or self.cutoffs.shape != (count, len(CUTOFFS), 2):
            raise ValueError("each profile needs one heading")

    def extended(self, classes: NDArray[Any], names: dict[Any, str], profiles: Profiles) -> Self:
        """The library whose ``profiles`` are its own and then trained ones, without cut-offs."""
        count = len(self.profiles)
        blanks = [""] * (len(profiles) - count)
        library = replace(
            self,
            classes=classes,
            class_names=names | self.class_names,
            training=self.training | {"profiles": len(profiles)},
            profiles=profiles,
            index=None,
            names=self.names + blanks,
            accessions=self.accessions + blanks,
            descriptions=self.descriptions + blanks,
            cutoffs=np.r_[self.cutoffs, np.full((len(blanks), 3, 2), np.nan, np.float32)],
            clans=self.clans and self.clans + blanks,
        )
        texts = library.names, library.accessions, library.descriptions
        headings = zip(*ProfileModel.headings(library)[count:], strict=True)
        for own, new in zip(texts, headings, strict=True):
            own[count:] = [text or "" for text in new]
        return library.indexed

    def headings(self) -> list[Heading]:
        texts = zip(self.names, self.accessions, self.descriptions, strict=True)
        return [(name, accession or None, about or None) for name, accession, about in texts]

    def curated(self, cutoff: str) -> NDArray[np.float32]:
        return self.cutoffs[:, CUTOFFS.index(cutoff)]

    def _rival_groups(self) -> NDArray[np.uint32]:
        return super()._rival_groups() if self.clans is None else self._clan_numbers

    @cached_property
    def _clan_numbers(self) -> NDArray[np.uint32]:
        """A family of no clan is a clan of its own."""
        numbers: dict[str | int, int] = {}
        keys = zip(self.clans or (), self.profiles.classes.tolist(), strict=True)
        return np.array([numbers.setdefault(c or own, len(numbers)) for c, own in keys], np.uint32)

    @cached_property
    def indexed(self) -> Self:
        """The same library with its index, unless it is too small to gain from one."""
        if self.index is not None or self.profiles.columns.sum() < MIN_INDEXED_COLUMNS:
            return self
        return replace(self, index=PatternIndex.of_library(self.profiles))

    def prepared(self, batch: Sequences) -> Self:
        return self.indexed if batch.lengths.sum() >= _INDEXED_RESIDUES else self

    def _judge(self, found: Columns, pieces: Sequences, options: ScanOptions) -> Columns:
        profiles = found["profile"]
        judged: Columns = {"classes": self.profiles.classes[profiles]}
        judged["confidence"] = np.ones(len(profiles))
        if self.clans is not None:
            judged["clan"] = np.array([self.clans[p] or None for p in profiles.tolist()], object)
        return judged

    def rank(self, X: Any, top: int = 1) -> Ranking:
        _, batch = self.pack(X)
        return SequenceModel.rank(self.prepared(batch), batch, top)

    def predict(self, X: Any, **reading: Any) -> NDArray[Any]:
        """The best family of each sequence, or None if it has no hit."""
        ranking = self.rank(self.pack(X, **reading)[1])
        has_hit = ~np.isnan(ranking.extra["evalue"])
        return np.where(has_hit, self.classes[ranking.classes[:, 0]].astype(object), np.array(None))

    def _best(self, found: Columns) -> NDArray[np.intp]:
        """Of some domains, the best of each sequence and class, best classes first."""
        sequences = found["sequence"].astype(np.int64)
        order = np.lexsort((-found["bits"], -found["sequence_bits"], sequences))
        keys = sequences * len(self.classes) + self.profiles.classes[found["profile"]]
        return order[np.sort(np.unique(keys[order], return_index=True)[1])]

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        if batch.alphabet == self.alphabet:
            found, _ = self.find_domains(batch, self._criteria(ScanOptions()))
            return self._rank_domains(batch, found, self._best(found), top)
        parts = self._translated_search(ScanOptions()).in_parts(batch)
        found = concatenate([found for found, _ in parts])
        found = rows_of(found, unshadowed(found, found["bits"]))
        found["sequence_bits"] = _over_orfs(found)
        best = self._best(found)
        leading = rows_of(found, best[places(found["sequence"][best]) == 0])
        return locate(self._rank_domains(batch, found, best, top), batch, leading)

    def _rank_domains(
        self, batch: Sequences, found: Columns, best: NDArray[np.intp], top: int
    ) -> Ranking:
        rows, profiles, bits = (
            found[name][best] for name in ("sequence", "profile", "sequence_bits")
        )
        offsets = np.searchsorted(rows, np.arange(len(batch) + 1))
        ranking = rank_votes(offsets, self.profiles.classes[profiles], np.ones(len(best)), 0, top)
        # A protein may belong to several families, so these do not share a probability of 1.
        evalues = len(self.profiles) * self.profiles.pvalues(profiles, bits)
        place = places(rows)
        evalues *= found["searches"][best] if "searches" in found else 1
        shown, first = place < top, place == 0
        ranking.probability[rows[shown], place[shown]] = np.exp(-evalues[shown].clip(max=50))
        ranking.extra["evalue"] = np.full(len(batch), np.nan)
        ranking.score[rows[first]], ranking.extra["evalue"][rows[first]] = (
            bits[first],
            evalues[first],
        )
        ranking.note[np.diff(offsets) == 0] = "no hit in the library"
        return ranking

    def _reasons(
        self, batch: Sequences, ranking: Ranking, rows: list[int], top: int
    ) -> Iterator[Reason]:
        model, criteria = self.prepared(batch), self._criteria(ScanOptions())
        if batch.alphabet == self.alphabet:
            return model._alignments(batch, criteria, ranking, rows, top)
        criteria = replace(self._translated_search(ScanOptions()).for_fragments, groups=None)
        orfs = leading_orfs(ranking)
        scored = ranking.take(np.array(rows, np.intp))
        return on_bases(ranking, model._alignments(orfs, criteria, scored, range(len(rows)), top))

    def _alignments(
        self, batch: Sequences, criteria: Criteria, ranking: Ranking, rows: Sequence[int], top: int
    ) -> Iterator[Reason]:
        """For each of some rows, the best domain of its first class."""
        found, _ = self.find_domains(batch, criteria)
        best = self._best(found)
        winners = ranking.classes[found["sequence"][best], 0]
        best = best[self.profiles.classes[found["profile"][best]] == winners]
        first = best[np.searchsorted(found["sequence"][best], rows)].tolist()
        alignments = Alignments(self, batch, found | {"profiles": found["profile"]})
        return (alignments.reason(row, hit, top) for row, hit in zip(rows, first, strict=True))


def _over_orfs(found: Columns) -> NDArray[np.float32]:
    """For each domain, the sum of its profile's scores in the ORFs of its strand.

    So both mates of a pair count, and both parts of a gene that a frameshift or a stop has broken.
    """
    keys = 2 * (found["sequence"] << 31 | found["profile"]) + found["reverse"]
    _, groups = np.unique(keys, return_inverse=True)
    _, once = np.unique(groups << 32 | found["orf_origin"], return_index=True)
    return np.bincount(groups[once], found["sequence_bits"][once]).astype(np.float32)[groups]
