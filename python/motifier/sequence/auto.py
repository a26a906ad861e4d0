"""The default for sequences: the motif classifier, unless the classes turn out to be traits."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.runtime import announce
from motifier.sequence.density import DensityClassifier, train_density
from motifier.sequence.estimator import FEW_CLASSES
from motifier.sequence.motif import MotifClassifier
from motifier.sequence.search import Codes


class AutoClassifier(MotifClassifier):
    """`MotifClassifier`, unless the classes are few and `DensityClassifier` is clearly better.

    Both are tried on a slice of the training data. ``model_.training["chosen"]`` names the winner.

    Parameters
    ----------
    both_strands : bool, default True
        Search nucleotide queries on both strands.
    memory : str, optional
        The most memory for training, such as ``"4G"``. The index shrinks to fit.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which the models are compared and calibrated.
    n_jobs : int, optional
        Threads; by default all cores.
    """

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> Any:
        trial, rehearsal = self._rehearse(batch, codes)
        chosen, reason = "motif", ""
        if 1 < len(classes) <= FEW_CLASSES and not (motif := trial.hits(rehearsal)).all():
            density = trial.hits(train_density(trial.batch, trial.codes, trial.classes))
            # A sign test on the sequences that only one of them gets right, at two deviations.
            if density.sum() - motif.sum() > 2 * np.sqrt(np.count_nonzero(density != motif)):
                chosen = "density"
            reason = f" (held-out accuracy: motif {motif.mean():.1%}, density {density.mean():.1%})"
        announce(f"--model {chosen}{reason}")

        model: Any
        if chosen == "density":
            model = DensityClassifier(random_state=self.random_state)._train(batch, codes, classes)
        else:
            model = self._finish(trial, rehearsal, batch, codes, classes)
        model.training["chosen"] = chosen
        return model
