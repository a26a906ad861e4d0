"""Density-aware patterns: mining them, and finding one in a sequence."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import patterns as core
from motifier.base.labels import Targets, encode_labels
from motifier.base.model import Columns, ids_at
from motifier.base.runtime import threads
from motifier.data.batch import Alphabet, pack
from motifier.data.records import Labels
from motifier.io.sequences.containers import as_texts, one_text, training_texts
from motifier.mining.limits import MAX_INSTANCES, MAX_PATTERNS
from motifier.mining.miner import Miner
from motifier.mining.patterns import Gap, PatternSet, parse_pattern

if TYPE_CHECKING:
    import pandas as pd


def targets_of(batch: core.Sequences, labels: Any) -> Targets:
    """The training examples that some sequences' labels stand for."""
    if isinstance(labels, Labels):
        labels.check()
    if not len(batch):
        raise ValueError("there are no sequences to train on")
    return encode_labels(labels, len(batch))


def labelled(batch: core.Sequences, labels: Any) -> tuple[core.Sequences, Targets]:
    """The sequence of each example that the labels stand for, and those examples."""
    targets = targets_of(batch, labels)
    is_whole = np.array_equal(targets.rows, np.arange(len(batch)))
    return batch if is_whole else batch.take(targets.rows.astype(np.uint32)), targets


def classed(batch: core.Sequences, labels: Any) -> tuple[core.Sequences, Targets]:
    """The sequences to mine, and their classes. Without labels, all are in the class ``None``."""
    if labels is None:
        everything = np.arange(len(batch))
        return batch, Targets(np.array([None]), everything, np.zeros(len(batch), np.uint32))
    return labelled(batch, labels)


def pattern_tables(
    miner: Miner, batch: core.Sequences, labels: Any, size: int
) -> Iterator[Columns]:
    """The table of `mine`, in at least one part of at most ``size`` rows."""
    batch, targets = classed(batch, labels)
    patterns, measures = miner.mine(batch, targets.codes)
    classes = measures.pop("classes")
    for first in range(0, max(len(patterns), 1), size):
        rows = slice(first, min(first + size, len(patterns)))
        yield {
            "label": targets.classes[classes[rows]],
            "pattern": patterns.span(rows.start, rows.stop).names,
        } | {name: column[rows] for name, column in measures.items()}


def instances_by_class(
    miner: Miner, batch: core.Sequences, labels: Any
) -> Iterator[tuple[Any, str, NDArray[np.intp], NDArray[np.int64]]]:
    """Each frequent pattern's instances within its class, in parts.

    A part has a label, a pattern, and for each instance its sequence and a row of positions.
    """
    examples, targets = classed(batch, labels)
    patterns, classes, _ = miner.frequent(examples, targets.codes)
    bounds = np.searchsorted(classes, np.arange(len(targets.classes) + 1)).tolist()
    by_class = targets.rows[np.argsort(targets.codes, kind="stable")]
    members = np.split(by_class, np.bincount(targets.codes).cumsum()[:-1])
    for label, rows, span in zip(targets.classes, members, pairwise(bounds), strict=True):
        own, sequences = patterns.span(*span), batch.take(rows.astype(np.uint32))
        for pattern, owners, positions in _instances(own, sequences, miner.min_density):
            yield label, own.names[pattern], rows[owners], positions


