"""Reads labelled records of either kind, for the commands that train."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from motifier.base.label_lists import LIST_SEPARATOR, find_lists
from motifier.base.lineages import taxonomic_separator
from motifier.base.registry import Input
from motifier.data.schema import UNTYPED, Schema
from motifier.data.table import Encoded, NamedColumns, is_sparse
from motifier.io.formats import Stream, open_stream
from motifier.io.labels.labelling import Labeller
from motifier.io.sequences.reader import read_labelled
from motifier.io.sequences.table import holds_sequences
from motifier.io.streams import Source
from motifier.io.tables.reader import Rows, for_model, read_rows

log = logging.getLogger(__name__)

# In more rows than this, most labels occur twice.
_FEW_ROWS = 20


@dataclass(frozen=True)
class Dataset:
    """Sequences or a table, their labels, any separator that the file gave, their ids, and where
    the labels were found."""

    holds: Input
    X: Any
    y: Any
    hierarchy: str | None = None
    ids: Sequence[str] = ()
    origin: str | None = None

    def describe_labels(self, has_tree: bool) -> Iterator[str]:
        """Where the labels came from, with an example, so that the wrong text shows at once."""
        row = next((row for row, label in enumerate(self.y) if label), None)
        if row is None:
            return
        yield f"Labels from {self.origin}: {self.ids[row]} is {self.y[row]!r}"
        labels = {label for label in self.y if isinstance(label, str)}
        if lists := find_lists(labels, [LIST_SEPARATOR]):
            count = sum(label in lists for label in self.y)
            yield f"{count} records have several labels, such as {min(lists)!r}"
        if twins := _twins(labels):
            yield "The labels {!r} and {!r} are two classes, though spelt alike".format(*twins)
        if not has_tree and (separator := taxonomic_separator(labels)):
            yield f"To make calls at any rank of these lineages, add --hierarchy '{separator}'"


def _twins(labels: set[str]) -> tuple[str, str] | None:
    """Two labels that differ only in their case, their letters' width or a final full stop."""
    first: dict[str, str] = {}
    for label in sorted(labels):
        twin = first.setdefault(normalize("NFKC", label).casefold().removesuffix("."), label)
        if twin != label:
            return twin, label
    return None


def read_dataset(
    sources: Sequence[Source],
    *,
    labels: Source | None = None,
    label_regex: str | None = None,
    label_column: str | None = None,
    transpose: bool = False,
    like: Dataset | None = None,
    hierarchy: str | None = None,
) -> Dataset:
    """Read files as `read_sequences` or `read_table` does, whichever suits them.

    A test set is read ``like`` its training set: as the same kind, with columns of the same types.
    ``hierarchy`` is the separator of labels that are paths, if the user named one.
    """
    first = open_stream(sources[0])
    # There may be a file for each class, and more of them than a process may hold open.
    streams = chain([first], map(open_stream, sources[1:]))
    are_sequences = like.holds == "sequences" if like else not transpose and holds_sequences(first)
    if are_sequences:
        records = read_labelled(streams, Labeller(labels, label_regex, label_column, hierarchy))
        if like is not None and not records:
            raise ValueError(f"{first.name} has no sequences to test on")
        if like is None:
            records.labels.check()
        origin = records.labels.origin
        return Dataset("sequences", records.sequences, records.labels, None, records.ids, origin)
    if label_regex is not None:
        raise ValueError("--label-regex reads sequence headers; for a table use --label-column")

    read = partial(
        read_rows,
        labels=labels,
        label_column=label_column,
        transpose=transpose,
        hierarchy=hierarchy,
    )
    data = _read_tables(streams, read, Schema.of(like.X) if like else None)
    if like is None:
        _check_labels(data.y, labels is None and label_column is None, first.name)
    return data


def _read_tables(
    streams: Iterator[Stream], read: Callable[..., Rows], like: Schema | None
) -> Dataset:
    """Tables with the same columns, whose types are those of ``like`` or else of the first."""
    first = read(leading := next(streams), like=like)
    schema, tables = like or _schema_of(first.features, leading), [first]
    for stream in streams:
        tables.append(table := read(stream, like=schema))
        if odd := set(table.features.columns) ^ set(first.features.columns):
            raise ValueError(f"only one of {leading.name} and {stream.name} has {min(odd)!r}")
        schema = like or _including(schema, table.features, stream)
    if len(tables) == 1:
        X = for_model(schema, first.features)
        return Dataset("table", X, first.y, first.hierarchy, first.ids, first.origin)
    X = _stacked([schema.encode(table.features) for table in tables])
    y = np.concatenate([table.y for table in tables])
    ids = [name for table in tables for name in table.ids]
    return Dataset("table", X, y, first.hierarchy, ids, first.origin)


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
