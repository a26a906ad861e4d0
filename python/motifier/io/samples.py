"""Calls in the forms that go on to other tools: counts by sample, and QIIME 2's taxonomy table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from motifier.base.label_lists import joined, parts_of
from motifier.base.lineages import taxonomic_separator
from motifier.base.model import Columns, as_frame
from motifier.data.hierarchy import Hierarchy
from motifier.io.streams import stem

if TYPE_CHECKING:
    import pandas as pd

UNASSIGNED = "Unassigned"
"""What stands for no call, as in QIIME 2."""


def sample_names(files: Sequence[str]) -> list[str]:
    """A name for each file, of which no two are the same.

    Examples
    --------
    >>> sample_names(["run/gut.fastq.gz", "run/soil.fq"]), sample_names(["a/x.fa", "b/x.fa"])
    (['gut', 'soil'], ['a/x.fa', 'b/x.fa'])
    """
    numbered = [f"{file} ({number})" for number, file in enumerate(files, 1)]
    choices = ["stdin" if file == "-" else stem(file) for file in files], [*files], numbered
    return next(names for names in choices if len(set(names)) == len(names))


class LabelCounts:
    """How often each label is called in each sample. Memory grows with the labels alone."""

    def __init__(
        self, samples: Sequence[Any], hierarchy: Hierarchy | None = None, level: int | None = None
    ) -> None:
        if level is not None:
            if hierarchy is None:
                raise ValueError("a level needs a model whose labels form a hierarchy")
            if not 1 <= level <= (deepest := len(hierarchy.root) + hierarchy.height):
                raise ValueError(f"level must be from 1 to {deepest}; got {level}")
        self.samples, self._hierarchy, self._level = list(samples), hierarchy, level
        self._calls = [Counter[Any]() for _ in samples]

    def add(self, sample: int, labels: Sequence[Any], unassigned: int = 0) -> None:
        """Count some calls, of which ``None`` is none, and some more records without any."""
        self._calls[sample].update(labels)
        self._calls[sample][None] += unassigned

    def _row_of(self, call: Any) -> str:
        if call is None:
            return UNASSIGNED
        if self._hierarchy is None or self._level is None:
            return str(call)
        return str(joined([self._hierarchy.ancestor(part, self._level) for part in parts_of(call)]))

    def table(self) -> tuple[list[str], np.ndarray[Any, Any]]:
        """The labels, commonest first and the unassigned last, and their counts by sample."""
        rows = {UNASSIGNED: [0] * len(self.samples)}
        for sample, calls in enumerate(self._calls):
            for call, count in calls.items():
                rows.setdefault(self._row_of(call), [0] * len(self.samples))[sample] += count
        labels = sorted(rows, key=lambda label: (label == UNASSIGNED, -sum(rows[label]), label))
        return labels, np.array([rows[label] for label in labels], np.int64)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        labels, counts = self.table()
        index = pd.Index(labels, dtype=object, name="label")
        return pd.DataFrame(counts, index, pd.Index(self.samples, dtype=object))


def count_labels(
    samples: Mapping[Any, pd.DataFrame],
    hierarchy: Hierarchy | None = None,
    level: int | None = None,
) -> pd.DataFrame:
    """The table of ``--counts``: a row for each label, and a column for each sample.

    Parameters
    ----------
    samples : mapping
        From each sample's name to the result of its ``classify`` or ``scan``.
    hierarchy : Hierarchy, optional
        The model's, which a ``level`` needs.
    level : int, optional
        Count each call under its first so many levels. A call with fewer keeps its own row.

    Examples
    --------
    >>> import pandas as pd
    >>> calls = pd.DataFrame({"label": ["A/x", "A/y", None, "B/z"]})
    >>> count_labels({"gut": calls}, Hierarchy.of(calls.label), level=1).gut.to_dict()
    {'A': 2, 'B': 1, 'Unassigned': 1}
    """
    counts = LabelCounts(list(samples), hierarchy, level)
    for sample, calls in enumerate(samples.values()):
        counts.add(sample, _labels_of(calls))
    return counts.frame()


def ranks_of(label: str) -> list[str]:
    """The ranks of a taxonomy's lineage. Any other label is its own one."""
    separator = taxonomic_separator([label])
    return label.split(separator) if separator else [label]


def taxonomy_columns(ids: Any, labels: Any, confidence: Any, tree: Hierarchy | None) -> Columns:
    """The columns of `taxonomy_table`."""

    def taxon(call: Any) -> str:
        if call is None:
            return UNASSIGNED
        paths = [tree.path(label) if tree else ranks_of(str(label)) for label in parts_of(call)]
        # QIIME 2 reads every semicolon as a step down, so several labels are joined level by level.
        levels = (dict.fromkeys(map(str, names)) for names in zip(*paths, strict=False))
        return ";".join(map("+".join, levels))

    taxa = {call: taxon(call) for call in set(labels)}
    column = np.array([*map(taxa.__getitem__, labels)], object)
    return {"Feature ID": ids, "Taxon": column, "Confidence": confidence}


def taxonomy_table(calls: pd.DataFrame, hierarchy: Hierarchy | None = None) -> pd.DataFrame:
    """The result of ``classify`` as QIIME 2's ``FeatureData[Taxonomy]``.

    The index is ``Feature ID``, and the columns are ``Taxon`` and ``Confidence``. With the model's
    ``hierarchy``, a taxon is its whole path, joined by semicolons.
    """
    ids, confidence = calls.index.to_numpy(), calls["confidence"].to_numpy()
    columns = taxonomy_columns(ids, _labels_of(calls), confidence, hierarchy)
    return as_frame(columns).set_index("Feature ID")


def _labels_of(calls: pd.DataFrame) -> list[Any]:
    labels = calls["label"]
    return labels.astype(object).where(labels.notna(), None).tolist()
