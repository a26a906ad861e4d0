"""The headings that people give to columns.

Each list is in order of preference, and spelt as `plain` spells a heading.
"""

from __future__ import annotations

import re

_CLASS = ("label", "labels", "class")
_ID = ("id", "entry", "seqid", "sequenceid", "sequencename", "accession", "identifier")
_SAMPLE = ("sample", "sampleid", "samplename")

# In a table of sequences.
SEQUENCE = ("sequence", "seq", "sequences", "proteinsequence", "aasequence", "dnasequence")
ID = (*_ID, "name", "")
_TAXONOMY = ("taxon", "taxonomy", "lineage", "gtdbtaxonomy")
LABEL = (*_CLASS, "familyaccession", "family", "ecnumber", "ec", "target", *_TAXONOMY)

# From the top down.
_RANKS = (
    *("domain", "superkingdom", "kingdom", "supergroup", "phylum", "division", "subphylum"),
    *("subdivision", "class", "subclass", "order", "suborder", "superfamily", "family"),
    *("subfamily", "tribe", "genus", "subgenus", "species", "subspecies"),
)
_NUMBERED_RANK = re.compile(r"(?:rank|level|tax|taxlevel)(\d+)")
# Proteins and samples have these too.
_ALSO_NO_RANKS = {"domain", "division", "class", "subclass", "order", "superfamily", "family"}
# So many headings of ranks are a taxonomy, whichever they are.
_MANY_RANKS = 4

# In a table of labels, where a "name" may be the class's.
_KEY = (*_ID, *_SAMPLE, "featureid", "accessionversion")
# QIIME 2 takes the first column for the ids, under one of these.
_QIIME_KEY = ("id", "sampleid", "samplename", "featureid", "otuid")

# In a child-to-parent table.
CHILD = ("child", "childid", "class", "label", "id", "taxid")
PARENT = ("parent", "parentid", "parenttaxid")

# In a table of features, where a "family" may be one of them.
ROW_LABEL = (*_CLASS, "target")
_INDEX = ("", "unnamed0", "rowname")
_ROW_ID = (*ID, *_SAMPLE, *_INDEX, "idref")
_ID_SUFFIX = re.compile(r".*([\W_](id|ID|Id)|[a-z](ID|Id))")

# Between the genes and the samples, in a GCT file and in the output of featureCounts.
ANNOTATIONS = (("description",), ("chr", "start", "end", "strand", "length"))


def plain(heading: str) -> str:
    """A heading in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


def usual_column(header: list[str], usual: tuple[str, ...]) -> int | None:
    """The column with the most preferred of the ``usual`` headings, if any."""
    headings = list(map(plain, header))
    return next((headings.index(heading) for heading in usual if heading in headings), None)


def find_columns(header: list[str], wanted: str, name: str) -> list[int]:
    """The column that the user named in any letter case, or several with commas between them."""
    for spell in (str, str.casefold):
        if spell(wanted) in (headings := list(map(spell, header))):
            return [headings.index(spell(wanted))]
    if "," in wanted:
        return [find_columns(header, part.strip(), name)[0] for part in wanted.split(",")]
    raise ValueError(f"{name} has no column {wanted!r}; it has {listed(header)}")


def rank_columns(header: list[str]) -> list[int] | None:
    """A taxonomy's columns from the top down, if there are any. None if that is in doubt.

    Examples
    --------
    >>> rank_columns(["id", "Genus", "Phylum"]), rank_columns(["class", "species"])
    ([2, 1], [])
    >>> rank_columns(["class", "genus", "species"])
    """
    headings = list(map(plain, header))
    ranks = [rank for rank in _RANKS if rank in headings]
    are_sure = _ALSO_NO_RANKS.isdisjoint(ranks) or "kingdom" in ranks or "phylum" in ranks
    if len(ranks) >= _MANY_RANKS or (len(ranks) > 1 and are_sure):
        return list(map(headings.index, ranks))
    return None if len(ranks) > 2 else []


def label_columns(header: list[str], wanted: str | None, name: str) -> list[int]:
    """The column of labels in a table of sequences or labels, or one for each rank, or none."""
    if wanted is not None:
        return find_columns(header, wanted, name)
    ranks = rank_columns(header)
    usual = LABEL if ranks == [] else tuple(heading for heading in LABEL if heading not in _RANKS)
    if (column := usual_column(header, usual)) is not None:
        return [column]
    matches = enumerate(_NUMBERED_RANK.fullmatch(plain(heading)) for heading in header)
    numbered = sorted((int(match[1]), column) for column, match in matches if match)
    return ranks or [column for _, column in numbered if len(numbered) > 1]


def key_columns(header: list[str], taken: list[int]) -> list[int]:
    """The columns that may hold the ids in a table of labels, the likeliest first."""
    spare = {i: plain(heading) for i, heading in enumerate(header) if i not in taken}
    if spare.get(0) in _QIIME_KEY:
        return [0]
    headed = [i for i, heading in spare.items() if heading in _KEY]
    others = [i for i, heading in spare.items() if heading.endswith("accession")]
    return list(dict.fromkeys([*headed, min(spare), *others]))


def named(header: list[str], columns: list[int]) -> str:
    """Some columns, for a message."""
    return f"the column{'s' * (len(columns) > 1)} {listed([header[i] for i in columns])}"


def listed(header: list[str]) -> str:
    """The first headings, for a message."""
    return ", ".join(f"{heading[:40]!r}" for heading in header[:12]) + ", ..." * (len(header) > 12)


def is_id_heading(heading: str) -> bool:
    """Whether this heading, over the first column of a table of features, marks it as ids."""
    return plain(heading) in _ROW_ID or _ID_SUFFIX.fullmatch(heading) is not None


def is_index_heading(heading: str) -> bool:
    """Whether this is how pandas or R heads the index that it adds before a table's own columns."""
    return plain(heading) in _INDEX
