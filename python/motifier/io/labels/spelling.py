"""Gives the labels of a file one spelling, whichever source wrote them."""

from __future__ import annotations

import re

from motifier.base.label_lists import LIST_SEPARATOR, find_lists
from motifier.base.labels import unified
from motifier.base.lineages import LINEAGE_SEPARATOR, is_blank_rank, taxa, taxonomic_separator

_PFAM_VERSION = re.compile(r"(?<![A-Za-z0-9])(PF\d{5})\.\d+(?![.\w])")
# What spreadsheets and data frames write for a blank. "NA" is also a gene, and stays a label.
_BLANKS = frozenset(["#N/A", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "\\N", "-.-.-.-"])
_SEPARATORS = (";", "|", ",")


def tidy(label: str) -> str:
    """One class in its `unified` spelling, without a Pfam version, or blank if it means "missing".

    Examples
    --------
    >>> list(map(tidy, [" PF13649.6", "EC:1.10.-.-", "#N/A"]))
    ['PF13649', '1.10', '']
    """
    text: str = unified(label)
    if "PF" in text:
        return _PFAM_VERSION.sub(r"\1", text)
    return "" if text in _BLANKS else text


def spell(labels: list[str], hierarchy: str | None = None) -> list[str]:
    """Labels made `tidy`, with a list joined by ``"; "``, and a lineage by no space at all.

    ``hierarchy`` is the separator of paths, if the user named one. It parts no list, and joins the
    ranks of a taxonomy that has another. If nothing changes, the result is the given list.

    Examples
    --------
    >>> spell(["PF00001.2;", "GH5|CBM2", "A; b;"]), spell(["k__A; p__B; c__"])
    (['PF00001', 'GH5; CBM2', 'A;b'], ['k__A;p__B'])
    """
    written = set(labels)
    distinct = {label.strip() for label in written}
    mark = (hierarchy or "").strip()
    if own := taxonomic_separator(distinct):
        joiner = hierarchy if hierarchy and mark in (*_SEPARATORS, "/") else own
        spelled = {label: tidy(joiner.join(taxa(label.split(own)))) for label in distinct}
    else:
        lists = find_lists(distinct, [other for other in _SEPARATORS if other != mark])
        spelled = {label: _path(label) for label in distinct - lists.keys()}
        for label, parts in lists.items():
            spelled[label] = LIST_SEPARATOR.join(dict.fromkeys(filter(None, map(tidy, parts))))
    changed = {label: text for label in written if (text := spelled[label.strip()]) != label}
    return list(map(changed.get, labels, labels)) if changed else labels


def _path(label: str) -> str:
    if LINEAGE_SEPARATOR in label:
        levels = map(str.strip, label.split(LINEAGE_SEPARATOR))
        label = LINEAGE_SEPARATOR.join(level for level in levels if not is_blank_rank(level))
    return tidy(label)
