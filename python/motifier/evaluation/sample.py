"""Labelled records, from which folds train and are scored."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from motifier.base.cluster import on_cluster, spread
from motifier.base.labels import Targets, encode_labels
from motifier.base.runtime import quietly, thread_count, threads
from motifier.base.trainer import fitted, layers
from motifier.data.hierarchy import Hierarchy
from motifier.data.records import Labels
from motifier.data.schema import Schema
from motifier.data.table import row_count, take_rows
from motifier.evaluation.folds import Rows, assign_folds, identities, join_groups
from motifier.evaluation.hierarchical import hierarchical_part
from motifier.io.sequences.containers import are_sequences, training_texts
from motifier.models.density.trainer import DensityTrainer
from motifier.models.hierarchy.trainer import HierarchicalTrainer
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.selection import SelectionTrainer
from motifier.models.table import TableTrainer

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Sample:
    """Records that each have a label or several.

    Attributes
    ----------
    X : sequences, or a table
    targets : Targets
    places : ndarray of int
        Where each record stood among those given, some of which may have had no label.
    groups : ndarray of int
        Records with the same number stay in one fold.
    """

    X: Any
    targets: Targets
    places: Rows
    groups: Rows

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any = None, split_identical: bool = False) -> Sample:
        if isinstance(y, Labels):
            y.check()
        sequences = are_sequences(X)
        X, y = training_texts(X, y) if sequences else (X, y)
        records = row_count(X)
        targets = encode_labels(y, records)
        if groups is not None and len(groups) != records:
            raise ValueError(f"there are {records} records but {len(groups)} groups")
        groupings = [] if groups is None else [groups]
        if sequences and not split_identical:
            groupings.append(identities(X))
        places, rows = np.unique(targets.rows, return_inverse=True)
        return cls(
            X if len(places) == records else take_rows(X, places),
            replace(targets, rows=rows),
            places,
            join_groups(records, *groupings)[places],
        )

    def __len__(self) -> int:
        return len(self.places)

    def encoded_for(self, estimator: Any) -> Sample:
        """With its table encoded once for all folds, if the estimator reads it in that form."""
        flat = estimator.estimator if isinstance(estimator, HierarchicalTrainer) else estimator
        if not isinstance(flat, TableTrainer | SelectionTrainer):
            return self
        return replace(self, X=Schema.of(self.X).encode(self.X))

    @cached_property
    def codes(self) -> NDArray[np.uint32]:
        """The first class of each record."""
        return self.targets.codes[np.unique(self.targets.rows, return_index=True)[1]]

    @cached_property
    def labels(self) -> NDArray[np.object_]:
        """Each record's labels, as a tuple."""
        return self.targets.by_record()

    def hierarchy(self, estimator: Any, *further: Any) -> Hierarchy | None:
        """The tree in which an estimator places these classes and further ones, if it has any."""
        part = hierarchical_part(estimator)
        labels = [*self.targets.classes.tolist(), *further]
        return None if part is None else Hierarchy.of(labels, part.hierarchy)

    def splits(
        self, folds: int, repeats: int, seed: int, rows: Rows | None = None
    ) -> list[tuple[Rows, Rows]]:
        """The training rows and the held-out rows of each fold, of all records or of ``rows``."""
        chosen = np.arange(len(self)) if rows is None else rows
        runs = list(assign_folds(self.codes[chosen], self.groups[chosen], folds, repeats, seed))
        sizes = np.bincount(self.codes)
        if rows is None and (small := np.count_nonzero((sizes > 0) & (sizes < folds))):
            message = f"{small} classes have fewer records than the {folds} folds"
            warnings.warn(message, stacklevel=3)
        return [(chosen[run != fold], chosen[run == fold]) for run in runs for fold in range(folds)]

    def fit(self, estimator: Any, rows: Rows, negatives: Any = None) -> Any:
        """A clone of an estimator, or a trainer's model, fitted on some records.

        The motif model takes a record's labels together. It and the density model learn from the
        ``negatives``.
        """
        with quietly():
            if any(isinstance(part, MotifTrainer) for _, part in layers(estimator)):
                rows = np.sort(rows)
                return fitted(estimator, take_rows(self.X, rows), self.labels[rows], negatives)
            chosen = np.isin(self.targets.rows, rows)
            labels = self.targets.classes[self.targets.codes[chosen]]
            known = negatives if isinstance(estimator, DensityTrainer) else None
            return fitted(estimator, take_rows(self.X, self.targets.rows[chosen]), labels, known)


def run_folds(
    function: Callable[[Any, Item], Result], shared: Any, folds: Iterable[Item], estimator: Any
) -> Iterator[Result]:
    """`spread`, except that scikit-learn's baselines take a thread for each fold.

    Our own models use every core within a fold. An SVM cannot, and a perceptron's sums might then
    depend on the number of threads.
    """
    is_baseline = any(getattr(part, "is_baseline", False) for _, part in layers(estimator))
    if on_cluster() or not is_baseline:
        yield from spread(function, shared, folds)
        return
    from sklearn.utils.parallel import Parallel, delayed
    from threadpoolctl import threadpool_limits

    folds = list(folds)
    share = None if len(folds) == 1 else 1

    def run(fold: Item) -> Result:
        with threads(share):
            return function(shared, fold)

    with threadpool_limits(share):
        workers = min(thread_count(), len(folds))
        yield from Parallel(workers, backend="threading")(map(delayed(run), folds))
