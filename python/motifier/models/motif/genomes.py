"""Finds the members of genomes' classes in longer sequences. Those classes have no whole profile.

A sequence is compared with the genomes a window at a time. The windows that match one group in a
row make a stretch, and of two stretches in one place the better stays.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier._core.motifs import MAX_GENE
from motifier._core.patterns import Sequences
from motifier.base.model import Columns
from motifier.base.voting import places
from motifier.models.members import Queries
from motifier.models.motif.candidates import Candidates, Hidden
from motifier.models.motif.hits import Hits
from motifier.models.motif.orfs import rows_of, unshadowed
from motifier.models.motif.reference import Reference

# Shorter windows part neighbours better, and have fewer words with which to find a remote member.
_WINDOW = 2_000

# A stretch goes on across so many bases without a match: an insertion, or a variable region.
_MAX_GAP = 3_000

# Genomes share repeats and paralogues with others. So a stretch needs this share of the member or
# of its sequence, or else this many bases. Less finds smaller remnants, and more that are shared.
_LEAST_SHARE = 0.25
_ENOUGH_BASES = 5_000


def are_genomes(reference: Reference) -> NDArray[np.bool_]:
    """Which members are."""
    return (reference.members.lengths > MAX_GENE) & (reference.members.alphabet == "dna")


def find_genomes(
    reference: Reference, batch: Sequences, both_strands: bool, no_hits: Hits
) -> tuple[Columns, list[str]]:
    """A table like that of a model's genes, with a member for each profile; and their bases."""

    def compared(queries: Queries) -> Candidates:
        is_gene = (~are_genomes(reference)).astype(np.uint32)
        count = len(queries)
        genes = Hidden(is_gene, np.ones(count, np.uint32), [np.empty(0, np.uint32)] * count)
        found = Candidates.of(reference, queries, no_hits.padded(count), both_strands, genes)
        return found.where(found.is_related)

    sequences = np.repeat(np.arange(len(batch)), -(-batch.lengths // _WINDOW))
    starts = places(sequences) * _WINDOW
    ends = np.minimum(starts + _WINDOW, batch.lengths[sequences])
    windows = compared(Queries.of(batch, sequences, starts, ends))
    stretches = _stretches(windows.columns | {"sequence": sequences[windows["row"]]})
    whole = compared(Queries.of(batch, *(stretches[name] for name in ("sequence", "start", "end"))))

    sequences = stretches["sequence"][whole["row"]]
    lengths = reference.members.lengths
    lengths, room = lengths[whole["member"]], batch.lengths[sequences]
    least = np.minimum(_LEAST_SHARE * np.minimum(lengths, room), _ENOUGH_BASES)
    table = {name: whole[name] for name in ("start", "end", "reverse", "bits")} | {
        "sequence": sequences,
        "evalue": whole.evalue * room / whole.queries.lengths[whole["row"]],
        "profile_start": whole["member_start"],
        "profile_end": whole["member_end"],
        "profile_length": lengths,
    }
    best = whole.best(whole.bits)
    found = rows_of(table, best[(whole["coverage"] * lengths >= least)[best]])
    texts = batch.texts()
    spans = zip(found["sequence"], found["start"], found["end"], strict=True)
    return found, [texts[row][start:end] for row, start, end in spans]


def _stretches(windows: Columns) -> Columns:
    """The ``sequence``, ``start`` and ``end`` of each run of matches that no better one takes."""
    keys = [windows[name] for name in ("start", "reverse", "group", "sequence")]
    windows = rows_of(windows, np.lexsort(keys))
    is_first = np.ones(len(windows["start"]), bool)
    is_first[1:] = windows["start"][1:] - windows["end"][:-1] > _MAX_GAP
    for name in "sequence", "group", "reverse":
        is_first[1:] |= windows[name][1:] != windows[name][:-1]
    firsts = np.flatnonzero(is_first)
    runs = {name: windows[name][firsts] for name in ("sequence", "start")}
    runs["end"] = np.maximum.reduceat(windows["end"], firsts)
    # As if each were in a frame of its own, so that any two are rivals.
    rivals = runs | {"frame": firsts}
    return rows_of(runs, unshadowed(rivals, np.add.reduceat(windows["bits"], firsts)))
