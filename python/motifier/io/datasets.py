"""Reads labelled records of either kind, for the commands that train."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from motifier.io.formats import open_stream
from motifier.io.sequence_table import holds_sequences
from motifier.io.sequences import read_sequences
from motifier.io.streams import Source
from motifier.registry import Input

log = logging.getLogger(__name__)

_FEW_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    """Sequences or a data frame, their labels, any separator that the file gave, and their ids."""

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
    if like.holds == "sequences" if like else not transpose and holds_sequences(streams[0]):
        records = read_sequences(
            streams, labels=labels, label_regex=label_regex, label_column=label_column
        )
        if like is None:
            records.labels.check()
        return Dataset("sequences", records.sequences, records.labels, ids=records.ids)
    if label_regex is not None:
        raise ValueError("--label-regex reads sequence headers; for a table use --label-column")

    import pandas as pd

    from motifier.io.tables import Table, read_table
    from motifier.table.schema import Schema

    schema = Schema.of(like.X) if like else None
    tables: list[Table] = []
    for stream in streams:
        table = read_table(
            stream, labels=labels, label_column=label_column, transpose=transpose, like=schema
        )
        if tables and (odd := set(table.X.columns) ^ set(tables[0].X.columns)):
            raise ValueError(f"only one of {streams[0].name} and {stream.name} has {min(odd)!r}")
        tables.append(table)
        schema = schema or (Schema.of(table.X) if len(streams) > 1 else None)
    y = np.concatenate([table.y for table in tables])
    if like is None and (y == "NA").any():
        log.warning("Warning: the label NA is taken as a class; leave a missing label blank")
    if like is None and labels is None and label_column is None:
        distinct = pd.Series(y).value_counts()
        if len(y) > _FEW_ROWS and 2 * (distinct == 1).sum() > len(y):
            raise ValueError(
                f"{streams[0].name}: most labels, such as {distinct.index[-1]!r}, occur once: say "
                "where the classes are with --label-column or --labels, or add --transpose"
            )
    X = pd.concat([table.X for table in tables], ignore_index=True) if tables[1:] else tables[0].X
    ids = [name for table in tables for name in table.ids]
    return Dataset("table", X, y, tables[0].hierarchy, ids)
