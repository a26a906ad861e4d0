"""Reads the records that a saved model is asked about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextvars import copy_context
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from motifier.base.model import Model
from motifier.base.runtime import report, thread_count
from motifier.data.batch import of_one_alphabet
from motifier.io.formats import open_stream
from motifier.io.sequences.reader import parse

Batch = tuple[Sequence[str], Any]
"""Some ids, and their records as the model takes them."""


def iter_queries(model: Model, inputs: tuple[str, ...], transpose: bool = False) -> Iterator[Batch]:
    """The inputs in batches, of which there is at least one. Memory holds two at a time."""
    schema: Any = getattr(getattr(model, "flat", model), "schema", None)

    def read() -> Iterator[Batch]:
        for stream in map(open_stream, inputs):
            if model.takes == "table":
                from motifier.io.tables.reader import iter_rows_for  # Sequences start without it.

                yield from iter_rows_for(schema, stream, transpose)
            else:
                batches = of_one_alphabet(parse(stream))
                yield from ((records.ids, records.sequences) for records in batches)

    done = 0
    for ids, records in _read_ahead(read()) if thread_count() > 1 else read():
        if done:
            report("Records", done, None)
        yield ids, records
        done += len(ids)
    if not done:
        yield [], schema.encode(np.empty((0, schema.width))) if schema else []


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read each batch on another thread, while the caller computes with the one before."""
    outcomes = SimpleQueue[Batch | BaseException | None]()

    def read_next() -> None:
        try:
            outcomes.put(next(batches, None))
        except BaseException as error:
            outcomes.put(error)

    def start() -> None:
        # An executor's thread would keep the process from ending while it waits on a silent pipe.
        Thread(target=copy_context().run, args=[read_next], daemon=True).start()

    start()
    while (outcome := outcomes.get()) is not None:
        if isinstance(outcome, BaseException):
            raise outcome
        start()
        yield outcome
