"""Tells classes of RNA apart by how well their members fold back on themselves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.modelfile import Saved
from motifier.base.probability import Floats
from motifier.models.members import Queries

# A class's strengths follow Student's t with this many degrees of freedom. Fewer forgive more.
_FREEDOM = 4
# The least strength that is told from none, and the least deviation of a class's logarithms.
_LEAST_STRENGTH = 0.02
_LEAST_DEVIATION = 0.2


@dataclass(eq=False, repr=False)
class Stems(Saved):
    """For each class, the mean and the deviation of the logarithm of its stems' strength.

    New microRNA precursors resemble no old one, but each is one long hairpin.
    """

    means: NDArray[np.float64]
    deviations: NDArray[np.float64]

    @classmethod
    def train(cls, batch: Sequences, codes: Codes, classes: int) -> Stems:
        strengths = _strengths(batch)
        sizes = np.bincount(codes, minlength=classes).clip(1)
        means = np.bincount(codes, strengths, classes) / sizes
        variances = np.bincount(codes, (strengths - means[codes]) ** 2, classes) / sizes
        return cls(means, np.sqrt(variances + _LEAST_DEVIATION**2))

    def bits(self, batch: Sequences) -> Floats:
        """Each sequence's log-likelihood under each class, but for a constant."""
        z = (_strengths(batch)[:, None] - self.means) / self.deviations
        return np.asarray(
            -np.log2(self.deviations * (1 + z * z / _FREEDOM) ** ((_FREEDOM + 1) / 2))
        )


def _strengths(batch: Sequences) -> Floats:
    return np.asarray(np.log(core.stem_strengths(Queries.of(batch)) + _LEAST_STRENGTH, dtype=float))
