"""What trained and imported profile models share: the search for domains, and `inspect`."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier._core.patterns import Sequences
from motifier.base.cluster import spread
from motifier.base.model import Columns, concatenate
from motifier.data.shards import in_order
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.options import Criteria, ScanOptions
from motifier.models.motif.orfs import rows_of, unshadowed
from motifier.models.motif.profiles import Profiles
from motifier.models.motif.translation import TranslatedSearch
from motifier.models.sequence import SequenceModel

MIN_INDEXED_COLUMNS = 5_000
"""With fewer columns in all, trying every diagonal is quicker than looking up a query's words."""

Heading = tuple[str, str | None, str | None]
"""A profile's name, accession and description, as HMMER's files and tables have them."""

CUTOFFS = ("ga", "tc", "nc")
"""The gathering, trusted and noise cut-offs."""


@dataclass(eq=False, repr=False, kw_only=True)
class ProfileModel(SequenceModel):
    """Profile HMMs, and the index through which a query's patterns vote for them."""

    profiles: Profiles
    index: PatternIndex | None

    default_evalue: ClassVar[float]

    def __post_init__(self) -> None:
        if self.classes.ndim != 1 or self.profiles.classes.max(initial=0) >= len(self.classes):
            raise ValueError("a profile names a class that the model lacks")

    @property
    def translates(self) -> bool:
        return self.alphabet == "protein"

    @abstractmethod
    def _judge(self, found: Columns, pieces: Sequences, options: ScanOptions) -> Columns:
        """Each domain's ``classes`` and ``confidence``, and any further columns for the user."""

    def _least_confidence(self, options: ScanOptions) -> float:
        """The default of a scan's ``min_confidence``."""
        return 0.0

    def headings(self) -> list[Heading]:
        """Those of the profiles. A class's label is the accession if the class has a name."""
        headings: list[Heading] = []
        counts = np.zeros(len(self.classes), int)
        for number in self.profiles.classes.tolist():
            label = self.classes.item(number)
            counts[number] += 1
            # HMMER's names are single words, and its index of a library wants each only once.
            suffix = f"#{counts[number]}" if counts[number] > 1 else ""
            texts = self.class_names.get(label, label), label
            name, accession = ("_".join(str(text).split()) + suffix for text in texts)
            description = " ".join(str(label).split())
            headings.append((name, accession if name != accession else None, description))
        return headings

    def curated(self, cutoff: str) -> NDArray[np.float32]:
        """One of the `CUTOFFS` of each profile, shape (n_profiles, 2), or NaN if it has none."""
        return np.full((len(self.profiles), 2), np.nan, np.float32)

    def required(self, cutoff: str) -> NDArray[np.float32]:
        """`curated`, or an error that names a profile without it."""
        if cutoff not in CUTOFFS:
            raise ValueError(f"cutoff must be one of {', '.join(CUTOFFS)}; got {cutoff!r}")
        cutoffs = self.curated(cutoff)
        if lacking := np.flatnonzero(np.isnan(cutoffs[:, 0])).tolist():
            name = self.headings()[lacking[0]][0]
            raise ValueError(f"the profile {name} has no {cutoff.upper()} cut-off: give an E-value")
        return cutoffs

    def _rival_groups(self) -> NDArray[np.uint32]:
        return np.zeros(len(self.profiles), np.uint32)

    def _criteria(self, options: ScanOptions) -> Criteria:
        if options.cutoff:
            cutoffs = self.required(options.cutoff)
        else:
            evalue = options.evalue or self.default_evalue
            cutoffs = np.repeat(self.profiles.bits_at(evalue / len(self.profiles))[:, None], 2, 1)
            if not options.evalue:
                cutoffs = np.where(np.isnan(gathering := self.curated("ga")), cutoffs, gathering)
        groups = None if options.keep_overlaps else self._rival_groups()
        return Criteria(cutoffs[:, 0].copy(), cutoffs.ravel(), groups)

    def prepared(self, batch: Sequences) -> Self:
        """The model in the form that is quickest for a batch."""
        return self

    def find_domains(
        self, batch: Sequences, criteria: Criteria, exhaustive: bool = False
    ) -> tuple[Columns, Sequences]:
        """The Rust core's table of the domains in proteins, and the residues of each."""
        is_small = self.profiles.columns.sum() < MIN_INDEXED_COLUMNS
        index = None if exhaustive or is_small else self.index
        found, pieces = core.find_domains(self.profiles, index, batch, criteria)
        pvalues = self.profiles.pvalues(found["profile"], found["bits"])
        return found | {"evalue": len(self.profiles) * pvalues}, pieces

    def _translated_search(self, options: ScanOptions) -> TranslatedSearch:
        find = partial(self.find_domains, exhaustive=options.exhaustive)
        return TranslatedSearch(self.profiles, find, self._criteria(options), options)

    def domains(self, X: Any, min_confidence: float | None = None, **options: Any) -> Columns:
        asked = ScanOptions(min_confidence=min_confidence, **options)
        _, batch = self.pack(X)
        model = self if asked.exhaustive else self.prepared(batch)
        parts = list(in_order(batch))
        found = list(spread(partial(ProfileModel._domains, options=asked), model, parts))
        for columns, first in zip(found, accumulate(map(len, parts), initial=0), strict=False):
            columns["sequence"] += first
        return concatenate(found)

    def _domains(self, batch: Sequences, options: ScanOptions) -> Columns:
        if batch.alphabet != self.alphabet:
            return self._translated_domains(batch, options)
        if self.alphabet == "protein":
            found, pieces = self.find_domains(batch, self._criteria(options), options.exhaustive)
            found["completeness"] = self._completeness(found, batch)
        elif options.cutoff or options.keep_overlaps or options.exhaustive:
            raise ValueError("cut-offs, overlaps and the exhaustive search are for protein models")
        else:
            found, pieces = self._find_genes(batch)
        return self._table(found, pieces, options)

    def _find_genes(self, batch: Sequences) -> tuple[Columns, Sequences]:
        """The table of the domains in nucleotides, and the bases of each."""
        return core.find_genes(self, batch)

    def _completeness(self, found: Columns, batch: Sequences) -> NDArray[np.float64]:
        """The share of its profile that each domain has, of what its protein has room for."""
        first, last = (found[name].astype(np.int64) for name in ("profile_start", "profile_end"))
        room = batch.lengths[found["sequence"]] - found["end"]
        missing = np.minimum(first, found["start"])
        missing += np.minimum(self.profiles.columns[found["profile"]] - last, room)
        return np.asarray((last - first) / (last - first + missing).clip(1))

    def _translated_domains(self, batch: Sequences, options: ScanOptions) -> Columns:
        if options.detailed:
            raise ValueError("HMMER's table is for proteins: for nucleotides, ask for TSV or GFF3")
        parts = self._translated_search(options).in_parts(batch)
        table = concatenate([self._table(found, pieces, options) for found, pieces in parts])
        if not options.keep_overlaps:
            table = rows_of(table, unshadowed(table, table["score"]))
        return rows_of(table, np.lexsort((table["frame"], table["start"], table["sequence"])))

    def _table(self, found: Columns, pieces: Sequences, options: ScanOptions) -> Columns:
        """The columns of `domains` for those of some that are sure enough."""
        found = from_one(found)

        def pick(*names: str) -> Columns:
            return {name: found[name].astype(np.int64) for name in names}

        judged = self._judge(found, pieces, options)
        labels = self.classes[judged.pop("classes")]
        columns = {
            **pick("sequence"),
            "label": labels,
            **pick("start", "end"),
            "confidence": judged.pop("confidence")
            * np.exp(-found.get("chance_hits", found["evalue"])),
            "score": found["bits"],
            **self.names_of(labels),
        }
        if "reverse" in found:
            columns["strand"] = np.where(found["reverse"], "-", "+").astype(object)
        columns |= pick("frame") if "frame" in found else {}
        columns |= {name: judged.pop(name) for name in ["fit"] if name in judged}
        columns |= {"evalue": found["evalue"], **pick("profile_start", "profile_end")}
        if "profile_length" not in found:
            found["profile_length"] = self.profiles.columns[found["profile"]]
        columns |= pick("profile_length")
        if "sequence_bits" in found:
            columns |= {
                **pick("envelope_start", "envelope_end"),
                "sequence_score": found["sequence_bits"],
            }
        if options.detailed:
            columns = found | columns

        least = options.min_confidence
        kept = columns["confidence"] >= (
            self._least_confidence(options) if least is None else least
        )
        if options.evalue:
            kept &= found["evalue"] <= options.evalue
        order = np.lexsort((columns["start"], columns["sequence"]))
        return rows_of(columns | judged, order[kept[order]])

    def contents(self, top: int | None = None) -> Columns:
        chosen = self.profiles.largest()
        rows = [
            (self.classes.item(self.profiles.classes[profile]), *motif)
            for profile, consensus in zip(chosen, self.profiles.consensus(chosen), strict=True)
            for motif in consensus.motifs(5 if top is None else top)
        ]
        table: NDArray[np.object_] = np.array(rows, dtype=object).reshape(-1, 4)
        return {
            "label": table[:, 0],
            "pattern": table[:, 1],
            "column": table[:, 2].astype(int),
            "weight": table[:, 3].astype(float),
        } | self.names_of(table[:, 0])


def from_one(found: Columns) -> Columns:
    """A table of domains without their alignments, and with starts that count from 1."""
    return {
        name: column + 1 if name.endswith("start") else column
        for name, column in found.items()
        if name not in ("runs", "run_offsets")
    }
