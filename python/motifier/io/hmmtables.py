"""Writes HMMER's two tables: `--tblout`, a row for each hit, and `--domtblout`, for each domain."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

from motifier.io.tsv import write_lines, write_text


class Field(NamedTuple):
    """A column of a table: its source, its heading, and how `%` formats it."""

    name: str
    heading: str
    style: str


class Layout(NamedTuple):
    """The fields before the description, and the line of headings above theirs."""

    fields: list[Field]
    banner: str


def _fields(*specifications: str) -> list[Field]:
    return [Field(*specification.split("|")) for specification in specifications]


_TARGET = _fields("target|target name|%-20s", "target_accession|accession|%-10s")
_QUERY = _fields("query|query name|%-20s", "query_accession|accession|%-10s")
_SEQUENCE = _fields(
    "sequence_evalue|E-value|%9.2g", "sequence_bits|score|%6.1f", "sequence_null2|bias|%5.1f"
)
_DOMAIN = _fields("bits|score|%6.1f", "null2|bias|%5.1f")

HITS = Layout(
    [
        *_TARGET,
        *_QUERY,
        *_SEQUENCE,
        *_fields("evalue|E-value|%9.2g"),
        *_DOMAIN,
        *_fields("expected|exp|%5.1f", "regions|reg|%3d", "divided|clu|%3d", "overlaps|ov|%3d"),
        *_fields("domains|env|%3d", "domains|dom|%3d", "reported|rep|%3d", "included|inc|%3d"),
    ],
    f"{'':63}--- full sequence ---- --- best 1 domain ---- --- domain number estimation ----",
)

DOMAINS = Layout(
    [
        *_TARGET,
        *_fields("target_length|tlen|%5d"),
        *_QUERY,
        *_fields("query_length|qlen|%5d"),
        *_SEQUENCE,
        *_fields("number|#|%3d", "reported|of|%3d"),
        *_fields("conditional_evalue|c-Evalue|%9.2g", "evalue|i-Evalue|%9.2g"),
        *_DOMAIN,
        *_fields("profile_start|from|%5d", "profile_end|to|%5d", "start|from|%5d", "end|to|%5d"),
        *_fields("envelope_start|from|%5d", "envelope_end|to|%5d", "accuracy|acc|%4.2f"),
    ],
    f"{'':76}--- full sequence --- -------------- this domain -------------"
    "   hmm coord   ali coord   env coord",
)

_DESCRIPTION = "description of target"


def write_header(file: BinaryIO, layout: Layout) -> None:
    widths = [len(field.style % 0) for field in layout.fields]
    headings = [
        field.heading.ljust(width) if "-" in field.style else field.heading.rjust(width)
        for field, width in zip(layout.fields, widths, strict=True)
    ]
    headings[0] = f"# {headings[0][:-2]}"
    rules = " ".join("-" * width for width in [*widths, len(_DESCRIPTION)])
    write_text(file, f"#{layout.banner}\n{' '.join(headings)} {_DESCRIPTION}\n#{rules[1:]}\n")


def write_table(file: BinaryIO, layout: Layout, columns: Mapping[str, Any]) -> None:
    """Write some rows. Blank text becomes `-`, so that every row has all its words."""
    template = " ".join(field.style for field in layout.fields) + " %s\n"
    arrays = [columns[name] for name in [*(field.name for field in layout.fields), "description"]]
    cells = [[text or "-" for text in a.tolist()] if a.dtype == object else a for a in arrays]
    write_lines(file, template, cells)


def write_footer(file: BinaryIO, about: Mapping[str, str]) -> None:
    """Say what made the table. Pipelines take the last line for a sign that it is complete."""
    lines = [f"# {name + ':':16} {' '.join(value.splitlines())}\n" for name, value in about.items()]
    write_text(file, "".join(["#\n", *lines, "# [ok]\n"]))
