"""Sequences as a file gave them, with their ids and labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from motifier._core.records import Alignment


class Labels(list[str]):
    """A list of labels, blank where a record has none, with what the file said about them.

    A slice, a copy and a sum keep the attributes.

    Attributes
    ----------
    names : dict
        A readable name for each label that has one.
    problem : str or None
        Why the labels cannot be trained on. Reading for prediction is no error, so it waits here.
    origin : str or None
        Where they were found, such as "the headers, read as SILVA".
    """

    def __init__(
        self,
        labels: Iterable[str] = (),
        names: dict[str, str] | None = None,
        problem: str | None = None,
        origin: str | None = None,
    ) -> None:
        super().__init__(labels)
        self.names, self.problem, self.origin = dict(names or {}), problem, origin

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Labels(found, **vars(self)) if isinstance(index, slice) else found

    def __iadd__(self, other: Iterable[str]) -> Self:  # type: ignore[override]
        """More labels may mend a problem, so it stays only if they have one too."""
        self.names |= other.names if isinstance(other, Labels) else {}
        self.problem = self.problem and getattr(other, "problem", None)
        if (origin := getattr(other, "origin", None)) and origin not in (self.origin or ""):
            self.origin = f"{self.origin} and {origin}" if self.origin else origin
        return super().__iadd__(other)

    def __add__(self, other: list[str]) -> Labels:  # type: ignore[override]
        return self.copy().__iadd__(other)

    def copy(self) -> Labels:
        return Labels(self, **vars(self))

    def check(self) -> None:
        """Raise `problem`, if there is one."""
        if self.problem:
            raise ValueError(self.problem)


class _SpeltRow(NamedTuple):
    """One row, standing in for the alignment that it was part of."""

    digest: int
    text: str

    def a3m(self, row: int, residues: str) -> str:
        return self.text


class AlignedSequence(str):
    """A sequence's residues, which remember their row in the alignment that they were read from.

    Being a string, it keeps its row through slices, folds and whatever else moves strings about.
    """

    __slots__ = ("_row", "_rows")
    _row: int
    _rows: Alignment | _SpeltRow

    @classmethod
    def of(cls, residues: str, alignment: int, a3m: str) -> Self:
        sequence = cls(residues)
        sequence._rows, sequence._row = _SpeltRow(alignment, a3m), 0
        return sequence

    @property
    def alignment(self) -> int:
        """The same for the rows of one alignment, and for no others."""
        return self._rows.digest

    @property
    def a3m(self) -> str:
        """The row: upper case in a match column, lower case between them, ``-`` for a deletion."""
        return self._rows.a3m(self._row, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (str(self), self.alignment, self.a3m)


@dataclass(repr=False)
class Records:
    """Parallel lists with one entry per record, in file order.

    Attributes
    ----------
    ids : list of str
        Verbatim. A byte that is not UTF-8 is kept as Python's ``surrogateescape`` keeps it.
    sequences : list of str
        In upper case, without spaces, alignment gaps or a final stop. Those of an alignment are
        each an `AlignedSequence`.
    labels : list of str
        Blank where a record has none.
    """

    ids: list[str] = field(default_factory=list)
    sequences: list[str] = field(default_factory=list)
    labels: Labels = field(default_factory=Labels)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{len(self)} records>"

    def __getitem__(self, part: slice) -> Records:
        if not isinstance(part, slice):
            raise TypeError("records can only be sliced; index their ids, sequences or labels")
        return Records(self.ids[part], self.sequences[part], self.labels[part])

    def extend(self, other: Records) -> None:
        self.ids += other.ids
        self.sequences += other.sequences
        self.labels += other.labels


@dataclass(frozen=True)
class RowNumbers(Sequence[str]):
    """The ids of rows that have none. Making them all would take as long as reading the rows."""

    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers)

    def __getitem__(self, index: Any) -> Any:
        found = self.numbers[index]
        return RowNumbers(found) if isinstance(found, range) else str(found)


def decode(text: bytes) -> str:
    """Text from a sequence file, in a form that writes back as the same bytes."""
    return text.decode(errors="surrogateescape")
