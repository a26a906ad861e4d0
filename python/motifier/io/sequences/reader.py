"""Reads sequence files of any supported format."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any, NamedTuple

from motifier._core.patterns import Sequences
from motifier._core.records import Alignment, Column, Reader
from motifier.base.runtime import thread_count
from motifier.data.batch import Texts, of_one_alphabet
from motifier.data.records import AlignedSequence, Labels, Records
from motifier.io.formats import SEQUENCE_FORMATS, Stream, naming, open_stream
from motifier.io.labels.labelling import Labeller
from motifier.io.sequences.table import parse_sequence_table
from motifier.io.streams import BLOCK_SIZE, Source, stem
from motifier.io.text import whole_lines

Sources = Source | IO[Any] | Stream | Iterable[Source | IO[Any] | Stream]


def read_sequences(
    sources: Sources,
    *,
    labels: Source | None = None,
    label_regex: str | None = None,
    label_column: str | None = None,
) -> Records:
    """Read FASTA, A3M, FASTQ, Stockholm, CSV or TSV, compressed or not, into memory.

    By default a label is what a known reference's headers hold, else the header after the id; an
    alignment's accession; or a table's label column. ``labels.origin`` says which.

    Parameters
    ----------
    sources : path, open file, or list of those
        ``"-"`` is standard input.
    labels : "filename" or path, optional
        Label each record by its file's name, or from a table of ids and labels.
    label_regex : str, optional
        Label each record by this expression's first group (or whole match) in its header.
    label_column : str, optional
        The label's column in a table of sequences, or in the table given as ``labels``.

    Returns
    -------
    Records
        With the lists ``ids``, ``sequences`` and ``labels``.
    """
    labeller = Labeller(labels, label_regex, label_column)
    parts = ((stream, _read_whole(stream, labeller.column)) for stream in _streams(sources))
    return labeller.label(parts, are_all=True)


def read_labelled(streams: Iterable[Stream], labeller: Labeller) -> Records:
    """`read_sequences`, of open inputs that are to train one model, and so have one alphabet."""

    def parts() -> Iterator[tuple[Stream, Records]]:
        names: dict[str | None, str] = {}
        for stream in streams:
            part = _read_whole(stream, labeller.column)
            names.setdefault(Texts(part.sequences).alphabet, stream.name)
            if "protein" in names and "dna" in names:
                raise ValueError(
                    f"{names['protein']} holds proteins and {names['dna']} nucleotides, and a "
                    "model has one alphabet"
                )
            yield stream, part

    return labeller.label(parts(), are_all=True)


def iter_sequences(
    sources: Sources,
    batch_size: int = 50_000,
    *,
    labels: Source | None = None,
    label_regex: str | None = None,
    label_column: str | None = None,
) -> Iterator[Records]:
    """Read as `read_sequences` does, but ``batch_size`` records at a time, in bounded memory."""
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1; got {batch_size}")
    labeller = Labeller(labels, label_regex, label_column)
    batches = (
        labeller.label([(stream, batch)], are_all=False)
        for stream in _streams(sources)
        for batch in parse(stream, labeller.column)
    )
    yield from of_one_alphabet(_rebatched(batches, batch_size))


def _rebatched(batches: Iterator[Records], size: int) -> Iterator[Records]:
    pending = Records()
    for batch in batches:
        pending.extend(batch)
        if full := len(pending) - len(pending) % size:
            yield from (pending[i : i + size] for i in range(0, full, size))
            pending = pending[full:]
    if pending:
        yield pending


def parse(stream: Stream, label_column: str | None = None) -> Iterator[Records]:
    """A stream's records in the batches that suit its format, with their labels as written."""
    if stream.format == "arff":
        raise ValueError(f"{stream.name} is a table of features, not a file of sequences")
    if stream.format == "delimited":
        yield from parse_sequence_table(stream, label_column)
    elif stream.format != "empty":
        yield from (batch.records() for batch in _parsed(stream) if len(batch.ids))


@dataclass(frozen=True)
class QueryBatch:
    """Some records to be classified. Of FASTA and FASTQ, a string is made only when asked for.

    Attributes
    ----------
    descriptions : sequence of str
        The headers after their ids. Other formats have blanks.
    alphabet : str or None
        That of the whole input, if it is clear.
    """

    ids: Sequence[str]
    descriptions: Sequence[str]
    sequences: Sequence[str] | Column
    alphabet: str | None = None

    def texts(self) -> Texts:
        texts = Texts(self.sequences)
        texts.alphabet = self.alphabet
        return texts

    def for_model(self, alphabet: str) -> Sequences | Texts:
        """The sequences packed with no strings between or, if they may not suit it, as text."""
        if isinstance(self.sequences, Column) and self.alphabet in (None, alphabet):
            return self.sequences.pack(alphabet)
        return self.texts()


def iter_query_batches(stream: Stream) -> Iterator[QueryBatch]:
    """A stream's records, in the batches that suit its format."""
    if stream.format in ("fasta", "fastq"):
        parsed: Iterator[Any] = (batch for batch in _parsed(stream) if len(batch.ids))
        batches = (QueryBatch(batch.ids, batch.labels, batch.sequences) for batch in parsed)
    else:
        batches = (QueryBatch(r.ids, [""] * len(r), r.sequences) for r in parse(stream))
    held = deque[QueryBatch]()

    def beginning() -> Iterator[Records]:
        for batch in batches:
            held.append(batch)
            yield Records(sequences=list(batch.sequences))

    alphabet = getattr(next(of_one_alphabet(beginning()), Records()).sequences, "alphabet", None)
    for batch in chain((held.popleft() for _ in range(len(held))), batches):
        yield replace(batch, alphabet=alphabet)


def _read_whole(stream: Stream, label_column: str | None) -> Records:
    """All that `parse` gives, with the rows of any alignments."""
    records = Records()
    if stream.format not in SEQUENCE_FORMATS:
        for part in parse(stream, label_column):
            records.extend(part)
        return records
    parsed: list[_Parsed] = []

    def keep() -> None:
        while parsed:
            batch = parsed.pop(0)
            records.extend(batch.records())
            for alignment in batch.alignments:
                alignment.mark(records.sequences, AlignedSequence)

    # Each batch's strings are made while the next is parsed, if there is a thread for that.
    is_overlapped = len(stream.head) >= BLOCK_SIZE and thread_count() > 1
    for batch in _parsed(stream, keeps_alignments=True, meanwhile=keep if is_overlapped else None):
        keep()
        parsed.append(batch)
    keep()
    return records


class _Parsed(NamedTuple):
    """What a parser finds in a block of text."""

    ids: Column
    sequences: Column
    labels: Column
    names: dict[str, str]
    alignments: list[Alignment]

    def records(self) -> Records:
        labels = Labels(self.labels.tolist(), self.names)
        return Records(self.ids.tolist(), self.sequences.tolist(), labels)


def _parsed(
    stream: Stream, keeps_alignments: bool = False, meanwhile: Callable[[], None] | None = None
) -> Iterator[_Parsed]:
    """A batch for each block. ``meanwhile`` is called while another thread parses one."""
    reader = Reader(stream.format, os.fsencode(stem(stream.name)), keeps_alignments)
    for text in chain(whole_lines(stream.blocks), [None]):
        with naming(stream.name):
            batch = reader.finish() if text is None else reader.read(text, meanwhile)
        yield _Parsed(*batch)


def _streams(sources: Sources) -> Iterator[Stream]:
    is_one = isinstance(sources, str | os.PathLike | Stream) or hasattr(sources, "read")
    several: Any = [sources] if is_one else sources
    return map(open_stream, several)
