"""Reads labelled records of either kind, for the commands that train."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from motifier.base.registry import Input
from motifier.data.schema import Schema
from motifier.data.table import Encoded, NamedColumns, is_sparse
from motifier.io.formats import Stream, open_stream
from motifier.io.sequences.reader import read_sequences
from motifier.io.sequences.table import holds_sequences
from motifier.io.streams import Source
from motifier.io.tables.reader import Rows, for_model, read_rows
from motifier.io.tables.sheet import UNTYPED

log = logging.getLogger(__name__)

# In more rows than this, most labels occur twice.
_FEW_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    """Sequences or a table, their labels, any separator that the file gave, and their ids."""

    holds: Input
    X: Any
    y: Any
    hierarchy: str | None = None
    ids: Sequence[str] = ()


def read_dataset(
    sources: Sequence[Source],
    *,
    labels: Source | None = None,
    label_regex: str | None = None,
    label_column: str | None = None,
    transpose: bool = False,
    like: Dataset | None = None,
) -> Dataset:
    """Read files as `read_sequences` or `read_table` does, whichever suits them.

    A test set is read ``like`` its training set: as the same kind, with columns of the same types.
    """
    streams = list(map(open_stream, sources))
    are_sequences = (
        like.holds == "sequences" if like else not transpose and holds_sequences(streams[0])
    )
    if are_sequences:
        records = read_sequences(
            streams, labels=labels, label_regex=label_regex, label_column=label_column
        )
        if like is not None and not records:
            raise ValueError(f"{streams[0].name} has no sequences to test on")
        if like is None:
            records.labels.check()
        return Dataset("sequences", records.sequences, records.labels, ids=records.ids)
    if label_regex is not None:
        raise ValueError("--label-regex reads sequence headers; for a table use --label-column")

    read = partial(read_rows, labels=labels, label_column=label_column, transpose=transpose)
    data = _read_tables(streams, read, Schema.of(like.X) if like else None)
    if like is None:
        _check_labels(data.y, labels is None and label_column is None, streams[0].name)
    return data


def _read_tables(streams: list[Stream], read: Callable[..., Rows], like: Schema | None) -> Dataset:
    """Tables with the same columns, whose types are those of ``like`` or else of the first."""
    first = read(streams[0], like=like)
    schema = like or _schema_of(first.features, streams[0])
    if len(streams) == 1:
        return Dataset(
            "table", for_model(schema, first.features), first.y, first.hierarchy, first.ids
        )
    tables = [first]
    for stream in streams[1:]:
        tables.append(table := read(stream, like=schema))
        if odd := set(table.features.columns) ^ set(first.features.columns):
            raise ValueError(f"only one of {streams[0].name} and {stream.name} has {min(odd)!r}")
        schema = like or _including(schema, table.features, stream)
    X = _stacked([schema.encode(table.features) for table in tables])
    y = np.concatenate([table.y for table in tables])
    return Dataset("table", X, y, first.hierarchy, [name for table in tables for name in table.ids])


def _schema_of(features: NamedColumns, stream: Stream) -> Schema:
    """Only ARFF says whether a column with no value holds numbers."""
    schema = Schema.of(features)
    if stream.format == "arff":
        return schema
    untyped = dict.fromkeys(features.blank_columns(), UNTYPED)
    return replace(schema, categories=schema.categories | untyped)


def _including(schema: Schema, features: NamedColumns, stream: Stream) -> Schema:
    """With a further file's categories, and its types for the columns that had none."""
    theirs = _schema_of(features[schema.names or []], stream).categories
    merged = schema.including(features).categories
    untyped = [column for column, values in schema.categories.items() if values == UNTYPED]
    merged |= {column: theirs.get(column, []) for column in untyped}
    return replace(schema, categories={column: kind for column, kind in merged.items() if kind})


def _check_labels(y: Any, column_is_guessed: bool, name: str) -> None:
    counts = Counter(y.tolist())
    for label in filter(counts.__contains__, ("NA", "na", "null", "None")):
        log.warning("Warning: the label %s is taken as a class; leave a missing label blank", label)
    single = [label for label, count in counts.items() if count == 1 and label is not None]
    if column_is_guessed and len(y) > _FEW_ROWS and 2 * len(single) > len(y):
        raise ValueError(
            f"{name}: most labels, such as {single[-1]!r}, occur once: say where the classes are "
            "with --label-column or --labels, or add --transpose"
        )


def _stacked(parts: list[Encoded]) -> Encoded:
    """The rows of several tables of one schema."""
    matrices = [part.matrix for part in parts]
    if not any(map(is_sparse, matrices)):
        return replace(parts[0], matrix=np.concatenate(matrices))
    from scipy import sparse

    return replace(parts[0], matrix=sparse.vstack(list(map(sparse.csr_array, matrices)), "csr"))
