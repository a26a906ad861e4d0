"""Reads tables of features from ARFF, CSV and TSV files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motifier.io.arff import LEVEL_SEPARATOR, read_arff
from motifier.io.delimited import as_utf8, find_column
from motifier.io.formats import Stream, open_stream
from motifier.io.headings import plain
from motifier.io.labelling import LabelTable, tidy
from motifier.io.sheet import iter_sheets
from motifier.io.streams import Source, stem
from motifier.table.schema import Schema

# Headings, in lower case and without spaces or punctuation.
_LABEL = ("class", "label", "labels", "target")
_ID = re.compile(r"|unnamed0|id|idref|name|sample|entry|accession|identifier|(sample|row)name")
_ID_SUFFIX = re.compile(r".*([\W_](id|ID|Id)|[a-z](ID|Id))|sampleid")
# In fewer rows than this, a column of categories may well have no two alike.
_MANY_ROWS = 20
_BATCH_BYTES = 1 << 23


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
    ids: list[str]
    hierarchy: str | None = None

    def __repr__(self) -> str:
        return f"<Table of {len(self.X)} rows and {self.X.shape[1]} features>"


def read_table(
    source: Source | Stream,
    *,
    labels: Source | None = None,
    label_column: str | Literal[False] | None = None,
    transpose: bool = False,
    like: Schema | None = None,
) -> Table:
    """Read an ARFF, CSV or TSV file, compressed or not, into memory.

    The labels are in the column named ``class``, ``label`` or ``target``, or else in the last. Ids
    are in the column ``id``, or in the first if it is headed as such or is text with no two alike.

    Parameters
    ----------
    source : path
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
    stream = open_stream(source)
    own_column = label_column if labels is None else False
    [table] = _iter_tables(stream, own_column, transpose, like, labels is not None, np.inf)
    if labels is None:
        return table
    if labels == "filename":
        found = [stem(stream.name)] * len(table.ids)
    else:
        lookup = LabelTable(labels, label_column or None)
        found = list(map(lookup.label, table.ids))
        if table.ids and not any(found):
            raise ValueError(
                f"{lookup.name} has no label for any id of {stream.name}, such as "
                f"{table.ids[0]!r}" + ("" if transpose else ": does the table need --transpose?")
            )
    return Table(table.X, _texts(pd.Series(found), _label), table.ids)


def iter_rows_for(
    schema: Schema, stream: Stream, transpose: bool
) -> Iterator[tuple[list[str], pd.DataFrame]]:
    """Batches of ids, and of whichever of a model's columns a file has."""
    if stream.format == "empty":
        return
    for table in _iter_tables(stream, False, transpose, schema, True, _BATCH_BYTES):
        # Columns without names go by position, and labels after them are passed over.
        is_labelled = schema.names is None and table.X.shape[1] == schema.width + 1
        yield table.ids, table.X.iloc[:, :-1] if is_labelled else table.X


def _iter_tables(
    stream: Stream,
    label_column: str | Literal[False] | None,
    transpose: bool,
    like: Schema | None,
    needs_ids: bool,
    size: float,
) -> Iterator[Table]:
    known = set(like.names or ()) if like else set()
    nominal = {like.name(column) for column in like.categories} if like else set()

    def roles(names: list[str], label: str | None = None) -> tuple[list[int], int | None]:
        """The columns to read, and the one among them that holds the labels."""
        named = [i for i, name in enumerate(names) if name.casefold() in _LABEL]
        named = [i for i in named if names[i] not in known]
        if label_column is False:
            column = None
        elif label := label_column or label:
            column = find_column(names, label, stream.name)
        else:
            ids = _id_column(names) if _is_id_heading(names[_id_column(names)]) else None
            spare = [i for i, name in enumerate(names) if name not in known and i != ids]
            column = [*named, *spare[-1:], None][0]
        if known:
            others = _id_column(names), column
            return [i for i, name in enumerate(names) if name in known or i in others], column
        return [i for i in range(len(names)) if column is not None or i not in named], column

    if stream.format == "arff":
        if transpose:
            raise ValueError(f"{stream.name} is an ARFF file, which cannot be transposed")
        text = b"".join(as_utf8(stream.blocks, stream.name)).decode(errors="replace")
        frame, hierarchical = read_arff(text, stream.name)
        columns, label = roles(list(frame.columns), hierarchical)
        heading = None if label is None else frame.columns[label]
        separator = LEVEL_SEPARATOR if hierarchical and heading == hierarchical else None
        frame = frame if len(columns) == frame.shape[1] else frame.iloc[:, columns]
        yield _table(frame, heading, known, needs_ids, 0, separator)
    elif stream.format == "delimited":
        done = 0
        for sheet in iter_sheets(stream, transpose, size):
            names = sheet.names
            columns, label = roles(names)
            texts = {i for i in columns if names[i] in nominal or i == label}
            if names[first := _id_column(names)] not in known and _is_id_heading(names[first]):
                texts.add(first)
            frame = sheet.frame(columns, texts, {i for i in columns if names[i] in known})
            yield _table(frame, None if label is None else names[label], known, needs_ids, done)
            done += len(frame)
    else:
        what = "is empty" if stream.format == "empty" else "holds sequences, not a table"
        raise ValueError(f"{stream.name} {what}")


def _table(
    frame: pd.DataFrame,
    label: str | None,
    known: set[str],
    needs_ids: bool,
    done: int,
    hierarchy: str | None = None,
) -> Table:
    """Take the labels and the ids out of a frame, whose first row follows ``done`` others."""
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    y = np.full(len(frame), None) if label is None else _texts(frame.pop(label), _label)
    for row in np.flatnonzero(y == label)[:1] if label else ():
        if frame.iloc[row].tolist() == frame.columns.tolist():
            raise ValueError(f"row {done + row + 1} repeats the header: were files joined?")
    ids = [f"{row}" for row in range(done + 1, done + len(frame) + 1)]
    names = frame.columns.tolist()
    if names and (first := names[_id_column(names)]) not in known:
        column = frame[first]
        is_text = column.dtype.kind != "f" and first.casefold() not in _LABEL
        distinct = column.is_unique and (needs_ids or len(frame) >= _MANY_ROWS)
        are_names = is_text and (distinct or bool(known))
        if are_names or _is_id_heading(first):
            given = [text or "" for text in _texts(frame.pop(first))]
            ids = given if first or any(given) else ids
        elif known:
            del frame[first]
    return Table(frame, y, ids, hierarchy)


def _id_column(names: list[str]) -> int:
    """Where the ids are, if there are any."""
    headed = (i for i, name in enumerate(names) if name in ("id", "ID", "Id"))
    return 0 if _is_id_heading(names[0]) else next(headed, 0)


def _is_id_heading(name: str) -> bool:
    return bool(_ID.fullmatch(plain(name)) or _ID_SUFFIX.fullmatch(name))


def _texts(column: pd.Series[Any], clean: Callable[[Any], Any] = str) -> NDArray[np.object_]:
    """A column's cells as cleaned text, or ``None`` where they are missing."""
    codes, values = pd.factorize(column)
    texts = (f"{value:.15g}" if isinstance(value, float) else value for value in values.tolist())
    return np.fromiter([*map(clean, texts), None], object)[codes]


def _label(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    return None if text == "?" else tidy([text])[0] or None
