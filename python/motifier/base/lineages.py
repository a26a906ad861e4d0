"""Lineages as taxonomic references write them, and which of their ranks name no taxon."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

LINEAGE_SEPARATOR = ";"

# Greengenes' "p__", SINTAX's "p:", and "D_1__" in SILVA's releases for QIIME.
_RANK = r"(?:[a-z]{1,2}__|D_\d+__|[dkpcofgst]:)"
_DOMAINS = (
    "Archaea|Bacteria|Eukary(?:a|ota)|Viruses|Fungi|Animalia|Metazoa|Plantae|Viridiplantae"
    "|Chromista|Protista|Protozoa|[Rr]oot|cellular organisms"
)
TOP_TAXON = rf"(?:{_RANK}[^;,|]*|(?:{_DOMAINS})(?:_\d+|:\w+)?)"
"""A regular expression for the level with which a taxonomy's lineages start."""

_TAXONOMY = re.compile(rf"{TOP_TAXON} *([;,|])")
_BLANK = re.compile(rf"{_RANK}?|__|-")
_UNNAMED = "unknown|unclassified|unidentified|uncultured|unassigned"
_NO_NAME = re.compile(rf"{_RANK}?(?i:{_UNNAMED}|na|n/a|nan|none|null|ambiguous_taxa|\?)")
_NO_TAXON = re.compile(
    rf"(?i:(?<![a-z])(?:{_UNNAMED}|metagenome|incertae.sedis|environmental.samples)(?![a-z]))"
    r"|[ _]spp?(?:$|[._ ])"
)


def is_blank_rank(level: str) -> bool:
    """Whether a level of any path is empty, or only the prefix of its rank, as ``s__`` is."""
    return _BLANK.fullmatch(level) is not None


def taxonomic_separator(labels: Collection[str]) -> str | None:
    """What parts the ranks, if at least half of some labels start as a taxonomy's lineages do."""
    found = Counter(match[1] for match in map(_TAXONOMY.match, labels) if match)
    is_taxonomy = found and 2 * found.total() >= len(labels) - ("" in labels)
    return max(sorted(found), key=found.__getitem__) if is_taxonomy else None


def taxa(ranks: Iterable[str]) -> list[str]:
    """The ranks of a lineage that name a taxon.

    One such as "Incertae sedis" stays above a taxon, so that the ranks below keep their depth.

    Examples
    --------
    >>> taxa(["k__Fungi", " p__", "f__Incertae_sedis", "g__Mucor", "s__Mucor_sp"])
    ['k__Fungi', 'f__Incertae_sedis', 'g__Mucor']
    >>> taxa(["Eukaryota", "Dino", "Dino_X", "Dino_XX", "uncultured eukaryote"])
    ['Eukaryota', 'Dino']
    """
    names = list(filter(None, map(_name, ranks)))
    while names and (_NO_TAXON.search(names[-1]) or _repeats_its_parent(names)):
        names.pop()
    return names


@lru_cache(1 << 16)  # The upper ranks recur in every lineage.
def _name(rank: str) -> str:
    name = rank.strip().replace('"', "")
    return "" if is_blank_rank(name) or _NO_NAME.fullmatch(name) else name


def _repeats_its_parent(names: list[str]) -> bool:
    """Whether the last rank is filled as PR2 fills one."""
    return len(names) > 1 and names[-1] in (f"{names[-2]}_X", f"{names[-2]}X")
