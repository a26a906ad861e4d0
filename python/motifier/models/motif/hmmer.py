"""Searches with the thresholds and the E-value conventions of `hmmsearch` and `hmmscan`.

A *query* is a profile in `hmmsearch` and a sequence in `hmmscan`, and its *targets* are of the
other kind. E-values count the targets, and conditional ones only those reported for the query.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.motifs import FORWARD_PVALUE
from motifier._core.patterns import Sequences
from motifier.base.model import Columns
from motifier.base.voting import places
from motifier.models.motif.options import Criteria
from motifier.models.motif.orfs import rows_of
from motifier.models.motif.search import ProfileModel, from_one


@dataclass(frozen=True)
class Threshold:
    """A least score if there is one, or else a greatest E-value."""

    evalue: float
    bits: float | None

    def admits(self, bits: NDArray[Any], evalues: NDArray[Any]) -> NDArray[np.bool_]:
        return evalues <= self.evalue if self.bits is None else bits >= self.bits


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """One run's settings.

    Attributes
    ----------
    by_sequence : bool
        Whether the queries are the sequences.
    report, include : pair of Threshold
        For a sequence and for a domain. A ``cutoff`` replaces all four.
    targets, reported_targets : float, optional
        HMMER's Z and domZ, in place of the counts.
    """

    model: ProfileModel
    by_sequence: bool
    report: tuple[Threshold, Threshold] = (Threshold(np.inf, None),) * 2
    include: tuple[Threshold, Threshold] = (Threshold(np.inf, None),) * 2
    cutoff: str | None = None
    targets: float | None = None
    reported_targets: float | None = None
    filtered: bool = True

    def _targets(self, sequences: int) -> float:
        return self.targets or (len(self.model.profiles) if self.by_sequence else max(sequences, 1))

    def search(self, batch: Sequences, sequences: int) -> Columns:
        """The domains of every hit that could be reported among at least so many sequences."""
        profiles, threshold = self.model.profiles, self.report[0]
        if self.cutoff:
            least = self.model.required(self.cutoff)[:, 0].copy()
        elif threshold.bits is None:
            least = profiles.bits_at(threshold.evalue / self._targets(sequences))
        else:
            least = np.full(len(profiles), threshold.bits, np.float32)
        cutoffs = np.column_stack([least, np.full_like(least, -np.inf)]).ravel()
        if self.filtered:  # HMMER's last filter, which comes before any threshold.
            least = np.maximum(least, profiles.bits_at(FORWARD_PVALUE))
        model = self.model.prepared(batch) if self.filtered else self.model
        return from_one(model.find_domains(batch, Criteria(least, cutoffs, None, self.filtered))[0])

    @cached_property
    def _headings(self) -> NDArray[np.object_]:
        return np.array(self.model.headings(), object)

    def named(
        self, found: Columns, ids: Sequence[str], descriptions: Sequence[str], lengths: NDArray[Any]
    ) -> Columns:
        """A batch's domains, with what the tables say of their profiles and sequences."""
        rows, profiles = found["sequence"].tolist(), found["profile"]
        name, accession, about = self._headings[profiles].T
        sides = [
            (np.array([ids[row] for row in rows], object), np.full(len(rows), None), lengths[rows]),
            (name, accession, self.model.profiles.columns[profiles]),
        ]
        if not self.by_sequence:
            about = np.array([descriptions[row] for row in rows], object)
        columns = found | {"description": about}
        for role, side in zip(
            ("query", "target"), sides[:: 1 if self.by_sequence else -1], strict=True
        ):
            columns |= dict(zip((role, f"{role}_accession", f"{role}_length"), side, strict=True))
        return columns

    def tables(self, found: Columns, sequences: int) -> tuple[Columns, Columns]:
        """The reported hits with their best domains, and the reported domains, in HMMER's order."""
        profiles, targets = self.model.profiles, self._targets(sequences)
        queries = found["sequence" if self.by_sequence else "profile"]
        pvalues = profiles.pvalues(found["profile"], found["sequence_bits"])
        by_score = self.cutoff or self.include[0].bits is not None
        keys = (
            found["profile"],
            found["sequence"],
            -found["sequence_bits"],
            pvalues * (not by_score),
        )
        order = np.lexsort((*keys, queries))
        rows = rows_of(found | {"sequence_evalue": targets * pvalues, "queries": queries}, order)
        if not self.cutoff:
            rows = rows_of(
                rows, self.report[0].admits(rows["sequence_bits"], rows["sequence_evalue"])
            )

        pairs = rows["sequence"].astype(np.int64) * len(profiles) + rows["profile"]
        is_first = np.diff(pairs, prepend=-1) != 0
        hits, bits = is_first.cumsum() - 1, rows["bits"]
        counted = np.bincount(rows["queries"], is_first)[rows["queries"]]
        pvalues = profiles.pvalues(rows["profile"], bits)
        conditional = (self.reported_targets or counted) * pvalues
        if self.cutoff:
            reported = included = bits >= self.model.required(self.cutoff)[rows["profile"], 1]
        else:
            reported = self.report[1].admits(bits, conditional)
            included = self.include[1].admits(bits, conditional)
            included &= self.include[0].admits(rows["sequence_bits"], rows["sequence_evalue"])
        rows |= {"evalue": targets * pvalues, "conditional_evalue": conditional}
        for name, counts in ("domains", None), ("reported", reported), ("included", included):
            rows[name] = np.bincount(hits, counts).astype(int)[hits]

        domains = rows_of(rows, reported) | {"number": places(hits[reported]) + 1}
        return rows_of(rows, np.lexsort((-bits, hits))[is_first]), domains
