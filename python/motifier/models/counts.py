"""Count tables: training rows summed up by column and class."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import bayes as core
from motifier.base.checks import whole_number
from motifier.data.hierarchy import Hierarchy
from motifier.data.schema import Schema
from motifier.models.table import TableModel

if TYPE_CHECKING:
    from motifier.models.table import TrainingSet

# What a normal column keeps for each class: its weight, mean and scatter.
_MOMENTS = 3
_MAX_BINS = 10_000
# The bins of equal frequency whose boundaries are the candidates for supervised cuts.
_FINE_BINS = 100


@dataclass(frozen=True)
class Counts:
    """A table summed up by class. Missing cells are not counted.

    A nominal column has a slot for each value, and a binned one for each bin. Any other column is
    normal, and has three: the weight of its known cells, their mean, and their summed squared
    deviation from it.

    Attributes
    ----------
    levels, bins : ndarray of uint32, shape (n_columns,)
        Each column's number of values if it is nominal, and of bins if it is binned; otherwise 0.
    cuts : ndarray
        The boundaries between bins, column after column. A bin includes its upper one.
    totals : ndarray, shape (n_classes,)
        The weight of each class.
    sums : ndarray, shape (n_slots, n_classes)
    """

    levels: NDArray[np.uint32]
    bins: NDArray[np.uint32]
    cuts: NDArray[np.float64]
    totals: NDArray[np.float64]
    sums: NDArray[np.float64]

    @classmethod
    def of(cls, training: TrainingSet, bins: int | Counts | None) -> Counts:
        """Count rows. ``bins`` is a limit, ``None`` for normal columns, or counts to bin alike."""
        plan = (None, bins) if isinstance(bins, Counts) else (bins, None)
        return cls(training.table.levels, *core.count(training, *plan))

    @classmethod
    def discrete(cls, training: TrainingSet, bins: int | None) -> Counts:
        """Count with no normal column. Without ``bins``, cuts lie where they separate classes."""
        check_bins(bins)
        counts = cls.of(training, bins or _FINE_BINS)
        return counts if bins else cls(counts.levels, *core.merge_bins(counts))

    @property
    def saved(self) -> dict[str, Any]:
        """The fields of a `CountedModel`."""
        return {"bins": self.bins, "cuts": self.cuts, "totals": self.totals, "sums": self.sums}

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.levels, *core.merge(self, other))

    def rolled_up(self, hierarchy: Hierarchy) -> Counts:
        """With each node's examples counted for its ancestors too."""
        return Counts(self.levels, *core.roll_up(self, hierarchy.core))

    @cached_property
    def normal(self) -> NDArray[np.bool_]:
        """Which columns are normal."""
        return np.asarray(self.levels + self.bins == 0)

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """Each column's first slot and, last, the number of slots."""
        return _starts(self.levels + self.bins + _MOMENTS * self.normal)

    def widened(self, old: Schema, new: Schema, places: NDArray[np.int32], classes: int) -> Counts:
        """With room for more categories and classes. The present classes go to ``places``."""
        starts = _starts(np.diff(self.starts) + new.levels - self.levels)
        slots = np.arange(len(self.sums))
        slots += np.repeat((starts - self.starts)[:-1], np.diff(self.starts))
        for column, values in old.categories.items():
            codes = np.searchsorted(new.categories[column], values)
            slots[self.starts[column] : self.starts[column + 1]] = starts[column] + codes
        totals, sums = np.zeros(classes), np.zeros((starts[-1], classes))
        totals[places], sums[np.ix_(slots, places)] = self.totals, self.sums
        return Counts(new.levels, self.bins, self.cuts, totals, sums)

    def condition(self, schema: Schema, column: int, slot: int) -> str:
        """What a slot of a nominal or binned column counts, such as ``2.5 < size <= 4``."""
        name = schema.name(column)
        if self.levels[column]:
            return f"{name} = {schema.categories[column][slot]}"
        first = int(self.bins[:column].sum() - np.count_nonzero(self.bins[:column]))
        cuts = self.cuts[first : first + self.bins[column] - 1]
        if slot == len(cuts):
            return f"{name} > {cuts[-1]:g}" if slot else f"{name} is known"
        return (f"{cuts[slot - 1]:g} < " if slot else "") + f"{name} <= {cuts[slot]:g}"


@dataclass(eq=False, repr=False, kw_only=True)
class CountedModel(TableModel):
    """A model that keeps the count table of its training rows.

    Attributes
    ----------
    bins, cuts, totals, sums : ndarray
        The parts of `counts`.
    """

    bins: NDArray[np.uint32]
    cuts: NDArray[np.float64]
    totals: NDArray[np.float64]
    sums: NDArray[np.float64]

    @cached_property
    def counts(self) -> Counts:
        arrays = (self.bins, self.cuts, self.totals, self.sums)
        fits = (self.bins.size, self.totals.size) == (self.schema.width, len(self.classes))
        if forms(*arrays) != "uint32 1, float64 1, float64 1, float64 2" or not fits:
            raise ValueError("the model's count table is malformed")
        return Counts(self.schema.levels, *arrays)


def forms(*arrays: NDArray[Any]) -> str:
    """The type and the number of dimensions of each array, for checking those of a model file."""
    return ", ".join(f"{array.dtype} {array.ndim}" for array in arrays)


def check_bins(bins: Any) -> None:
    """Check an estimator's ``bins``."""
    if bins is not None:
        whole_number("bins", bins, 2, _MAX_BINS)


def _starts(sizes: NDArray[np.integer]) -> NDArray[np.intp]:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)
