"""Writes domains as GFF3."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO
from urllib.parse import quote

from motifier.io.tsv import write_text


def write_gff(file: BinaryIO, parts: Iterable[Mapping[str, Any]]) -> None:
    """Write the columns of ``motifier scan``. The score column holds the bits."""
    write_text(file, "##gff-version 3\n")
    count = 0
    for part in parts:
        for values in zip(*part.values(), strict=True):
            domain, count = dict(zip(part, values, strict=True)), count + 1
            attributes = {
                "ID": f"domain{count}",
                "Name": domain["label"],
                "Alias": domain.get("name"),
                "confidence": f"{domain['confidence']:.6g}",
            }
            cells = [
                _escape(domain["id"], ":^*$@!+?|"),
                "motifier",
                "nucleotide_match" if "strand" in domain else "protein_match",
                str(domain["start"]),
                str(domain["end"]),
                f"{domain['score']:.1f}",
                domain.get("strand", "."),
                ".",
                ";".join(
                    f"{k}={_escape(v, ' :/|()')}" for k, v in attributes.items() if v is not None
                ),
            ]
            write_text(file, "\t".join(cells) + "\n")


def _escape(value: object, allowed: str) -> str:
    return quote(str(value), safe=allowed, errors="surrogateescape")
