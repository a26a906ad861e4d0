"""Reads the records that a saved model is asked about."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from motifier.base.cluster import on_cluster
from motifier.base.model import Model
from motifier.base.runtime import report
from motifier.data.batch import OTHER_ALPHABET
from motifier.io.formats import naming, open_stream
from motifier.io.sequences.mates import iter_pairs
from motifier.io.sequences.reader import iter_query_batches
from motifier.io.streams import read_ahead
from motifier.models.sequence import SequenceModel


class Batch(NamedTuple):
    """Some ids, their records and any mates as the model takes them, and their input's number."""

    ids: Any
    records: Any
    mates: Any = None
    sample: int = 0


def iter_queries(
    model: Model,
    inputs: tuple[str, ...],
    transpose: bool = False,
    as_text: bool = False,
    mates: tuple[str, ...] = (),
) -> Iterator[Batch]:
    """The inputs in batches, of which there is at least one. Memory holds two at a time.

    Sequences come packed, unless they are wanted ``as_text`` or are to be sent to workers.
    """
    flat: Any = getattr(model, "flat", model)
    schema: Any = getattr(flat, "schema", None)
    if model.takes == "sequences":
        batches = _sequences(flat, inputs, mates, as_text or on_cluster())
    elif mates:
        raise ValueError("mates are for a model of sequences, and this one takes a table")
    else:
        batches = _rows(schema, inputs, transpose)

    done = 0
    for batch in read_ahead(batches):
        if done:
            report("Records", done, None)
        yield batch
        done += len(batch.ids)
    if not done:
        yield Batch([], schema.encode(np.empty((0, schema.width))) if schema else [])


def _rows(schema: Any, inputs: tuple[str, ...], transpose: bool) -> Iterator[Batch]:
    from motifier.io.tables.reader import iter_rows_for  # Sequences start without it.

    for sample, stream in enumerate(map(open_stream, inputs)):
        for ids, rows in iter_rows_for(schema, stream, transpose):
            yield Batch(ids, rows, sample=sample)


def _sequences(
    model: SequenceModel, inputs: tuple[str, ...], mates: tuple[str, ...], as_text: bool
) -> Iterator[Batch]:
    # The rows of translated sequences have more columns, so one table cannot hold both kinds.
    alphabet = None
    for sample, stream in enumerate(map(open_stream, inputs)):
        if mates:
            for first, second in iter_pairs(stream, open_stream(mates[sample])):
                yield Batch(first.ids, first.texts(), second.texts(), sample)
            continue
        for batch in iter_query_batches(stream):
            with naming(stream.name):
                found = model.query_alphabet(batch.alphabet or alphabet)
            if alphabet not in (None, found):
                raise ValueError(
                    f"{stream.name} holds {OTHER_ALPHABET[alphabet]} sequences, and an earlier "
                    "input does not: give them in separate runs"
                )
            alphabet = found
            batch = replace(batch, alphabet=found)
            records = batch.texts() if as_text else batch.for_model(found)
            yield Batch(batch.ids, records, sample=sample)
