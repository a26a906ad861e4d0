"""Where labels come from, when not from the records themselves."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Iterable

from motifier.base.labels import split_label, unified
from motifier.data.records import Labels, Records
from motifier.io.delimited import NUMBER, iter_rows, split_header
from motifier.io.formats import open_stream
from motifier.io.headings import KEY, LABEL, find_column, listed, usual_column
from motifier.io.streams import Source, stem

_PFAM_VERSION = re.compile(r"(?<![A-Za-z0-9])(PF\d{5})\.\d+(?![.\w])")
# What spreadsheets and data frames write for a blank. "NA" is also a gene, and stays a label.
_BLANKS = frozenset(["#N/A", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "\\N", "-.-.-.-"])


def tidy(labels: Iterable[str]) -> list[str]:
    """Labels in their `unified` spelling, without a Pfam version. One for "missing" is blank.

    Examples
    --------
    >>> tidy([" PF13649.6", "1.10", "#N/A"])
    ['PF13649', '1.10', '']
    """
    labels = list(labels)
    changed = {label: text for label in set(labels) if (text := _tidied(label)) != label}
    return [changed.get(label, label) for label in labels] if changed else labels


def _tidied(label: str) -> str:
    text = "; ".join(dict.fromkeys(map(unified, split_label(label))))
    if "PF" in text:
        return _PFAM_VERSION.sub(r"\1", text)
    return "" if text in _BLANKS else text


def find_id(identifier: str, keys: Container[str]) -> str | None:
    """The key under which a table lists a record: its id, or the accession within it.

    Examples
    --------
    >>> [find_id(name, {"P1", "P2"}) for name in ("sp|P1|NAME", "P2|reviewed|name", "P3")]
    ['P1', 'P2', None]
    """
    if identifier in keys:
        return identifier
    return next((key for key in identifier.split("|")[:2] if key in keys), None)


class LabelTable:
    """A CSV or TSV file of ids and labels: under the usual headings, or else in that order.

    Attributes
    ----------
    key : str or None
        The heading of the ids.
    """

    def __init__(self, source: Source, column: str | None) -> None:
        stream = open_stream(source)
        self.name = stream.name
        rows = list(iter_rows(stream.blocks, self.name))
        header, _ = split_header(iter(rows), self.name)
        key, value = self._columns(header, column)
        self.key = None if NUMBER.fullmatch(header[key]) else header[key] or None
        # A header or a title is just a row whose id no record has.
        self._labels: dict[str, str] = {}
        self._rivals: dict[str, str] = {}
        for _, cells in rows:
            label = cells[value] if len(cells) > max(key, value) else ""
            if label and self._labels.setdefault(cells[key], label) != label:
                self._rivals[cells[key]] = label
        self._used: set[str] = set()

    def _columns(self, header: list[str], column: str | None) -> tuple[int, int]:
        """Where the ids and the labels are."""
        if len(header) < 2:
            raise ValueError(
                f"{self.name} has one column: it needs ids and labels, separated by commas, "
                "semicolons or tabs"
            )
        key = usual_column(header, KEY)
        if column is not None:
            value = find_column(header, column, self.name)
        elif (usual := usual_column(header, LABEL)) is not None:
            value = usual
        elif len(header) > 2:
            raise ValueError(
                f"{self.name} has {len(header)} columns: name the labels' with --label-column, "
                f"or keep only the ids and the labels; its first row is {listed(header)}"
            )
        else:
            value = int(not key)
        return int(value == 0) if key is None else key, value

    def knows(self, identifiers: Collection[str]) -> bool:
        """Whether most of these ids have a label."""
        known = sum(find_id(name, self._labels) is not None for name in identifiers)
        return 2 * known > len(identifiers)

    def label(self, identifier: str) -> str:
        """An id's label, or a blank."""
        if (key := find_id(identifier, self._labels)) is None:
            return ""
        if key in self._rivals:
            labels = sorted([self._labels[key], self._rivals[key]])
            raise ValueError(f"{self.name} gives {identifier!r} several labels: {labels}")
        if identifier in self._used:
            raise ValueError(f"two records have the id {identifier!r}, so {self.name} is ambiguous")
        self._used.add(identifier)
        return self._labels[key]


class Labeller:
    """Applies the label options of `motifier.read_sequences` to records."""

    def __init__(self, labels: Source | None, regex: str | None, column: str | None) -> None:
        if labels is not None and regex is not None:
            raise ValueError("give either labels or label_regex, not both")
        try:
            self._regex = None if regex is None else re.compile(regex)
        except re.error as error:
            raise ValueError(f"label_regex is not a regular expression: {error}") from None
        self._by_filename = labels == "filename"
        self._table = None if labels is None or self._by_filename else LabelTable(labels, column)
        self.column = None if self._table else column

    def relabel(self, records: Records, source_name: str) -> Records:
        labels: Iterable[str] = records.labels
        if self._by_filename:
            labels = [stem(source_name)] * len(records)
        elif self._table:
            labels = map(self._table.label, records.ids)
        elif self._regex:
            headers = (
                f"{id} {rest}".rstrip() for id, rest in zip(records.ids, labels, strict=True)
            )
            group = min(self._regex.groups, 1)
            labels = ((match and match[group]) or "" for match in map(self._regex.search, headers))
        names = records.labels.names
        names = dict(zip(tidy(names), names.values(), strict=True))
        return Records(records.ids, records.sequences, Labels(tidy(labels), names))
