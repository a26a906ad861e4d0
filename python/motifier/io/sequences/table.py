"""Sequences in a column of a CSV or TSV file, such as a UniProt download."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from motifier.data.records import Labels, Records
from motifier.io.delimited import BATCH_BYTES, Layout, read_grids
from motifier.io.formats import Stream, naming
from motifier.io.headings import ID, SEQUENCE, label_columns, named, usual_column
from motifier.io.labels.table import label_of
from motifier.io.text import complete_lines

_SAMPLE_ROWS = 20
_RESIDUES = re.compile(r"[A-Za-z*?.\s-]*")
_LONG_SEQUENCE = re.compile(r"[A-Z*.-]{25,}|[a-z*.-]{25,}")


def holds_sequences(stream: Stream) -> bool:
    """Whether an input is a file of sequences, as opposed to a table of features."""
    if stream.format != "delimited":
        return stream.format != "arff"
    if not (head := complete_lines(stream.head)):  # So long a header has many features.
        return False
    layout, _ = read_grids(replace(stream, blocks=iter([head])))
    return _sequence_column(layout, stream.name) is not None


def parse_sequence_table(stream: Stream, label_column: str | None) -> Iterator[Records]:
    """Records from the columns with the usual headings. Without ids, rows are numbered from 1."""
    layout, grids = read_grids(stream, BATCH_BYTES)
    header, sequence = layout.header, _sequence_column(layout, stream.name)
    if sequence is None:
        raise ValueError(
            f"{stream.name} is not FASTA, FASTQ or Stockholm, nor a table with a 'sequence' column"
        )
    identifier = usual_column(header, ID)
    others = list(set(range(len(header))) - {sequence, identifier})
    columns = label_columns(header, label_column, stream.name) or others * (len(others) == 1)
    origin = named(header, columns) if columns else None

    done = 0
    for grid in filter(None, grids):
        with naming(stream.name):
            sequences = grid.sequences(sequence)
        numbers = range(done + 1, done + len(grid) + 1)
        ids = list(map(str, numbers)) if identifier is None else grid.column(identifier)
        cells = list(map(grid.labels, columns)) or [[""] * len(grid)]
        labels = cells[0] if len(cells) == 1 else map(label_of, zip(*cells, strict=True))
        yield Records(ids, sequences, Labels(labels, origin=origin))
        done += len(grid)


def _sequence_column(layout: Layout, name: str) -> int | None:
    """The column that is headed as sequences or, failing that, the one that looks like them."""
    sample = [cells for _, cells in layout.sample[:_SAMPLE_ROWS]]

    def mostly(pattern: re.Pattern[str], column: int) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cells[column])) for cells in sample) > len(sample)

    column = usual_column(layout.header, SEQUENCE)
    if column is not None and (not sample or mostly(_RESIDUES, column)):
        return column
    long = {i for cells in sample for i, cell in enumerate(cells) if _LONG_SEQUENCE.match(cell)}
    column = next((column for column in sorted(long) if mostly(_LONG_SEQUENCE, column)), None)
    if column is not None and _LONG_SEQUENCE.fullmatch(layout.header[column]):
        raise ValueError(f"{name} starts with a sequence: add a header such as id,sequence,label")
    return column
