"""Reads the records that a saved model is asked about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from motifier.io.formats import open_stream
from motifier.io.sequences import parse
from motifier.model import Model
from motifier.runtime import report


def iter_queries(model: Model, inputs: tuple[str, ...]) -> Iterator[tuple[list[str], Any]]:
    """The ids and the records of each batch, in bounded memory. There is at least one batch."""
    done = 0
    for source in inputs:
        for records in parse(open_stream(source)):
            if done:
                report("Records", done, None)
            yield records.ids, records.sequences
            done += len(records)
    if not done:
        yield [], []
