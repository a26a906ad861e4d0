"""Labels from a table of their own, matched to records by id."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import chain, islice

from motifier.base.label_lists import LIST_SEPARATOR, find_lists
from motifier.base.lineages import LINEAGE_SEPARATOR, taxa
from motifier.io.delimited import NUMBER, SAMPLE_ROWS, Row, iter_rows, split_header
from motifier.io.formats import open_stream
from motifier.io.headings import key_columns, label_columns, listed, named, plain
from motifier.io.labels.layouts import without_strain
from motifier.io.streams import Source

# An accession of the INSDC or of RefSeq, before its version; and one of CARD.
_VERSIONED = re.compile(r"([A-Z]{1,6}_?[A-Z]{0,6}\d{5,})\.\d+")
_ACCESSION = re.compile(rf"{_VERSIONED.pattern}|ARO:\d+")
# So many records show which column has their ids.
_SAMPLE_IDS = 1000
# How SILVA's taxmap starts. The organism's name comes next.
_TAXMAP = ("primaryaccession", "start", "stop", "path")


def _keys(identifier: str) -> Iterator[str]:
    """The keys under which a table may list a record, best first."""
    yield identifier
    # USEARCH adds fields such as ";size=12".
    fields = re.split(r";\w+=", identifier, maxsplit=1)[0].split("|")
    for field in (*fields[:2], *filter(_ACCESSION.fullmatch, fields[2:])):
        yield field
        if versioned := _VERSIONED.fullmatch(field):
            yield versioned[1]


def find_id(identifier: str, keys: Container[str]) -> str | None:
    """The key under which a table lists a record: its id, or the accession within it.

    Examples
    --------
    >>> names = "sp|P1|NAME", "gi|7|gb|AB00012.1|", "P1;size=3", "P3"
    >>> [find_id(name, {"P1", "AB00012"}) for name in names]
    ['P1', 'AB00012', 'P1', None]
    """
    if identifier in keys:
        return identifier
    return next((key for key in _keys(identifier) if key in keys), None)


def label_of(cells: Sequence[str]) -> str:
    """The label in a row's one cell, or the lineage in its cells for each rank."""
    return cells[0] if len(cells) == 1 else LINEAGE_SEPARATOR.join(taxa(cells))


def _taxmap_rows(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Rows with the id that SILVA's FASTA headers have and, in a further cell, their lineage."""
    for line, cells in rows:
        accession, start, stop, path, organism = [*cells, *[""] * 5][:5]
        lineage = without_strain(f"{path.removesuffix(';')};{organism}")
        rest = [*cells, *[""] * width][1:width]
        yield line, [f"{accession}.{start}.{stop}", *rest, lineage]


class _Index:
    """The labels under the keys of one column."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self.several: dict[str, dict[str, None]] = {}

    def add(self, key: str, label: str) -> None:
        if label and (first := self.labels.setdefault(key, label)) != label:
            self.several.setdefault(key, {first: None})[label] = None

    def count(self, identifiers: Iterable[str]) -> int:
        return sum(find_id(name, self.labels) is not None for name in identifiers)

    def join_lists(self) -> None:
        """Take the rows of one key for a list, where they cannot be a mistake: they hold
        accessions, or classes that several keys share in this way."""
        joined = {key: LIST_SEPARATOR.join(labels) for key, labels in self.several.items()}
        separators = [LIST_SEPARATOR] if len(joined) > 1 else []
        lists = find_lists({*self.labels.values(), *joined.values()}, separators) if joined else {}
        for key, label in joined.items():
            if label in lists:
                self.labels[key] = label
                del self.several[key]


class LabelTable:
    """A CSV or TSV file of ids and labels: under the usual headings, or else in that order.

    Attributes
    ----------
    key : str or None
        The likeliest heading of the ids.
    origin : str
        Where the labels are, for a message.
    """

    def __init__(self, source: Source, column: str | None) -> None:
        stream = open_stream(source)
        self.name = stream.name
        rows = iter_rows(stream.blocks, self.name)
        sample = list(islice(rows, SAMPLE_ROWS))
        header, _ = split_header(iter(sample), self.name)
        self._rows: Iterator[Row] = chain(sample, rows)
        if tuple(map(plain, header[:4])) == _TAXMAP:
            header, self._rows = [*header, "lineage"], _taxmap_rows(self._rows, len(header))
        self._keys, self._values = keys, values = self._columns(header, column)
        self.key = None if NUMBER.fullmatch(header[keys[0]]) else header[keys[0]] or None
        # Two columns may have no header.
        place = "the second column" if values == [1] else "the first column"
        is_headed = len(header) > 2 or column is not None
        self.origin = f"{named(header, values) if is_headed else place} of {self.name}"
        self._indexes: list[_Index] = []
        self._used: set[str] = set()

    def load(self, wanted: Iterable[str] | None = None) -> None:
        """Read the rows, unless that is done. With only those of the ``wanted`` ids kept, the table
        may be far larger than memory."""
        if self._indexes:
            return
        kept = None if wanted is None else set(chain.from_iterable(map(_keys, wanted)))
        indexes = [(key, _Index()) for key in self._keys]
        # A header or a title is just a row whose id no record has.
        for _, cells in self._rows:
            for key, index in indexes:
                if key < len(cells) and (kept is None or cells[key] in kept):
                    ranks = [cells[i] if i < len(cells) else "" for i in self._values]
                    index.add(cells[key], label_of(ranks))
        self._indexes = [index for _, index in indexes]
        for index in self._indexes:
            index.join_lists()

    def _columns(self, header: list[str], column: str | None) -> tuple[list[int], list[int]]:
        """Where the ids may be, and where the labels are."""
        if len(header) < 2:
            raise ValueError(
                f"{self.name} has one column: it needs ids and labels, separated by commas, "
                "semicolons or tabs"
            )
        values = label_columns(header, column, self.name)
        if not values and len(header) == 2:
            values = [1 - key_columns(header, [])[0]]
        elif not values and "taxid" in (headings := list(map(plain, header))):
            values = [headings.index("taxid")]
        if not values or len(values) == len(header):
            raise ValueError(
                f"{self.name} has {len(header)} columns: name the labels' with --label-column, "
                f"or keep only the ids and the labels; its first row is {listed(header)}"
            )
        return key_columns(header, values), values

    def knows(self, identifiers: Collection[str]) -> bool:
        """Whether most of these ids have a label."""
        return any(2 * index.count(identifiers) > len(identifiers) for index in self._indexes)

    def labels(self, identifiers: Sequence[str]) -> list[str]:
        """Each id's label, or a blank. The first ids to come settle which column holds ids."""
        if len(self._indexes) > 1 and identifiers:
            sample = identifiers[:: len(identifiers) // _SAMPLE_IDS + 1]
            self._indexes = [max(self._indexes, key=lambda index: index.count(sample))]
        return list(map(self._label, identifiers))

    def _label(self, identifier: str) -> str:
        index = self._indexes[0]
        if (key := find_id(identifier, index.labels)) is None:
            return ""
        if key in index.several:
            labels = sorted(index.several[key])
            raise ValueError(f"{self.name} gives {identifier!r} several labels: {labels}")
        if identifier in self._used:
            raise ValueError(f"two records have the id {identifier!r}, so {self.name} is ambiguous")
        self._used.add(identifier)
        return index.labels[key]
