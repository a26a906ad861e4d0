"""The saved parts of a density model. The Rust crate ``traits`` gives them their meaning."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motifier.base.modelfile import Saved
from motifier.mining.patterns import PatternSet


@dataclass(eq=False, repr=False)
class Composition(Saved):
    """The usual densities of the ``patterns``, which are all the words of some `lengths`."""

    patterns: PatternSet
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    usual_length: float

    def __post_init__(self) -> None:
        fits = self.mean.shape == self.deviation.shape == (len(self.patterns),)
        if not (fits and len(self.patterns) and 0 < self.lengths[0] <= 2 and self.lengths[1] < 16):
            raise ValueError("the composition does not fit its patterns")

    @property
    def lengths(self) -> tuple[int, int]:
        """The fewest and the most letters in a pattern."""
        return int(self.patterns.lengths[0]), int(self.patterns.lengths[-1])


@dataclass(eq=False, repr=False)
class WordTable(Saved):
    """Every word whose letters lie at some ``offsets``, counted anywhere or in ``windows``.

    Those are given by their width and their number. An instance adds ``value`` to its feature.
    """

    offsets: list[int]
    windows: tuple[int, int] | None
    from_end: bool
    value: float


@dataclass(eq=False, repr=False)
class ContrastPatterns(PatternSet):
    """Mined patterns, each of which counts by its density or by its presence."""

    by_density: NDArray[np.bool_]


@dataclass(eq=False, repr=False)
class Sites(Saved):
    """Sixteen weight matrices and their weights for places, flat, with the site varying fastest."""

    letters: NDArray[np.float32]
    from_start: NDArray[np.float32]
    from_end: NDArray[np.float32]
    consensus: NDArray[np.uint32]
    classes: list[int]
    usual: list[float]
    sharpness: float


@dataclass(eq=False, repr=False)
class Findings(Saved):
    """The rows of `inspect`, by class and best first, as measured on the training sequences.

    A site's row has a logo: each letter's frequency in each of its columns. ``frequencies`` has the
    same by class and position, if the sequences are windows. Both are flat.
    """

    classes: NDArray[np.uint32]
    patterns: list[str]
    weights: NDArray[np.float64]
    support: NDArray[np.float64]
    others: NDArray[np.float64]
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    logos: NDArray[np.float32]
    logo_sizes: NDArray[np.uint32]
    frequencies: NDArray[np.float32]

    def __post_init__(self) -> None:
        columns = self.classes, self.weights, self.support, self.others, self.starts, self.ends
        shapes = {column.shape for column in (*columns, self.logo_sizes)}
        if shapes != {(len(self.patterns),)} or self.logos.shape != (self.logo_sizes.sum(),):
            raise ValueError("the columns of the findings differ in length")

    def logo(self, row: int) -> NDArray[np.float32]:
        """That of one row; empty unless it is a site."""
        return self.logos[self.logo_sizes[:row].sum() :][: self.logo_sizes[row]]
