"""A classifier of traits: classes that share a composition, and no motif."""

from __future__ import annotations

from motifier.estimators.base import SequenceEstimator
from motifier.models.density.model import DensityModel
from motifier.models.density.trainer import DensityTrainer


class DensityClassifier(SequenceEstimator[DensityModel], DensityTrainer):
    """A regularised linear model on short patterns' densities, for traits such as thermophily.

    Nucleotide patterns are counted on both strands.

    Parameters
    ----------
    max_length : int, optional
        The most letters in a pattern: by default 2 for proteins (at most 3), and 5 for nucleotides
        (at most 7).
    regularization : float, default 7
        The penalty on squared weights.
    memory : str, optional
        The most memory for training, such as ``"4G"``. If need be, it trains on a sample.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which confidence is calibrated.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = DensityClassifier().fit(["MEEKEKEL", "MKEEVEKK", "MQSTQNAS", "MNSQTAQS"], [*"hhcc"])
    >>> model.predict(["MEKKEVEE"]).tolist()
    ['h']
    """
