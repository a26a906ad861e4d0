"""Chooses between the motif and the density model, and pays only for homology that is there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from motifier.base.runtime import announce
from motifier.models.density.relatives import are_families, relatives_would_help
from motifier.models.density.trainer import DensityTrainer
from motifier.models.holdout import FEW_CLASSES
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.trials import Pilot, Trials
from motifier.models.sequence import Examples, SequenceModel, spare_bytes


@dataclass(eq=False, kw_only=True)
class AutoTrainer(MotifTrainer):
    """The parameters of `AutoClassifier`."""

    public_name = "AutoClassifier"

    both_strands: bool | None = None  # type: ignore[assignment]

    def _learn(self, examples: Examples) -> tuple[Any, Trials | None]:
        batch, codes, classes = examples.batch, examples.targets.codes, examples.targets.classes
        # Only the motif model learns from negatives, or from the alignment of each class.
        alignments = {row and row[0] for row in batch.alignment_rows()}
        is_aligned = None not in alignments and len(alignments) >= len(classes)
        if examples.negatives or is_aligned or not 1 < len(classes) <= FEW_CLASSES:
            return self._motif(self._pilot(examples))
        spare = spare_bytes(self.memory, batch)
        density = DensityTrainer(both_strands=self.both_strands, random_state=self.random_state)
        if are_families(batch, codes, self.random_state):
            pilot = self._pilot(examples)
            is_better, reason = _compare(pilot, density, spare)
            if not is_better:
                return self._motif(pilot, reason)
            fit = density.fit_within(spare, batch, codes, classes)
        else:
            fit, reason = density.fit_within(spare, batch, codes, classes), " (not families)"
            # The motif model adds a density model's scores to its own, but reads both strands.
            if not density.chose_strand(fit.model) and relatives_would_help(batch, codes, fit):
                return self._motif(self._pilot(examples), " (relatives add to the density model)")
        announce(f"--model density{reason}")
        density.announce_strand(fit.model)
        fit.model.training["chosen"] = "density"
        return fit.model, None

    def _motif(self, pilot: Pilot, reason: str = "") -> tuple[SequenceModel, Trials]:
        announce(f"--model motif{reason}")
        model, trials = self._finish(pilot)
        model.training["chosen"] = "motif"
        return model, trials


def _compare(pilot: Pilot, trainer: DensityTrainer, spare: float) -> tuple[bool, str]:
    """Whether a density model is clearly better, and the figures if there was any doubt."""
    holdout, motif = pilot.holdout, pilot.correct
    if motif.all():
        return False, ""
    fit = trainer.fit_within(spare, holdout.batch, holdout.codes, holdout.classes)
    density = holdout.correct(fit.model)
    # A sign test on the sequences that only one of them gets right, at two deviations.
    is_better = density.sum() - motif.sum() > 2 * np.sqrt(np.count_nonzero(density != motif))
    return (
        is_better,
        f" (held-out accuracy: motif {motif.mean():.1%}, density {density.mean():.1%})",
    )
