"""Tells a list of labels, such as ``GH5; CBM2``, from a path, such as ``Bacteria; Bacillota``."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any

LIST_SEPARATOR = "; "
"""What joins a record's several labels, in what the readers give and in calls."""

_EC_LEVEL = r"\.(?:n?\d+|-)"
_EC_PREFIX = r"(?:(?i:EC)[: ]? *)?"
CAZY_FAMILY = r"(?:GH|GT|PL|CE|AA|CBM)\d{1,3}(?:_e?\d+)?"

# The classes of which a protein may have several, and which are never the levels of a path.
_ACCESSIONS = (
    rf"{_EC_PREFIX}[1-7](?:{_EC_LEVEL}){{3}}",
    # With fewer levels, only a semicolon tells EC numbers from other numbers.
    rf"{_EC_PREFIX}[1-7](?:{_EC_LEVEL}){{1,2}}(?= *(?:;|$))",
    CAZY_FAMILY,
    r"(?:PF|RF|PS|SM|TIGR|PTHR)\d{5}(?:\.\d+)?",
    r"IPR\d{6}|GO:\d{7}|(?:ko:)?K\d{5}|[CK]OG\d{4}|RHEA:\d+",
)
# Among whole EC numbers a digit is a class of enzymes, and elsewhere a level of a path.
_EC_CLASS = rf"{_EC_PREFIX}[1-7](?=; |$)"

# Of the labels with a separator, the share in which a later name must also start a label. It is
# nearly 0 among paths, and lower among lists the more of their classes never stand first.
_RECURRING = 0.25


class Several(str):
    """A call of several labels: their joined text, which remembers them as they were."""

    labels: tuple[Any, ...]


def joined(labels: Iterable[Any]) -> Any:
    """The call that names some labels: the one itself, or `Several`."""
    if len(distinct := tuple(dict.fromkeys(labels))) == 1:
        return distinct[0]
    call = Several(LIST_SEPARATOR.join(sorted(map(str, distinct))))
    call.labels = distinct
    return call


def parts_of(call: Any) -> tuple[Any, ...]:
    """The labels that a call names."""
    return () if call is None else call.labels if isinstance(call, Several) else (call,)


def find_lists(labels: Collection[str], separators: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The parts of each of some distinct labels that is a list.

    Accessions make a list whatever parts them. Other names do so at one of the ``separators``,
    if the labels cannot be paths, because names that stand later in some stand first in others.

    Examples
    --------
    >>> find_lists(["GH5+CBM2", "PF00001;", "K; P"], [";"])
    {'GH5+CBM2': ('GH5', 'CBM2'), 'PF00001;': ('PF00001',)}
    >>> find_lists(["kinase|lyase", "lyase"], [";", "|"])
    {'kinase|lyase': ('kinase', 'lyase')}
    """
    named = next(filter(None, (_lists_of_names(labels, mark) for mark in separators)), {})
    return named | _lists_of_accessions(labels)


def _lists_of_accessions(labels: Collection[str]) -> dict[str, tuple[str, ...]]:
    if not (parted := list(filter(re.compile("[;,|+ ]").search, labels))):
        return {}
    are_enzymes = any(map(re.compile(_ACCESSIONS[0]).match, labels))
    one = re.compile("|".join([*_ACCESSIONS, *[_EC_CLASS] * are_enzymes]))
    only_these = re.compile(rf"(?:(?:{one.pattern})(?:[;,|+ ]+|$))++")
    found = {label: one.findall(label) for label in filter(only_these.fullmatch, parted)}
    return {
        label: tuple(dict.fromkeys(parts)) for label, parts in found.items() if parts != [label]
    }


def _lists_of_names(labels: Collection[str], separator: str) -> dict[str, tuple[str, ...]]:
    lists = {
        label: parts
        for label in labels
        if separator in label
        and (parts := tuple(filter(None, map(str.strip, label.split(separator)))))
    }
    several = [parts for parts in lists.values() if len(parts) > 1]
    # Codes such as "1;2" and "a;a" number the children of each node afresh.
    if not several or any(len(set(p)) < len(p) or p[0].isdigit() for p in several):
        return {}
    first = {lists[label][0] if label in lists else label for label in labels}
    recurring = sum(not first.isdisjoint(parts[1:]) for parts in several)
    return lists if recurring >= _RECURRING * len(several) else {}
