"""Sequences in a column of a CSV or TSV file, such as a UniProt download."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from motifier.io.delimited import Row, find_column, iter_rows, split_header
from motifier.io.formats import Stream
from motifier.io.headings import ID, LABEL, SEQUENCE, usual_column
from motifier.io.records import Labels, Records, residues

_BATCH_ROWS = 4096
_RESIDUES = re.compile(r"[A-Za-z*?.\s-]*")
_LONG_SEQUENCE = re.compile(r"[A-Z*.-]{25,}|[a-z*.-]{25,}")


def holds_sequences(stream: Stream) -> bool:
    """Whether an input is a file of sequences, as opposed to a table of features."""
    if stream.format != "delimited":
        return stream.format != "arff"
    header, rows = split_header(iter_rows(iter([stream.head]), stream.name), stream.name)
    return _sequence_column(header, list(islice(rows, 20))) is not None


def parse_sequence_table(stream: Stream, label_column: str | None) -> Iterator[Records]:
    """Records from the columns with the usual headings. Without ids, rows are numbered from 1."""
    header, rows = split_header(iter_rows(stream.blocks, stream.name), stream.name)
    sample = list(islice(rows, 20))
    sequence = _sequence_column(header, sample)
    if sequence is None:
        raise ValueError(
            f"{stream.name} is not FASTA, FASTQ or Stockholm, nor a table with a 'sequence' column"
        )
    identifier, label = usual_column(header, ID), usual_column(header, LABEL)
    if label_column is not None:
        label = find_column(header, label_column, stream.name)
    elif label is None and len(others := set(range(len(header))) - {sequence, identifier}) == 1:
        label = others.pop()

    def parse(batch: list[Row], done: int) -> Records:
        texts = [cells[sequence].encode(errors="surrogateescape") for _, cells in batch]
        if identifier is None:
            ids = list(map(str, range(done + 1, done + len(batch) + 1)))
        else:
            ids = [cells[identifier] for _, cells in batch]
        labels = Labels("" if label is None else cells[label] for _, cells in batch)
        return Records(ids, residues(texts, stream.name, lambda i, _: batch[i][0]), labels)

    done, rows = 0, chain(sample, rows)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield parse(batch, done)
        done += len(batch)


def _sequence_column(header: list[str], sample: list[Row]) -> int | None:
    """The column that is headed as sequences or, failing that, the one that looks like them."""

    def mostly(pattern: re.Pattern[str], column: int) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cells[column])) for _, cells in sample) > len(sample)

    column = usual_column(header, SEQUENCE)
    if column is not None and (not sample or mostly(_RESIDUES, column)):
        return column
    # A heading that is itself a sequence means that there is no header, and a row would be lost.
    headed = (i for i, heading in enumerate(header) if not _LONG_SEQUENCE.fullmatch(heading))
    return next((column for column in headed if mostly(_LONG_SEQUENCE, column)), None)
