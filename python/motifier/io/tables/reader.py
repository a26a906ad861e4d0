"""Reads tables of features from ARFF, CSV and TSV files."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from motifier.data.records import RowNumbers
from motifier.data.schema import Schema
from motifier.data.table import NamedColumns, Nominal
from motifier.io.delimited import BATCH_BYTES
from motifier.io.formats import Stream, open_stream
from motifier.io.headings import named
from motifier.io.labels.spelling import spell
from motifier.io.labels.table import LabelTable, label_of
from motifier.io.streams import Source, stem
from motifier.io.tables.arff import CLASS_JOINER, LEVEL_SEPARATOR, Arff
from motifier.io.tables.roles import Roles, assign_roles
from motifier.io.tables.serials import MANY_ROWS, serial_columns
from motifier.io.tables.sheet import Sheet, TransposedSheet, iter_sheets

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rows:
    """A `Table`, or a batch of one, whose features are not yet a data frame.

    ``origin`` says where the labels were found.
    """

    features: NamedColumns
    y: NDArray[np.object_]
    ids: Sequence[str]
    hierarchy: str | None = None
    origin: str | None = None


@dataclass(frozen=True, repr=False)
class Table:
    """A table of features, with a label and an id for each row.

    Attributes
    ----------
    X : DataFrame
        Numeric columns are floats, and nominal ones categorical.
    y : ndarray of object
        The labels as text, and ``None`` where a row has none.
    ids : list of str
        The table's ids, or its row numbers from 1.
    hierarchy : str or None
        The separator of the labels' levels, if the file declares them hierarchical.
    """

    X: pd.DataFrame
    y: NDArray[np.object_]
    _ids: Sequence[str]
    hierarchy: str | None = None

    @cached_property
    def ids(self) -> list[str]:
        return list(self._ids)

    def __repr__(self) -> str:
        return f"<Table of {len(self.X)} rows and {self.X.shape[1]} features>"


def read_table(
    source: Source | IO[Any] | Stream,
    *,
    labels: Source | None = None,
    label_column: str | Literal[False] | None = None,
    transpose: bool = False,
    like: Schema | None = None,
) -> Table:
    """Read an ARFF, CSV or TSV file, compressed or not, into memory.

    The labels are in the column named ``class``, ``label`` or ``target``, or else in the last. Ids
    are in the column ``id``, or in the first if it is headed as such or is text with no two alike.
    Serial numbers are no feature.

    Parameters
    ----------
    source : path or open file
        ``"-"`` is standard input.
    labels : "filename" or path, optional
        Label the rows by the file's name, or from a table of ids and labels.
    label_column : str or False, optional
        The labels' column, in this table or in the one given as ``labels``. False if there is none.
    transpose : bool, default False
        The file has a row for each feature, and a column for each record.
    like : Schema, optional
        A model's ``schema``. Its columns get the types that they had in training.
    """
    rows = read_rows(open_stream(source), labels, label_column, transpose, like)
    return Table(rows.features.to_frame(), rows.y, rows.ids, rows.hierarchy)


def read_rows(
    stream: Stream,
    labels: Source | None,
    label_column: str | Literal[False] | None,
    transpose: bool,
    like: Schema | None,
    hierarchy: str | None = None,
) -> Rows:
    """`read_table` without pandas. ``hierarchy`` is the separator of paths, if one was named."""
    own_column = label_column if labels is None else False
    lookup = (
        None if not labels or labels == "filename" else LabelTable(labels, label_column or None)
    )
    if lookup:
        lookup.load()
    needs_ids = labels is not None
    [rows] = _iter_rows(stream, own_column, transpose, like, needs_ids, math.inf, lookup, hierarchy)
    if labels is None:
        return rows
    if lookup is None:
        found = [stem(stream.name)] * len(rows.ids)
    else:
        found = lookup.labels(rows.ids)
        if rows.ids and not any(found):
            raise ValueError(
                f"{lookup.name} has no label for any id of {stream.name}, such as "
                f"{rows.ids[0]!r}" + ("" if transpose else ": does the table need --transpose?")
            )
    y = np.array(_labels(found, hierarchy), dtype=object)
    return replace(
        rows, y=y, hierarchy=None, origin=lookup.origin if lookup else "the files' names"
    )


def iter_rows_for(
    schema: Schema, stream: Stream, transpose: bool
) -> Iterator[tuple[Sequence[str], Any]]:
    """Batches of ids, and of features as a model with this schema takes them."""
    if stream.format == "empty":
        return
    for rows in _iter_rows(stream, False, transpose, schema, True, BATCH_BYTES):
        features = rows.features
        if schema.names and set(schema.names).isdisjoint(features.columns):
            raise ValueError(
                f"{stream.name} has none of the model's columns, such as {schema.names[0]!r}"
                + ("" if transpose else ": does it need --transpose?")
            )
        # Columns without names go by position, and labels after them are passed over.
        if schema.names is None and features.shape[1] == schema.width + 1:
            features = features.select(range(schema.width))
        yield rows.ids, for_model(schema, features)


def for_model(schema: Schema, features: NamedColumns) -> Any:
    """Features, encoded if all are there. A model that selects columns does without the others."""
    return schema.encode(features) if features.shape[1] == schema.width else features.to_frame()


def _iter_rows(
    stream: Stream,
    label_column: str | Literal[False] | None,
    transpose: bool,
    like: Schema | None,
    needs_ids: bool,
    size: float,
    lookup: LabelTable | None = None,
    hierarchy: str | None = None,
) -> Iterator[Rows]:
    known = set(like.names or ()) if like else set()
    done = 0
    for part in _parts(stream, transpose, like, size):
        hierarchical = part.hierarchical if isinstance(part, Arff) else None
        wanted = hierarchical if label_column is None else label_column
        roles = assign_roles(part.names, wanted, known, lookup.key if lookup else None, stream.name)
        if isinstance(part, Sheet) and part.descriptions:
            roles = roles._replace(
                features=[i for i in roles.features if i not in part.descriptions]
            )
        features, ids = _features_and_ids(part, roles, bool(known), needs_ids, lookup)
        is_declared = [part.names[column] for column in roles.labels] == [hierarchical]
        columns = list(map(part.texts, roles.labels))
        if not columns:
            y = np.empty(len(features), object)
        elif len(columns) == 1:
            convert = _paths if is_declared else partial(_labels, hierarchy=hierarchy)
            y = _cells(columns[0], convert, None)
        else:
            ranks = zip(*(_cells(column, list, "") for column in columns), strict=True)
            y = np.array(_labels(list(map(label_of, ranks)), hierarchy), dtype=object)
        numbers = RowNumbers(range(done + 1, done + len(features) + 1))
        origin = named(part.names, roles.labels) if columns else None
        separator = LEVEL_SEPARATOR if is_declared else None
        yield Rows(features, y, ids if any(ids) else numbers, separator, origin)
        done += len(features)


def _parts(
    stream: Stream, transpose: bool, like: Schema | None, size: float
) -> Iterable[Sheet | Arff]:
    if stream.format == "delimited":
        return iter_sheets(stream, transpose, like, size)
    if stream.format != "arff":
        what = "is empty" if stream.format == "empty" else "holds sequences, not a table"
        raise ValueError(f"{stream.name} {what}")
    if transpose:
        raise ValueError(f"{stream.name} is an ARFF file, which cannot be transposed")
    return [Arff(stream)]


def _features_and_ids(
    part: Sheet | Arff,
    roles: Roles,
    features_are_known: bool,
    needs_ids: bool,
    lookup: LabelTable | None,
) -> tuple[NamedColumns, list[str]]:
    """Whatever its heading, a first column holds ids if it cannot be a feature."""
    features = part.read(roles.features)
    candidates = [(part.names[column], part.texts(column)) for column in roles.ids]
    _, ids = max(candidates, key=lambda column: _merit(lookup, *column), default=("", None))
    if roles.maybe_ids is not None:
        place = roles.features.index(roles.maybe_ids)
        texts = features.nominal.get(place)
        if texts is None and (lookup or features_are_known):
            texts = _as_numbered_ids(part.texts(roles.maybe_ids), lookup)
        may_be_names = needs_ids or len(features) >= MANY_ROWS
        if features_are_known or (texts and may_be_names and _are_distinct(texts)):
            ids = texts
            features = features.select([i for i in range(features.shape[1]) if i != place])
    if not features_are_known and not isinstance(part, TransposedSheet):
        features, ids = _without_serials(part, features, ids)
    return features, _cells(ids, list, "").tolist() if ids else []


def _without_serials(
    part: Sheet | Arff, features: NamedColumns, ids: Nominal | None
) -> tuple[NamedColumns, Nominal | None]:
    """Serial numbers are the ids, if there are no others."""
    if not (serial := serial_columns(features, ids is not None)):
        return features, ids
    for place in serial:
        log.info("The column %r holds serial numbers: it is no feature", features.columns[place])
    kept = [place for place in range(features.shape[1]) if place not in serial]
    return features.select(kept), ids or part.texts(part.names.index(features.columns[serial[0]]))


def _as_numbered_ids(column: Nominal, lookup: LabelTable | None) -> Nominal | None:
    """A column of numbers, if they are distinct, and either have labels or are whole."""
    names = column.categories.tolist()
    are_names = lookup.knows(names) if lookup else all(map(str.isdigit, names))
    return column if are_names and _are_distinct(column) else None


def _merit(lookup: LabelTable | None, heading: str, ids: Nominal) -> tuple[bool, ...]:
    """Of several columns of ids, that of the labels is best, and one that only counts worst."""
    names = ids.categories.tolist()
    labelled = (heading == lookup.key, lookup.knows(names)) if lookup else ()
    return *labelled, not all(map(str.isdigit, names))


def _are_distinct(column: Nominal) -> bool:
    return bool(np.bincount(column.codes.astype(np.intp) + 1).max(initial=0) <= 1)


def _cells(
    column: Nominal, convert: Callable[[list[str]], Iterable[Any]], missing: Any
) -> NDArray[np.object_]:
    """A column's cells. Each distinct text is converted once."""
    return np.fromiter([*convert(column.categories.tolist()), missing], object).take(column.codes)


def _labels(texts: list[str], hierarchy: str | None) -> list[str | None]:
    return [None if label in ("", "?") else label for label in spell(texts, hierarchy)]


def _paths(texts: list[str]) -> list[Any]:
    """The labels of a ``hierarchical`` attribute. Several classes make a tuple."""
    pairs = zip(texts, _labels(texts, LEVEL_SEPARATOR), strict=True)
    return [tuple(text.split(CLASS_JOINER)) if CLASS_JOINER in text else one for text, one in pairs]
