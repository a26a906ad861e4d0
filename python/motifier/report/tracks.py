"""Lays domains out along their sequences, for a page to draw."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pandas as pd

from motifier.report.plots import OTHER_COLOUR

WIDTH = 900
"""That of a line, in the drawing's units."""

# The most positions in a line. With more, a typical domain would have no room for its name.
_LINE_RESIDUES, _LINE_BASES = 2_000, 15_000

_LETTER_WIDTH = 7.5


@dataclass(frozen=True)
class Box:
    """The part of a domain that lies in one line."""

    left: float
    width: float
    colour: str
    domain: Any

    @property
    def name(self) -> str:
        name = getattr(self.domain, "name", None)
        return str(self.domain.label if pd.isna(name) else name)

    @property
    def text(self) -> str:
        """As much of the name as fits, unless that is too little to read."""
        room = int(self.width / _LETTER_WIDTH)
        return self.name if len(self.name) <= room else f"{self.name[: room - 1]}…" * (room > 3)


@dataclass(frozen=True)
class Line:
    """A stretch of a sequence, counted from 1, and its boxes. Nested ones come later."""

    sequence: str
    start: int
    end: int
    width: float
    boxes: list[Box] = field(default_factory=list)


def lines(domains: pd.DataFrame, colours: Mapping[str, str]) -> Iterator[Line]:
    """The lines that hold a domain, all to one scale."""
    if "length" not in domains:
        domains = domains.assign(length=domains.groupby("sequence")["end"].transform("max"))
    longest = int(domains["length"].to_numpy().max(initial=1))
    span = min(longest, _LINE_BASES if "strand" in domains else _LINE_RESIDUES)
    scale = WIDTH / span

    def sequence_of(domain: Any) -> tuple[str, int]:
        source = f"{domain.source}: " if "source" in domains else ""
        return f"{source}{domain.sequence}", domain.length

    rows: Iterator[Any] = iter(domains.itertuples())
    for (sequence, length), own in groupby(rows, sequence_of):
        found: dict[int, Line] = {}
        for domain in sorted(own, key=lambda domain: domain.start - domain.end):
            for before in range((domain.start - 1) // span * span, domain.end, span):
                end = min(before + span, length)
                line = Line(sequence, before + 1, end, (end - before) * scale)
                left, right = max(domain.start - 1, before), min(domain.end, end)
                colour = colours.get(str(domain.label), OTHER_COLOUR)
                box = Box((left - before) * scale, (right - left) * scale, colour, domain)
                found.setdefault(before, line).boxes.append(box)
        yield from (found[before] for before in sorted(found))
