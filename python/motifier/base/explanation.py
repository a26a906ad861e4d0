"""Why a model made a call."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

_LINE_WIDTH = 60


@dataclass(frozen=True)
class Evidence:
    """One thing that counted towards a class.

    Attributes
    ----------
    pattern : str
        A pattern in PROSITE syntax or, for a table, a condition on a column.
    label : object
        The class that it counted for.
    weight : float
        What it added to that class's score.
    positions : tuple of int
        The residues that it matched, 1-based. Empty for a table.
    """

    pattern: str
    label: Any
    weight: float
    positions: tuple[int, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """A record's best class and the evidence for it. Printing it marks the sequence.

    Attributes
    ----------
    label : object
        The best class, however unsure; ``None`` if the record could not be scored.
    confidence : float
    evidence : list of Evidence
        Strongest first or, for a tree, from root to leaf.
    sequence : str
        The residues that the positions refer to. Empty for a table.
    note : str
        Anything else needed to read the evidence, or why there is none.
    id : object
        The record's index or id in what the caller gave, or ``None`` if it had none.
    """

    label: Any
    confidence: float
    evidence: list[Evidence] = field(default_factory=list)
    sequence: str = ""
    note: str = ""
    id: Any = field(default=None, compare=False)

    @property
    def marked(self) -> set[int]:
        """The 1-based positions of the residues that counted for the best class."""
        supporting = (e for e in self.evidence if e.label == self.label and e.weight > 0)
        return {position for evidence in supporting for position in evidence.positions}

    def marked_lines(self) -> list[tuple[int, list[tuple[str, bool]]]]:
        """Each line of the sequence that holds evidence: its first position, and its stretches.

        A stretch is some residues, and whether they are `marked`.
        """
        return [(start, _stretches(residues, marks)) for start, residues, marks in self._lines()]

    def _lines(self) -> Iterator[tuple[int, str, str]]:
        """Each line that holds evidence: its first position, its residues, and their marks."""
        marks = bytearray(b" " * len(self.sequence))
        for position in self.marked:
            marks[position - 1] = ord("^")
        for start in range(0, len(marks), _LINE_WIDTH):
            line = slice(start, start + _LINE_WIDTH)
            if ord("^") in marks[line]:
                yield start + 1, self.sequence[line], marks[line].decode()

    def __str__(self) -> str:
        return self.text()

    def text(self, highlight: Callable[[str], str] | None = None) -> str:
        """The call, the evidence and the sequence, whose marked residues ``highlight`` styles."""
        label = "no class" if self.label is None else self.label
        lines = [f"{label} (confidence {self.confidence:.4f})", self.note]
        for evidence in self.evidence:
            where = evidence.positions
            span = f"  at {where[0]}-{where[-1]}" if where else ""
            rival = "" if evidence.label == self.label else f"  for {evidence.label}"
            lines.append(f"{evidence.weight:9.3f}  {evidence.pattern}{span}{rival}")
        for start, residues, marks in self._lines():
            if highlight is not None:
                runs = _stretches(residues, marks)
                residues = "".join(highlight(text) if marked else text for text, marked in runs)
            lines += [f"{start:9}  {residues}", f"{'':9}  {marks}".rstrip()]
        return "\n".join(filter(None, lines))


def identified(explanations: Iterator[Explanation], ids: Any) -> Iterator[Explanation]:
    """Explanations with the ids of their records, if those have any."""
    if ids is None:
        return explanations
    return (replace(one, id=name) for one, name in zip(explanations, ids, strict=True))


def _stretches(residues: str, marks: str) -> list[tuple[str, bool]]:
    runs = re.finditer(r"\^+| +", marks)
    return [(residues[run.start() : run.end()], "^" in run[0]) for run in runs]