def mine(
    sequences: Any,
    labels: Any = None,
    gap: Gap = (0, 2),
    max_length: int = 4,
    min_support: float = 0.05,
    min_density: float = 0.0,
    *,
    max_patterns: int = MAX_PATTERNS,
    alphabet: Alphabet | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Find the patterns that are frequent in each class.

    Parameters
    ----------
    sequences : list of str
    labels : list, optional
        Each sequence's class. Without labels, all are one class.
    gap : (int, int), default (0, 2)
        The fewest and the most residues between a pattern's neighbouring letters.
    max_length : int, default 4
        The most letters in a pattern.
    min_support : float, default 0.05
        The share of a class's sequences that must support a pattern.
    min_density : float, default 0
        The `density` at which a sequence that holds a pattern supports it.
    max_patterns : int, default 20000000
        Fail on finding more patterns than this. Each takes about 150 bytes.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.

    Returns
    -------
    DataFrame
        ``label``, ``pattern``, ``support``, ``confidence`` (the class's share of the pattern's
        supporters) and ``contrast`` (support, raised for a pattern frequent in few classes), by
        label and then pattern.

    Examples
    --------
    >>> mine(["ACGT", "ACCT"], gap=(0, 1), max_length=3, min_support=1).pattern.tolist()
    ['A', 'A-x(0,1)-C', 'A-x(0,1)-C-x(0,1)-T', 'C', 'C-x(0,1)-T', 'T']
    """
    import pandas as pd

    miner = Miner(gap, max_length, min_support, min_density, max_patterns)
    texts, labels = training_texts(sequences, labels)
    with threads(n_jobs):
        [table] = pattern_tables(miner, pack(texts, alphabet), labels, sys.maxsize)
    return pd.DataFrame(table, copy=False)


def density(
    pattern: str, sequence: str, gap: Gap | None = None, *, alphabet: Alphabet | None = None
) -> float:
    """The share of a sequence's gap-valid tuples of positions that spell a pattern.

    Parameters
    ----------
    pattern : str
        Bare letters, or PROSITE syntax as `mine` gives it.
    sequence : str
    gap : (int, int), optional
        The gap between bare letters; by default none.
    alphabet : {"protein", "dna"}, optional
        Recognised by default.

    Examples
    --------
    >>> density("AGC", "ACGCACT", gap=(0, 1))
    0.0625
    """
    patterns, batch = _one_pattern(pattern, one_text(sequence), gap, alphabet)
    return patterns.matcher.density(0, batch, 0)


def occurrences(
    pattern: str, sequences: Any, gap: Gap | None = None, *, alphabet: Alphabet | None = None
) -> pd.DataFrame:
    """Every instance of a pattern, given as for `density`, in one sequence or several.

    Returns
    -------
    DataFrame
        ``sequence`` (its index or id), ``start``, ``end`` and ``positions``, 1-based.

    Examples
    --------
    >>> occurrences("A-x(0,1)-C", ["ACC", "GAC"]).positions.tolist()
    [(1, 2), (1, 3), (2, 3)]
    """
    import pandas as pd

    texts = as_texts([sequences] if isinstance(sequences, str) else sequences)
    patterns, batch = _one_pattern(pattern, texts, gap, alphabet)
    rows = [
        (sequence, at[0], at[-1], tuple(at))
        for _, owners, positions in _instances(patterns, batch, 0.0)
        for sequence, at in zip(owners.tolist(), positions.tolist(), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["sequence", "start", "end", "positions"])
    return table.assign(sequence=ids_at(texts.ids, table["sequence"].to_numpy(np.int64)))


def _instances(
    patterns: PatternSet, batch: core.Sequences, min_density: float
) -> Iterator[tuple[int, NDArray[np.int64], NDArray[np.int64]]]:
    """Each pattern with its `PatternSet.instances_in` the sequences that support it, in parts."""
    counts = patterns.features(batch, "count", min_density).tocsc()
    if (counts.data > MAX_INSTANCES).any():
        raise ValueError(f"a sequence holds over {MAX_INSTANCES} instances: narrow the gap")
    for pattern, cells in enumerate(starmap(slice, pairwise(counts.indptr.tolist()))):
        # So many sequences at a time that their instances take little memory.
        cuts = np.flatnonzero(np.diff(counts.data[cells].cumsum() // MAX_INSTANCES)) + 1
        for rows in np.split(counts.indices[cells], cuts):
            yield pattern, *patterns.instances_in(pattern, batch, rows.tolist(), MAX_INSTANCES)


def _one_pattern(
    pattern: str, texts: list[str], gap: Gap | None, alphabet: str | None
) -> tuple[PatternSet, core.Sequences]:
    letters, gap = parse_pattern(pattern, gap)
    if alphabet is None and set(letters) - set("ACGTU"):
        alphabet = "protein"
    batch = pack(texts, alphabet)
    return PatternSet.of([letters], batch.alphabet, gap), batch
