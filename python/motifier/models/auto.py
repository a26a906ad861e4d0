"""Tries the motif and the density model on a slice of the data, and trains the better."""

from __future__ import annotations

from typing import Any

import numpy as np

from motifier.base.runtime import announce
from motifier.models.density.trainer import DensityTrainer, train_density
from motifier.models.holdout import FEW_CLASSES
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.trials import Pilot, Trials
from motifier.models.sequence import Examples, SequenceModel


class AutoTrainer(MotifTrainer):
    """Takes the parameters of `MotifTrainer`."""

    public_name = "AutoClassifier"

    def _learn(self, examples: Examples) -> tuple[Any, Trials | None]:
        pilot, (codes, classes) = (
            self._pilot(examples),
            (examples.targets.codes, examples.targets.classes),
        )
        # Only the motif model learns from negatives.
        is_open = 1 < len(classes) <= FEW_CLASSES and not examples.negatives
        chosen, reason = _choose(pilot) if is_open else ("motif", "")
        announce(f"--model {chosen}{reason}")
        model: SequenceModel
        if chosen == "density":
            trainer = DensityTrainer(memory=self.memory, random_state=self.random_state)
            model, trials = trainer._train(examples.batch, codes, classes), None
        else:
            model, trials = self._finish(pilot)
        model.training["chosen"] = chosen
        return model, trials


def _choose(pilot: Pilot) -> tuple[str, str]:
    """The name of the better model, and the reason if there was any doubt."""
    holdout = pilot.holdout
    motif = pilot.correct
    if motif.all():
        return "motif", ""
    density = holdout.correct(train_density(holdout.batch, holdout.codes, holdout.classes))
    # A sign test on the sequences that only one of them gets right, at two deviations.
    is_trait = density.sum() - motif.sum() > 2 * np.sqrt(np.count_nonzero(density != motif))
    reason = f" (held-out accuracy: motif {motif.mean():.1%}, density {density.mean():.1%})"
    return "density" if is_trait else "motif", reason
