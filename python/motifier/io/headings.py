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
LABEL = (*_CLASS, "familyaccession", "family", "ecnumber", "ec", "target", "taxon", "taxonomy")

# In a table of labels, where a "name" may be the class's.
KEY = (*_ID, *_SAMPLE, "featureid")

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


def find_column(header: list[str], wanted: str, name: str) -> int:
    """The column that the user named, in any letter case."""
    for spell in (str, str.casefold):
        if spell(wanted) in (headings := list(map(spell, header))):
            return headings.index(spell(wanted))
    raise ValueError(f"{name} has no column {wanted!r}; it has {listed(header)}")


def listed(header: list[str]) -> str:
    """The first headings, for a message."""
    return ", ".join(f"{heading[:40]!r}" for heading in header[:12]) + ", ..." * (len(header) > 12)


def is_id_heading(heading: str) -> bool:
    """Whether this heading, over the first column of a table of features, marks it as ids."""
    return plain(heading) in _ROW_ID or _ID_SUFFIX.fullmatch(heading) is not None


def is_index_heading(heading: str) -> bool:
    """Whether this is how pandas or R heads the index that it adds before a table's own columns."""
    return plain(heading) in _INDEX
