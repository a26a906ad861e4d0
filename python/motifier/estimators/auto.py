"""The default for sequences: the motif classifier, unless the classes turn out to be traits."""

from __future__ import annotations

from motifier.estimators.motif import MotifClassifier
from motifier.models.auto import AutoTrainer


class AutoClassifier(MotifClassifier, AutoTrainer):
    """`MotifClassifier`, unless the classes are few and `DensityClassifier` is clearly better.

    Both are tried on a slice of the training data. ``model_.training["chosen"]`` names the winner.

    Parameters
    ----------
    both_strands : bool, default True
        Search nucleotide queries on both strands.
    memory : str, optional
        The most memory for training, such as ``"4G"``. The index, or the density model's sample,
        shrinks to fit.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which the models are compared and calibrated.
    n_jobs : int, optional
        Threads; by default all cores.
    """
