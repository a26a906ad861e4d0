"""Writes domains as GFF3."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO
from urllib.parse import quote

from motifier.io.tsv import write_text


def write_gff(file: BinaryIO, parts: Iterable[Mapping[str, Any]]) -> None:
    """Write the columns of ``motifier scan``, and each sequence's ``length``.

    The score column holds the bits.
    """
    write_text(file, "##gff-version 3\n")
    count, declared = 0, set[str]()
    for part in parts:
        for values in zip(*part.values(), strict=True):
            domain, count = dict(zip(part, values, strict=True)), count + 1
            if (sequence := _escape(domain["id"], ":^*$@!+?|")) not in declared:
                declared.add(sequence)
                write_text(file, f"##sequence-region {sequence} 1 {domain['length']}\n")
            is_nucleotide = "strand" in domain and "frame" not in domain
            cells = [
                sequence,
                "motifier",
                "nucleotide_match" if is_nucleotide else "protein_match",
                str(domain["start"]),
                str(domain["end"]),
                f"{domain['score']:.1f}",
                domain.get("strand", "."),
                ".",
                _attributes(domain, count),
            ]
            write_text(file, "\t".join(cells) + "\n")


def _attributes(domain: Mapping[str, Any], number: int) -> str:
    texts = {"Name": domain["label"], "Alias": domain.get("name")}
    texts |= {name: domain.get(name) for name in ("clan", "frame", "source")}
    named = {k: _escape(text, " :/|()") for k, text in texts.items() if text is not None}
    attributes = {"ID": f"domain{number}"} | named
    attributes["confidence"] = f"{domain['confidence']:.6g}"
    attributes["evalue"] = f"{domain['evalue']:.3g}"
    # Spaces separate a target's fields, so those of its name are escaped.
    target = _escape(domain["label"], ":/|()")
    attributes["Target"] = f"{target} {domain['profile_start']} {domain['profile_end']}"
    return ";".join(f"{name}={value}" for name, value in attributes.items())


def _escape(value: object, allowed: str) -> str:
    return quote(str(value), safe=allowed, errors="surrogateescape")
