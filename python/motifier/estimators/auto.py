"""The default for sequences: the motif classifier, unless the classes turn out to be traits."""

from __future__ import annotations

from motifier.estimators.motif import MotifClassifier
from motifier.models.auto import AutoTrainer


class AutoClassifier(MotifClassifier, AutoTrainer):
    """`MotifClassifier` for families, and `DensityClassifier` for traits.

    A quick search for relatives tells which the classes are. Where both kinds of evidence help, the
    motif model adds a density model's scores. ``model_.training["chosen"]`` names the choice.

    Parameters
    ----------
    both_strands : bool, optional
        Give both strands of nucleotides the same call. That is the default, except for windows of
        one length that are anchored on a site, where the given strand is clearly better.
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
