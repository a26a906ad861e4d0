"""Tries the motif and the density model on a slice of the data, and trains the better."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.runtime import announce
from motifier.sequence.density_trainer import DensityTrainer, train_density
from motifier.sequence.model import SequenceModel
from motifier.sequence.motif_trainer import MotifTrainer, Rehearsal
from motifier.sequence.search import Codes
from motifier.sequence.trial import FEW_CLASSES


class AutoTrainer(MotifTrainer):
    """Takes the parameters of `MotifTrainer`."""

    public_name = "AutoClassifier"

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> Any:
        rehearsal = self._rehearse(batch, codes)
        chosen, reason = _choose(rehearsal) if 1 < len(classes) <= FEW_CLASSES else ("motif", "")
        announce(f"--model {chosen}{reason}")
        model: SequenceModel
        if chosen == "density":
            trainer = DensityTrainer(memory=self.memory, random_state=self.random_state)
            model = trainer._train(batch, codes, classes)
        else:
            model = self._finish(rehearsal, batch, codes, classes)
        model.training["chosen"] = chosen
        return model


def _choose(rehearsal: Rehearsal) -> tuple[str, str]:
    """The name of the better model, and the reason if there was any doubt."""
    trial = rehearsal.trial
    motif = rehearsal.hits.best("classes") == trial.answers
    if motif.all():
        return "motif", ""
    density = trial.hits(train_density(trial.batch, trial.codes, trial.classes))
    # A sign test on the sequences that only one of them gets right, at two deviations.
    is_trait = density.sum() - motif.sum() > 2 * np.sqrt(np.count_nonzero(density != motif))
    reason = f" (held-out accuracy: motif {motif.mean():.1%}, density {density.mean():.1%})"
    return "density" if is_trait else "motif", reason
