"""Tries the motif and the density model on a slice of the data, and trains the better."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.runtime import announce
from motifier.models.density.trainer import DensityTrainer, train_density
from motifier.models.holdout import FEW_CLASSES
from motifier.models.motif.trainer import MotifTrainer, Pilot
from motifier.models.sequence import SequenceModel


class AutoTrainer(MotifTrainer):
    """Takes the parameters of `MotifTrainer`."""

    public_name = "AutoClassifier"

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> Any:
        pilot = self._pilot(batch, codes)
        chosen, reason = _choose(pilot) if 1 < len(classes) <= FEW_CLASSES else ("motif", "")
        announce(f"--model {chosen}{reason}")
        model: SequenceModel
        if chosen == "density":
            trainer = DensityTrainer(memory=self.memory, random_state=self.random_state)
            model = trainer._train(batch, codes, classes)
        else:
            model = self._finish(pilot, batch, codes, classes)
        model.training["chosen"] = chosen
        return model


def _choose(pilot: Pilot) -> tuple[str, str]:
    """The name of the better model, and the reason if there was any doubt."""
    holdout = pilot.holdout
    motif = pilot.hits.best("classes") == holdout.answers
    if motif.all():
        return "motif", ""
    density = holdout.correct(train_density(holdout.batch, holdout.codes, holdout.classes))
    # A sign test on the sequences that only one of them gets right, at two deviations.
    is_trait = density.sum() - motif.sum() > 2 * np.sqrt(np.count_nonzero(density != motif))
    reason = f" (held-out accuracy: motif {motif.mean():.1%}, density {density.mean():.1%})"
    return "density" if is_trait else "motif", reason
