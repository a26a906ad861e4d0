"""Chooses between the motif and the density model, and pays only for homology that is there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from motifier._core.traits import MAX_CLASSES
from motifier.base.runtime import announce
from motifier.models.density.relatives import are_families, relatives_would_help
from motifier.models.density.trainer import DensityTrainer, Fit, with_negatives
from motifier.models.holdout import FEW_CLASSES
from motifier.models.motif.model import MotifModel
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.trials import Pilot, Trials
from motifier.models.sequence import Examples, SequenceModel, spare_bytes

# The quick look for relatives is trusted from so many sequences on, in few classes. Otherwise the
# motif model's pilot, which finds remoter ones, must agree that there are none.
_MANY_SEQUENCES = 60

# If most classes are smaller than this, nothing shows that they are not families.
_MIN_CLASS_SIZE = 5

# The pilot shows families if it matches this share of the held-out sequences, by so many bits more
# than chance would. A smaller share would take more traits with a few homologues for families.
_MATCHED_SHARE = 1 / 3
_MATCHED_BITS = 5

_NATS_PER_BIT = float(np.log(2))


@dataclass(eq=False, kw_only=True)
class AutoTrainer(MotifTrainer):
    """The parameters of `AutoClassifier`."""

    public_name = "AutoClassifier"

    both_strands: bool | None = None  # type: ignore[assignment]

    def _learn(self, examples: Examples) -> tuple[Any, Trials | None]:
        classes, pilot = examples.targets.classes, None
        if _needs_motifs(examples):
            return self._motif(self._pilot(examples))
        batch, codes = with_negatives(examples)
        spare = spare_bytes(self.memory, batch)
        density = DensityTrainer(both_strands=self.both_strands, random_state=self.random_state)

        is_few = len(classes) <= FEW_CLASSES
        is_related = _is_scarce(examples) or (is_few and are_families(examples, self.random_state))
        if is_related or not is_few or len(examples.batch) < _MANY_SEQUENCES:
            pilot = self._pilot(examples)
            if is_related or _finds_relatives(pilot):
                # The pilot's split has no negatives on which to compare the two.
                can_compare = is_few and not examples.negatives
                is_better, reason = _compare(pilot, density, spare) if can_compare else (False, "")
                if not is_better:
                    return self._motif(pilot, reason)
                return _density(density, density.fit_within(spare, batch, codes, classes), reason)

        fit = density.fit_within(spare, batch, codes, classes)
        # The motif model adds a density model's scores to its own, but only to choose among
        # classes, and it reads both strands.
        can_combine = len(classes) > 1 and not density.chose_strand(fit.model)
        if can_combine and relatives_would_help(batch, codes, fit):
            pilot = pilot or self._pilot(examples)
            model, trials = self._motif(pilot, " (relatives add to the density model)")
            model.is_trait = not examples.negatives  # Its composition knows nothing of those.
            # The density model is calibrated, so a bit of it is worth no more than a bit.
            model.composition_weight = min(model.composition_weight, _NATS_PER_BIT)
            return model, trials
        return _density(density, fit, " (not families)")

    def _motif(self, pilot: Pilot, reason: str = "") -> tuple[MotifModel, Trials]:
        announce(f"--model motif{reason}")
        model, trials = self._finish(pilot)
        model.training["chosen"] = "motif"
        return model, trials


def _density(trainer: DensityTrainer, fit: Fit, reason: str) -> tuple[SequenceModel, None]:
    announce(f"--model density{reason}")
    trainer.announce_strand(fit.model)
    fit.model.training["chosen"] = "density"
    return fit.model, None


def _needs_motifs(examples: Examples) -> bool:
    """Whether each class has an alignment, or there are too few classes or too many to contrast."""
    classes = len(examples.targets.classes)
    alignments = {row and row[0] for row in examples.batch.alignment_rows()}
    is_aligned = None not in alignments and len(alignments) >= classes
    return is_aligned or not 1 < classes + bool(examples.negatives) <= MAX_CLASSES


def _is_scarce(examples: Examples) -> bool:
    return bool(np.median(np.bincount(examples.targets.codes)) < _MIN_CLASS_SIZE)


def _finds_relatives(pilot: Pilot) -> bool:
    is_matched = pilot.candidates.greatest(pilot.candidates.significance, -1) >= _MATCHED_BITS
    return bool(is_matched.sum() >= _MATCHED_SHARE * len(is_matched))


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
