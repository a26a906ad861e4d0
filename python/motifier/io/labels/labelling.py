"""Chooses where the labels of sequences come from, and says when it cannot tell."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial

from motifier.data.records import Labels, Records
from motifier.io.formats import Stream
from motifier.io.labels.layouts import a_description, read_headers
from motifier.io.labels.spelling import spell, tidy
from motifier.io.labels.table import LabelTable
from motifier.io.streams import Source, stem

_OPTIONS = (
    "say where the labels are with --labels filename, --labels TABLE, --label-regex or "
    "--label-column (in Python: labels, label_regex, label_column)"
)
_AFTER_THE_ID = "the headers, after the id"


class Labeller:
    """Applies the label options of `motifier.read_sequences` to records.

    Attributes
    ----------
    column : str or None
        The column of labels that was named, if it is one of a table of sequences.
    """

    def __init__(
        self,
        labels: Source | None,
        regex: str | None,
        column: str | None,
        hierarchy: str | None = None,
    ) -> None:
        if labels is not None and regex is not None:
            raise ValueError("give either labels or label_regex, not both")
        try:
            self._regex = None if regex is None else re.compile(regex)
        except re.error as error:
            raise ValueError(f"{regex!r} is not a regular expression: {error}") from None
        self._by_filename, self._hierarchy = labels == "filename", hierarchy
        self._table = None if labels is None or self._by_filename else LabelTable(labels, column)
        self.column = None if self._table else column

    def label(self, parts: Iterable[tuple[Stream, Records]], are_all: bool) -> Records:
        """Join records as their files gave them, and label them. The parts are used up.

        If these ``are_all`` the records, a table of labels is searched only for them.
        """
        records, after_ids, description = Records(), list[str](), None
        for number, (stream, part) in enumerate(parts):
            if self._table is None:
                labels = self._found_in(stream, part)
                if labels.origin == _AFTER_THE_ID:
                    after_ids += labels
                    description = description or _laid_out_description(part)
                part = Records(part.ids, part.sequences, labels)
            if number:
                records.extend(part)
            else:  # Most inputs are one file, whose lists need no copy.
                records = part
        labels = records.labels
        if self._table:
            self._table.load(records.ids if are_all else None)
            labels = Labels(
                self._table.labels(records.ids), labels.names, origin=self._table.origin
            )
        labels.names = {tidy(label): name for label, name in labels.names.items()}
        if not description and (spelled := spell(labels, self._hierarchy)) is not labels:
            labels[:] = spelled
        if are_all:
            if self._table and records and not any(labels):
                name, example = self._table.name, records.ids[0]
                raise ValueError(f"{name} has no label for any id, such as {example!r}")
            labels.problem = _problem(labels, description or self._lone_label(labels, after_ids))
        return Records(records.ids, records.sequences, labels)

    def _found_in(self, stream: Stream, records: Records) -> Labels:
        """The labels in a file's name, its headers, or whatever else its format has."""
        own = records.labels
        if self._by_filename:
            return Labels([stem(stream.name)] * len(own), own.names, origin="the files' names")
        if self._regex:
            group = min(self._regex.groups, 1)
            matches = map(self._regex.search, map(partial(_header, records), range(len(own))))
            labels = ((match and match[group]) or "" for match in matches)
            return Labels(labels, own.names, origin=f"the headers, by {self._regex.pattern}")
        if stream.format == "stockholm":
            own.origin = "the alignments' accessions or names"
        elif stream.format != "delimited":
            if known := read_headers(partial(_header, records), len(own)):
                return Labels(known[1], origin=f"the headers, read as {known[0]}")
            own.origin = _AFTER_THE_ID
        return own

    def _lone_label(self, labels: Labels, after_ids: list[str]) -> str | None:
        """A label that no other record has, if most are such and are not lineages either."""
        if not after_ids:
            return None
        labelled = len(labels) - labels.count("")
        if 2 * len(set(after_ids)) <= labelled:  # Quicker than counting them.
            return None
        lone = [label for label, count in Counter(after_ids).items() if count == 1 and label]
        are_paths = any(_are_paths(lone, mark) for mark in {";", "/", self._hierarchy or ";"})
        return lone[0] if 2 * len(lone) > labelled and not are_paths else None


def _header(records: Records, index: int) -> str:
    """A record's header, from its id and the rest, which a parser gives as its label."""
    return f"{records.ids[index]} {records.labels[index]}".rstrip()


def _laid_out_description(records: Records) -> str | None:
    found = a_description(partial(_header, records), len(records))
    return None if found is None else records.labels[found] or None


def _are_paths(labels: list[str], separator: str) -> bool:
    """Whether most labels have several levels, and share their first with another."""
    tops = Counter(label.split(separator)[0] for label in labels if separator in label)
    return 2 * sum(count for count in tops.values() if count > 1) > len(labels)


def _problem(labels: Labels, description: str | None) -> str | None:
    if not labels:
        return "there are no sequences to train on"
    if not any(labels):
        where = f" in {labels.origin}" if labels.origin else ""
        return f"no record has a label{where}: {_OPTIONS}"
    return (
        description and f"the headers hold descriptions, such as {description[:60]!r}: {_OPTIONS}"
    )
