"""Reads the records that a saved model is asked about."""

from __future__ import annotations

from collections.abc import Iterator
from contextvars import copy_context
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import numpy as np

from motifier.base.cluster import on_cluster
from motifier.base.model import Model
from motifier.base.runtime import report, thread_count
from motifier.io.formats import open_stream
from motifier.io.sequences.reader import iter_query_batches

T = TypeVar("T")

Batch = tuple[Any, Any]
"""Some ids, and their records as the model takes them."""


def iter_queries(
    model: Model, inputs: tuple[str, ...], transpose: bool = False, as_text: bool = False
) -> Iterator[Batch]:
    """The inputs in batches, of which there is at least one. Memory holds two at a time.

    Sequences come packed, unless they are wanted ``as_text`` or are to be sent to workers.
    """
    flat: Any = getattr(model, "flat", model)
    schema: Any = getattr(flat, "schema", None)
    as_text = as_text or on_cluster()

    def read() -> Iterator[Batch]:
        for stream in map(open_stream, inputs):
            if model.takes == "table":
                from motifier.io.tables.reader import iter_rows_for  # Sequences start without it.

                yield from iter_rows_for(schema, stream, transpose)
            else:
                for batch in iter_query_batches(stream):
                    yield batch.ids, batch.texts() if as_text else batch.for_model(flat.alphabet)

    done = 0
    for ids, records in read_ahead(read()):
        if done:
            report("Records", done, None)
        yield ids, records
        done += len(ids)
    if not done:
        yield [], schema.encode(np.empty((0, schema.width))) if schema else []


def read_ahead(batches: Iterator[T]) -> Iterator[T]:
    """Read each batch on another thread, while the caller computes with the one before."""
    if thread_count() == 1:
        yield from batches
        return
    outcomes = SimpleQueue[T | BaseException | None]()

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
