"""Keeps the two reads of each pair together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from motifier.io.formats import Stream
from motifier.io.sequences.reader import QueryBatch, iter_query_batches

# What may tell the ids of two mates apart: one of these pairs of endings, after one of the marks.
# Where an index was read between the mates, the second has the number 3.
_ENDINGS = ("12", "21", "13", "FR", "RF", "fr", "rf")
_MARKS = tuple(mark + letter for letter in ("", "R") for mark in "/._-:")


def pair_ids(
    firsts: Sequence[Any],
    seconds: Sequence[Any],
    names: tuple[str, str] = ("the reads", "the mates"),
    before: int = 0,
) -> list[Any]:
    """The id of each pair, or an error that names the first record whose mate is another's.

    ``before`` is the number of earlier pairs in the inputs of these ``names``.

    Examples
    --------
    >>> pair_ids(["a/1", "b", "SRR1.3.1"], ["a/2", "b", "SRR1.3.2"])
    ['a', 'b', 'SRR1.3']
    """
    firsts, seconds = list(firsts), list(seconds)
    if firsts == seconds:
        return firsts
    ids = list(map(_common_id, firsts, seconds))
    if None in ids:
        row = ids.index(None)
        raise ValueError(
            f"the mates are out of step at record {before + row + 1}: "
            f"{firsts[row]!r} in {names[0]}, and {seconds[row]!r} in {names[1]}"
        )
    if len(firsts) != len(seconds):
        longer = int(len(seconds) > len(firsts))
        raise ValueError(
            f"record {before + len(ids) + 1} of {names[longer]}, "
            f"{(firsts, seconds)[longer][len(ids)]!r}, has no mate in {names[1 - longer]}"
        )
    return ids


def _common_id(first: Any, second: Any) -> Any:
    if first == second:
        return first
    first, second = str(first), str(second)
    stem = first[:-1]
    if stem == second[:-1] and first[-1:] + second[-1:] in _ENDINGS and stem.endswith(_MARKS):
        return stem.removesuffix("R")[:-1]
    return None


def iter_pairs(firsts: Stream, seconds: Stream) -> Iterator[tuple[QueryBatch, QueryBatch]]:
    """Two inputs in batches that are in step. The first of each two has the ids of the pairs."""
    names, done = (firsts.name, seconds.name), 0
    batches, nothing = iter_query_batches(seconds), QueryBatch([], [], [])
    ahead, ids, sequences = nothing, list[str](), list[str]()
    for batch in iter_query_batches(firsts):
        count = len(batch.ids)
        while len(ids) < count and (following := next(batches, None)):
            ahead = following
            ids += ahead.ids
            sequences += ahead.sequences
        paired = pair_ids(batch.ids[:], ids[:count], names, done)
        yield replace(batch, ids=paired), QueryBatch(paired, (), sequences[:count], ahead.alphabet)
        del ids[:count], sequences[:count]
        done += count
    pair_ids([], ids or next(batches, nothing).ids[:], names, done)
