"""The motif classifier: gapped patterns vote, and each class's consensus checks the vote."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from motifier.base.runtime import threads
from motifier.estimators.base import SequenceEstimator
from motifier.models.growth import as_growable, grown, settings_of
from motifier.models.motif.model import MotifModel
from motifier.models.motif.trainer import MotifTrainer

if TYPE_CHECKING:
    import pandas as pd


class MotifClassifier(SequenceEstimator[MotifModel], MotifTrainer):
    """Classifies protein and nucleotide families, with no alignment needed.

    Training aligns each class to itself. Prediction takes tens of microseconds for a domain, and
    makes no call on a sequence that belongs to none of the classes. Confidence is calibrated on a
    slice of the training data that is held out from a first, smaller model.

    Parameters
    ----------
    both_strands : bool, default True
        Search nucleotide queries on both strands.
    memory : str, optional
        The most memory for training, such as ``"4G"``. The index shrinks to fit.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which confidence is calibrated.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> from motifier import generate_families
    >>> records = generate_families(families=5, sequences=200)
    >>> model = MotifClassifier().fit(records.sequences[1:], records.labels[1:])
    >>> calls = model.classify([records.sequences[0], "MKVLAAGIDEQRSTPNHYWCF" * 5])
    >>> calls.label[0] == records.labels[0], calls.note[1]
    (True, 'like none of the classes')
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, *, negatives: Any = None) -> Self:
        """Add sequences and classes; see `motifier.base.model.Model.partial_fit`.

        A first call fits a motif model. ``classes`` is scikit-learn's, and is not needed.
        """
        if not hasattr(self, "model_"):
            return self._keep(as_growable(self).train_against(X, y, negatives))
        return self._keep(grown(self.model_, X, y, negatives, **settings_of(self)))

    def scan(self, X: Any, min_confidence: float | None = None, **options: Any) -> pd.DataFrame:
        """Find the domains in long sequences; see `motifier.base.model.Model.scan`."""
        with threads(self.n_jobs):
            return self._model.scan(X, min_confidence, **options)
