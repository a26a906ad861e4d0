"""Reads the records that a saved model is asked about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from motifier.io.formats import open_stream
from motifier.io.sequences import parse
from motifier.io.tables import iter_rows_for
from motifier.model import Model
from motifier.runtime import report
from motifier.table.schema import take_rows


def iter_queries(
    model: Model, inputs: tuple[str, ...], transpose: bool = False
) -> Iterator[tuple[list[str], Any]]:
    """The ids and the records of each batch, in bounded memory. There is at least one batch."""
    schema: Any = getattr(getattr(model, "flat", model), "schema", None)
    done = 0
    for stream in map(open_stream, inputs):
        if model.takes == "table":
            batches = iter_rows_for(schema, stream, transpose)
        else:
            batches = ((records.ids, records.sequences) for records in parse(stream))
        for ids, records in batches:
            if done:
                report("Records", done, None)
            yield ids, records
            done += len(ids)
    if not done:
        yield [], schema.encode(np.empty((0, schema.width))) if schema else []


def each_record(records: Any) -> Iterator[Any]:
    """The sequences of a batch, or its rows as tables of one."""
    if isinstance(records, list):
        return iter(records)
    return (take_rows(records, slice(row, row + 1)) for row in range(len(records)))
