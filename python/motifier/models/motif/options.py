"""What a user can ask of a scan, and what the search makes of that."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    """The options of `motifier.base.model.Model.scan`, which describes them."""

    min_confidence: float | None = None
    cutoff: str | None = None
    evalue: float | None = None
    keep_overlaps: bool = False
    exhaustive: bool = False
    detailed: bool = False
    """Whether to add the columns that only HMMER's tables show."""

    def __post_init__(self) -> None:
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1; got {self.min_confidence}")
        if self.evalue is not None and not self.evalue > 0:
            raise ValueError(f"evalue must be above 0; got {self.evalue}")
        if self.cutoff and self.evalue:
            raise ValueError("give a cut-off or an E-value, and not both")


@dataclass(frozen=True)
class Criteria:
    """What counts as a domain.

    Attributes
    ----------
    least_bits : ndarray, shape (n_profiles,)
        The Forward score that a sequence needs, before any correction, to be looked at further.
    cutoffs : ndarray, shape (2 * n_profiles,)
        For each profile, the final score that a sequence needs, and that a domain does.
    groups : ndarray, shape (n_profiles,), optional
        The profiles of one group are rivals for a stretch. Without this, every domain is listed.
    filtered : bool
        Whether any pair is spared Forward.
    """

    least_bits: NDArray[np.float32]
    cutoffs: NDArray[np.float32]
    groups: NDArray[np.uint32] | None = None
    filtered: bool = True
