"""A classifier of traits: classes that are not families."""

from __future__ import annotations

from motifier.estimators.base import SequenceEstimator
from motifier.models.density.model import DensityModel
from motifier.models.density.trainer import DensityTrainer


class DensityClassifier(SequenceEstimator[DensityModel], DensityTrainer):
    """A linear model of composition, contrast patterns and their places, for traits.

    It suits promoters, signal peptides or thermophily. Each kind of evidence is kept only if
    held-out training sequences support it, and ``model_.training["evidence"]`` lists those kept.

    Parameters
    ----------
    max_length : int, optional
        The most letters in a word of the composition: by default 2 for proteins (at most 3), and 5
        for nucleotides (at most 7). Contrast patterns are as long as the data supports.
    regularization : float, default 7
        The penalty on squared weights.
    both_strands : bool, optional
        Give both strands of nucleotides the same call. That is the default, except for windows of
        one length that are anchored on a site, where the given strand is clearly better.
    memory : str, optional
        The most memory for training, such as ``"4G"``. If need be, it trains on a sample.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the held-out split and the order of training.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = DensityClassifier().fit(["MEEKEKEL", "MKEEVEKK", "MQSTQNAS", "MNSQTAQS"], [*"hhcc"])
    >>> model.predict(["MEKKEVEE"]).tolist()
    ['h']
    """
