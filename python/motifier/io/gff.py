"""Writes domains as GFF3."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO
from urllib.parse import quote

import numpy as np

from motifier.io.tsv import write_lines, write_text

# What must be escaped in a sequence's id, in an attribute, and in a field of the attribute Target.
_IN_ID = re.compile(r"[^\w.~:^*$@!+?|-]", re.ASCII)
_IN_VALUE = re.compile(r"[^\w.~:/|() -]", re.ASCII)
_IN_TARGET = re.compile(r"[^\w.~:/|()-]", re.ASCII)

# The column of each attribute that a domain may lack.
_ATTRIBUTES = {
    "Name": "label",
    "Alias": "name",
    "clan": "clan",
    "frame": "frame",
    "source": "source",
}


def write_gff(file: BinaryIO, parts: Iterable[Mapping[str, Any]]) -> None:
    """Write the columns of ``motifier scan``, and each sequence's ``length``.

    The score column holds the bits.
    """
    write_text(file, "##gff-version 3\n")
    count, declared = 0, set[str]()
    for part in parts:
        ids, regions = _escaped(part["id"], _IN_ID), []
        for name, length in zip(ids, np.asarray(part["length"]).tolist(), strict=True):
            regions.append(None if name in declared else f"##sequence-region {name} 1 {length}\n")
            declared.add(name)
        kind = "nucleotide" if "strand" in part and "frame" not in part else "protein"
        fields = [
            ("%s", regions),
            (f"%s\tmotifier\t{kind}_match\t", ids),
            ("%d\t", part["start"]),
            ("%d\t", part["end"]),
            ("%.1f\t", np.asarray(part["score"], float)),
            ("%s\t.\tID=domain", part.get("strand", ["."] * len(ids))),
            ("%d", np.arange(count, count := count + len(ids)) + 1),
            *(
                ("%s", _escaped(part[column], _IN_VALUE, f";{attribute}="))
                for attribute, column in _ATTRIBUTES.items()
                if column in part
            ),
            (";confidence=%.6g", np.asarray(part["confidence"], float)),
            (";evalue=%.3g", np.asarray(part["evalue"], float)),
            (";Target=%s", _escaped(part["label"], _IN_TARGET)),
            (" %d", part["profile_start"]),
            (" %d\n", part["profile_end"]),
        ]
        write_lines(file, "".join(style for style, _ in fields), [cells for _, cells in fields])


def _escaped(column: Any, unsafe: re.Pattern[str], prefix: str = "") -> list[str]:
    """Each cell's text after a prefix, or nothing for ``None``."""

    def escape(match: re.Match[str]) -> str:
        return quote(match[0], safe="", errors="surrogateescape")

    cells = column.tolist() if isinstance(column, np.ndarray) else column
    texts = {cell: prefix + unsafe.sub(escape, str(cell)) for cell in set(cells)} | {None: ""}
    return list(map(texts.__getitem__, cells))
