"""The fitted motif classifier."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier._core.patterns import Sequences
from motifier.base.cluster import spread
from motifier.base.model import EVEN_ODDS, Columns, Ranking, concatenate
from motifier.base.probability import Floats
from motifier.data.shards import in_order
from motifier.models.density.model import DensityModel
from motifier.models.members import Queries
from motifier.models.motif.candidates import Candidates, Rows
from motifier.models.motif.confidence import Calibration
from motifier.models.motif.contrast import Contrasts
from motifier.models.motif.decision import Weights, decide
from motifier.models.motif.explain import Alignments
from motifier.models.motif.features import MAX_FIT
from motifier.models.motif.fragments import (
    FRAGMENT_CONFIDENCE,
    FRAGMENT_RESIDUES,
    Triage,
    for_fragments,
)
from motifier.models.motif.genomes import are_genomes, find_genomes
from motifier.models.motif.hits import Hits
from motifier.models.motif.index import PatternIndex, window_for
from motifier.models.motif.options import ScanOptions
from motifier.models.motif.orfs import Orfs, leading_orfs, on_bases, rows_of
from motifier.models.motif.pooling import RIVALS, pooled, weighed
from motifier.models.motif.reference import Reference
from motifier.models.motif.screen import could_be_called
from motifier.models.motif.search import ProfileModel
from motifier.models.motif.stems import Stems
from motifier.models.sequence import Reason

# A missed domain costs as much as a false one, so a scan reports what is more likely than not.
_DOMAIN_CONFIDENCE = 0.5

# The bits beyond chance at which a profile with no significant rival has plainly won.
_PLAIN_WIN = 20.0

# The classes among which a domain's own is sought, when a scan lists rivals too.
_RIVALS = 4


@dataclass(eq=False, repr=False, kw_only=True)
class MotifModel(ProfileModel):
    """Trained profiles, which narrow the choice, and the members that decide it.

    Attributes
    ----------
    reference : Reference or None
        The training sequences, which decide under ``weights``. A model of format 1 has none, and
        there the profiles decide under ``calibration``.
    composition : DensityModel or None
        Where classes are mixtures whose new members often resemble no old one, its bits count for
        each class, times ``composition_weight``. So do those of the ``stems`` of RNA.
    has_distant_classes : bool
        Whether the classes are proteins so far apart that the members would not overturn a plain
        win of the profiles. `predict` then leaves them out.
    has_remote_members : bool
        Whether more than a few members are called without a related one, by the profiles alone.
    is_trait : bool
        Whether the classes are no families, so that a member needs no relative among the training
        sequences, but only a ``composition`` like theirs.
    """

    index: PatternIndex
    both_strands: bool
    reference: Reference | None = None
    weights: Weights = field(default_factory=Weights)
    calibration: Calibration = field(default_factory=Calibration)
    composition: DensityModel | None = None
    composition_weight: float = 0.0
    stems: Stems | None = None
    stems_weight: float = 0.0
    has_distant_classes: bool = False
    has_remote_members: bool = True
    is_trait: bool = False

    default_evalue = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reference is not None and not np.array_equal(
            np.unique(self.reference.members.labels), np.arange(len(self.classes))
        ):
            raise ValueError("the members' classes are not those of the model")

    @property
    def most_labels(self) -> int:
        return 1 if self.reference is None else int(self.reference.members.label_counts.max())

    @classmethod
    def from_format_1(cls, old: dict[str, Any]) -> dict[str, Any]:
        # The window and the layout were not stored, and followed from the profiles.
        index = PatternIndex(old.pop("indexes"), window_for(old["profiles"]), [16, 16, 4])
        return old | {"index": index}

    def search(self, batch: Sequences, top: int = 1, hidden: list[int] | None = None) -> Hits:
        """The raw hits of each sequence, which is kept from seeing its ``hidden`` class.

        A ``top`` of 0 spares the work of exact E-values.
        """
        return Hits(core.rank(self, batch, top, hidden or []), len(self.classes))

    def predict(self, X: Any, **reading: Any) -> NDArray[Any]:
        _, batch = self.pack(X, **reading)
        if not self.has_distant_classes or batch.alphabet != self.alphabet:
            return super().predict(batch)
        parts = spread(MotifModel._best_classes, self, in_order(batch))
        return np.take(self.classes, np.concatenate(list(parts)))

    def _best_classes(self, batch: Sequences) -> NDArray[np.integer]:
        hits = self.search(batch, top=0)
        rivals = np.bincount(hits.rows, hits.columns["log_odds"] > 0, len(batch)) - 1
        rows = np.flatnonzero((hits.significance < _PLAIN_WIN) | (rivals > 0))
        best, doubtful = hits.best("classes"), hits.take(rows)
        ranking = self._decide(batch.take(rows.astype(np.uint32)), 1, doubtful.take)
        best[rows] = ranking.classes[:, 0]
        return best

    def rank_for_calls(self, X: Any, top: int, threshold: float) -> Ranking:
        _, batch = self.pack(X)
        # Composition alone can get a sequence called, as can a threshold that is low enough.
        needs_hit = threshold >= EVEN_ODDS and self.composition is None
        if needs_hit and batch.alphabet == self.alphabet:
            return self._rank_in_parts(MotifModel._rank_screened, batch, top)
        return self.rank(batch, top)

    def _rank_screened(self, batch: Sequences, top: int) -> Ranking:
        if self.reference is None:
            return self._rank(batch, top)
        if self.alphabet == "dna":
            return self._rank_nucleotides(batch, top, needs_relative=not self.has_remote_members)
        is_open = could_be_called(batch, self.profiles, self.index, self.reference.members)
        if is_open.all():
            return self._rank(batch, top)
        ranking = self._rank(batch.take(np.flatnonzero(is_open).astype(np.uint32)), top)
        rows = np.where(is_open, is_open.cumsum(), 0)
        return Ranking.concatenate([self._unscored(top), ranking]).take(rows)

    def _unscored(self, top: int) -> Ranking:
        """The ranking of one sequence that is like nothing."""
        blank = self._rank(Sequences([""], self.alphabet), top)
        blank.note[:] = "like none of the classes"
        return blank

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        if batch.alphabet != self.alphabet:
            return self._rank_translated(batch, top)
        if self.alphabet == "protein":
            return self._decide(batch, top, partial(self.search_rows, batch))
        return self._rank_nucleotides(batch, top)

    def _rank_nucleotides(
        self, batch: Sequences, top: int, needs_relative: bool = False
    ) -> Ranking:
        # Many of a sample's amplicons are the same.
        firsts: dict[str, int] = {}
        rows = [firsts.setdefault(text, row) for row, text in enumerate(batch.texts())]
        distinct = np.fromiter(firsts.values(), np.uint32)
        batch = batch.take(distinct)
        ranking = self._decide(batch, top, partial(self.search_rows, batch), needs_relative)
        return ranking.take(np.searchsorted(distinct, rows))

    def _rank_translated(self, batch: Sequences, top: int) -> Ranking:
        wide = min(max(top, RIVALS), len(self.classes))
        parts = [part for some in Orfs.in_windows(batch) for part in self._rank_orfs(some, wide)]
        rankings, matches = zip(*parts, strict=True)
        orfs, table = Ranking.concatenate([*rankings]), concatenate([*matches])
        ranking = pooled(batch, orfs, table, self._unscored(wide), len(self.classes))
        is_fragment = ranking.details["orf_length"] <= FRAGMENT_RESIDUES
        least = np.where(is_fragment, FRAGMENT_CONFIDENCE, self.min_confidence)
        ranking.details["min_confidence"] = least
        return replace(
            ranking, classes=ranking.classes[:, :top], probability=ranking.probability[:, :top]
        )

    def _rank_orfs(self, orfs: Orfs, top: int) -> Iterator[tuple[Ranking, Columns]]:
        """The ranking and the matches of those of some ORFs that could be significant, in parts."""
        reference, classes = self.reference, len(self.classes)
        triage = Triage.of(orfs, reference, int(self.profiles.columns.sum()))
        is_short, hit = orfs.proteins.lengths <= FRAGMENT_RESIDUES, []
        for model, is_own in (self._under_shortest_seed, is_short), (self, ~is_short):
            rows = np.flatnonzero(triage.is_open & is_own).astype(np.uint32)
            found, _ = model.find_domains(orfs.proteins.take(rows), self._criteria(ScanOptions()))
            hit.append(rows[found["sequence"]])
        remote = orfs.take(np.unique(np.concatenate(hit)))
        yield weighed(remote, self._rank(remote.proteins, top), classes)
        if reference is not None and len(triage.close):
            close = orfs.take(triage.close)
            queries = Queries.of(close.proteins)
            no_hits = self._no_hits.padded(len(triage.close))
            candidates = Candidates.joined(reference, queries, triage.found, no_hits)
            ranking = decide(candidates, for_fragments(self.weights), self.classes, top)
            yield weighed(close, ranking, classes)

    @cached_property
    def _under_shortest_seed(self) -> MotifModel:
        """In a fragment, that seed finds 97% of what all of them do, in under half the time."""
        shortest = min(self.index.tables, key=lambda table: len(table.mask))
        return replace(self, index=replace(self.index, tables=[shortest]))

    @cached_property
    def _no_hits(self) -> Hits:
        return self.search(Sequences([], self.alphabet))

    def search_rows(self, batch: Sequences, rows: Rows, top: int = 1) -> Hits:
        """`search` for some of a batch's rows, which are in order."""
        some = batch if len(rows) == len(batch) else batch.take(rows.astype(np.uint32))
        return self.search(some, top)

    def _composition_bits(self, batch: Sequences) -> Floats | None:
        if self.composition is None:
            return None
        bits = self.composition_weight * self.composition.bits(batch)
        if bits.shape[1] < len(self.classes):  # Those added to a model of format 1 get the mean.
            numbers = {label: code for code, label in enumerate(self.composition.classes.tolist())}
            bits = np.c_[bits, bits.mean(axis=1)][:, [numbers.get(c, -1) for c in self.classes]]
        return bits if self.stems is None else bits + self.stems_weight * self.stems.bits(batch)

    def _decide(
        self,
        batch: Sequences,
        top: int,
        search: Callable[[Rows], Hits],
        needs_relative: bool = False,
    ) -> Ranking:
        """Rank a batch, given a ``search`` of the profiles for any of its rows."""
        bits = self._composition_bits(batch)
        if self.reference is None:
            ranking = self.calibration.rank(search(np.arange(len(batch))), top, self.alphabet, bits)
        else:
            hits = search if bits is None else lambda rows: search(rows).completed()
            candidates = Candidates.find(
                self.reference,
                Queries.of(batch),
                hits,
                self.both_strands,
                needs_relative=needs_relative,
            )
            ranking = decide(candidates, self.weights, self.classes, top, bits)
        if self.is_trait and self.composition is not None:
            usual = self.composition._rank(batch, 1).membership
            ranking.membership = np.maximum(ranking.membership, usual)
            ranking.details["refusal"][:] = None
        is_short = (batch.lengths < self.index.shortest_seed) & ~ranking.called(EVEN_ODDS)
        ranking.note[is_short] = "too short for any pattern"
        return ranking

    def _find_genes(self, batch: Sequences) -> tuple[Columns, Sequences]:
        genes, pieces = super()._find_genes(batch)
        if self.reference is None or not (is_genome := are_genomes(self.reference)).any():
            return genes, pieces
        # The profile of a class that has only genomes is a mere piece of one.
        members, profiles = self.reference.members, genes.pop("profile")
        of_genes = members.labels_of(members.groups[~is_genome])[1]
        kept = np.flatnonzero(np.isin(self.profiles.classes[profiles], of_genes))
        genes = rows_of(genes | {"profile_length": self.profiles.columns[profiles]}, kept)
        genomes, bases = find_genomes(self.reference, batch, self.both_strands, self._no_hits)
        texts = pieces.take(kept.astype(np.uint32)).texts() + bases
        return concatenate([genes, genomes]), Sequences(texts, "dna")

    def _judge(self, found: Columns, pieces: Sequences, options: ScanOptions) -> Columns:
        top = min(_RIVALS if options.keep_overlaps else 1, len(self.classes))
        # A domain has its E-value already.
        ranking = self._decide(pieces, top, partial(self.search_rows, pieces, top=0))
        if "completeness" in found and self.reference is not None:
            # Cut out, a part of a domain passes for a fragment. Its protein shows that it is none.
            fit = np.nan_to_num(ranking.extra["fit"]).clip(0, MAX_FIT)
            lost = fit * (1 - found["completeness"])
            ranking.membership = self.weights.with_lost_fit(ranking.membership, lost)
            ranking.extra["fit"] *= found["completeness"]
        if options.keep_overlaps:
            classes: NDArray[np.integer] = self.profiles.classes[found["profile"]]
            confidence = (ranking.confidence * (ranking.classes == classes[:, None])).sum(axis=1)
        else:
            classes, confidence = ranking.classes[:, 0], ranking.confidence[:, 0]
        own = {
            name: ranking.extra[name] for name in ranking.extra if name not in ("strand", "evalue")
        }
        return {"classes": classes, "confidence": confidence} | own

    def _least_confidence(self, options: ScanOptions) -> float:
        return 0.0 if options.keep_overlaps or options.evalue else _DOMAIN_CONFIDENCE

    def _explained(self, batch: Sequences, top: int) -> tuple[Ranking, Iterator[Reason]]:
        if batch.alphabet != self.alphabet:
            ranking = self.rank(batch)
            orfs = leading_orfs(ranking)
            scored = ranking.take(np.flatnonzero(ranking.scored))
            reasons = self._reasons_from(orfs, self.search(orfs), scored, top)
            return ranking, on_bases(ranking, reasons)
        hits = self.search(batch)
        ranking = self._noted(self._decide(batch, 1, hits.take), batch)
        return ranking, self._reasons_from(batch, hits, ranking, top)

    def _reasons_from(
        self, batch: Sequences, hits: Hits, ranking: Ranking, top: int
    ) -> Iterator[Reason]:
        alignments = Alignments(self, batch, hits.columns)
        bits = self._composition_bits(batch)
        contrasts = self.reference and Contrasts(
            self.reference, self.classes, batch, hits, ranking, self.both_strands
        )

        def reason(row: int) -> Reason:
            first, last = hits.columns["offsets"][row : row + 2]
            winner = ranking.classes[row, 0]
            own = first + np.flatnonzero(hits.columns["classes"][first:last] == winner)
            is_aligned = len(own) and hits.columns["end"][own[0]] > 0
            evidence, note = alignments.reason(row, own[0], top) if is_aligned else ([], "")
            if self.composition is not None and bits is not None:
                if not is_aligned:
                    sequence = batch.take(np.array([row], np.uint32))
                    evidence = self.composition.evidence_for(sequence, winner, top)
                added = f"{note}; composition adds {bits[row, winner] - bits[row].mean():+.1f}"
                note = added if is_aligned else "composition decided"
            return contrasts.added_to((evidence, note), row, top) if contrasts else (evidence, note)

        return map(reason, np.flatnonzero(ranking.scored).tolist())
