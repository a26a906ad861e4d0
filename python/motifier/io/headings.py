"""The headings that people give to columns of sequences, ids and labels."""

from __future__ import annotations

import re

# Headings in order of preference, in lower case and without spaces or punctuation.
SEQUENCE = ("sequence", "seq", "sequences", "proteinsequence", "aasequence", "dnasequence")
ID = ("id", "entry", "seqid", "sequenceid", "sequencename", "accession", "identifier", "name", "")
LABEL = ("label", "labels", "class", "familyaccession", "family", "ecnumber", "ec", "target")


def plain(heading: str) -> str:
    """A heading in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


def usual_column(header: list[str], usual: tuple[str, ...]) -> int | None:
    """The column with the most preferred of the ``usual`` headings, if any."""
    headings = list(map(plain, header))
    return next((headings.index(heading) for heading in usual if heading in headings), None)
