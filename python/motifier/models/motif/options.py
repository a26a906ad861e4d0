"""What a user can ask of a scan."""

from __future__ import annotations

from dataclasses import dataclass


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
