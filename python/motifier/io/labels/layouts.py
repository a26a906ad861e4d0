"""Where the references that people download keep the label in a FASTA header."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from motifier.base.label_lists import CAZY_FAMILY, LIST_SEPARATOR
from motifier.base.lineages import LINEAGE_SEPARATOR, TOP_TAXON

_BINOMIAL = re.compile(r"(?:Candidatus )?\[?[A-Z][a-z]+\]? (?!bacterium|archaeon)[a-z][a-z-]+\.?")
# So many headers, spread over a file, show its layout.
_SAMPLE = 15


def without_strain(lineage: str) -> str:
    """SILVA ends with the name that the submitter gave. Only a species' name in it is a taxon."""
    ranks, _, organism = lineage.rpartition(";")
    if " " not in organism.strip():
        return lineage
    species = _BINOMIAL.match(organism.strip())
    return f"{ranks};{species[0]}" if species else ranks


def _without_rank_names(lineage: str) -> str:
    """RDP follows each taxon with its rank. Only some lineages have a subclass or a suborder."""
    fields = lineage.split(";")
    pairs = zip(fields[::2], [*fields[1::2], ""], strict=False)
    return ";".join(taxon for taxon, rank in pairs if not rank.startswith("sub"))


def _families(fields: str) -> str:
    """CAZy lists EC numbers after the families."""
    return LIST_SEPARATOR.join(filter(re.compile(CAZY_FAMILY).fullmatch, fields.split("|")))


@dataclass(frozen=True)
class Layout:
    """A source's headers. ``read`` makes a label of what the first group of ``pattern`` finds."""

    source: str
    pattern: str
    read: Callable[[str], str] = str


# GTDB's "[location=...]" and Greengenes' "; otu_12".
_TAIL = r"(?:\s+\[\w+=.*|; *otu_\d+)?$"

# The first that fits is taken, so each stands before any that would fit its headers too.
LAYOUTS = (
    Layout("SINTAX", r";tax=([^;]*)"),
    Layout("RDP", r"\sLineage=Root;rootrank;(.*)", _without_rank_names),
    Layout("MIDORI", r"(?:###|\s)(root_1;.*)"),
    Layout("UNITE", r"\|(k__[^|]*;[^|]*)"),
    Layout(
        "PR2",
        rf"^(?:[^|]*\|){{4}}({TOP_TAXON}\|.*)",
        lambda ranks: ranks.replace("|", LINEAGE_SEPARATOR),
    ),
    Layout("SILVA", rf"^\w+\.\d+\.\d+ ({TOP_TAXON};.*)", without_strain),
    Layout("DADA2", rf"^(?=[^\s;]*;)((?:{TOP_TAXON}|[A-Za-z_-]+);[^=]*)$"),
    Layout("GTDB", rf"^(?:RS_|GB_)?GC[AF]_\S+ ({TOP_TAXON};.*?){_TAIL}"),
    Layout("Greengenes", rf"(?<!;)\s(k__[^;]*;.*?){_TAIL}"),
    Layout("an id and a lineage", rf"(?:^[^\s;]+[;|]|(?<!;)\s(?:\w+=)?)({TOP_TAXON};.*?){_TAIL}"),
    Layout("CARD", r"(?:^|\|)ARO:\d+\|(?:ID:\d+\|Name:)?([^|]+?)(?:\|NCBI:.*| +\[.*\])?$"),
    Layout("CAZy", rf"^[^|\s]+\|({CAZY_FAMILY}(?:\|\S*)?)(?:(?<=\|) |$)", _families),
)
_COMPILED = [(re.compile(layout.pattern), layout) for layout in LAYOUTS]


def read_headers(headers: Callable[[int], str], count: int) -> tuple[str, list[str]] | None:
    """The source whose layout most of some headers have, and their labels, if there is one.

    A header of another known layout is read as that, and any other gets a blank.
    """
    sample = [_first_fit(headers(index), _COMPILED) for index in _spread(count)]
    known = [layout for layout, _ in filter(None, sample)]
    if 2 * len(known) <= len(sample):
        return None
    usual = max(known, key=known.count)
    layouts = sorted(_COMPILED, key=lambda entry: entry[1] is not usual)
    fits = (_first_fit(headers(index), layouts) for index in range(count))
    return usual.source, [fit[0].read(fit[1]) if fit else "" for fit in fits]


def _first_fit(
    header: str, layouts: Sequence[tuple[re.Pattern[str], Layout]]
) -> tuple[Layout, str] | None:
    for pattern, layout in layouts:
        if match := pattern.search(header):
            return layout, match[1]
    return None


def _spread(count: int) -> range:
    return range(0, count, count // _SAMPLE + 1)


# An organism in brackets, as NCBI ends with; several fields, as UniProt and Prodigal write; an
# Illumina read's; and the rest of a list of fields that began in the id.
_DESCRIPTION = re.compile(r"\s\[[^]]*\]$|\s\w+=.*[\s;]\w+=|\s[12]:[NY]:\d|^\S*\|\S* .*\|")


def a_description(headers: Callable[[int], str], count: int) -> int | None:
    """One of the headers, if most are laid out as descriptions are, whether or not they recur."""
    found = [index for index in _spread(count) if _DESCRIPTION.search(headers(index))]
    return found[0] if 2 * len(found) > len(_spread(count)) else None
