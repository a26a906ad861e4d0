"""The motif classifier: gapped patterns vote, and each class's consensus checks the vote."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.runtime import parse_size, threads
from motifier.sequence.batch import Alphabet
from motifier.sequence.calibration import calibrate
from motifier.sequence.confidence import DEFAULT_MIN_CONFIDENCE
from motifier.sequence.density import train_density
from motifier.sequence.estimator import FEW_CLASSES, SequenceEstimator, Trial
from motifier.sequence.motif_model import MotifModel
from motifier.sequence.pattern_index import build_indexes
from motifier.sequence.profiles import Profiles
from motifier.sequence.search import Codes
from motifier.voting import places

if TYPE_CHECKING:
    import pandas as pd

# Composition joins in if this share of the held-out sequences resembles no training sequence.
_ORPHANS = 0.05
_COMPOSITION_SIZE = 20_000


class MotifClassifier(SequenceEstimator[MotifModel]):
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

    def __init__(
        self,
        *,
        both_strands: bool = True,
        memory: str | None = None,
        alphabet: Alphabet | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.both_strands = both_strands
        self.memory = memory
        self.alphabet = alphabet
        self.random_state = random_state
        self.n_jobs = n_jobs

    def scan(self, X: Any, min_confidence: float | None = None) -> pd.DataFrame:
        """Find the domains in long sequences; see `motifier.model.Model.scan`."""
        with threads(self.n_jobs):
            return self._model.scan(X, min_confidence)

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> MotifModel:
        return self._finish(*self._rehearse(batch, codes), batch, codes, classes)

    def _rehearse(self, batch: Sequences, codes: Codes) -> tuple[Trial, MotifModel]:
        """A slice of the data, and an uncalibrated model that has not seen its held-out part."""
        self._spare_bytes(batch)
        trial = Trial(batch, codes, self.random_state, size=8_000, per_class=1_000)
        return trial, self._index(trial.batch, trial.codes, trial.classes)

    def _finish(
        self,
        trial: Trial,
        rehearsal: MotifModel,
        batch: Sequences,
        codes: Codes,
        classes: NDArray[Any],
    ) -> MotifModel:
        train_composition = partial(train_density, max_length=6 if batch.alphabet == "dna" else 2)
        if 1 < len(classes) == len(trial.classes) <= FEW_CLASSES:
            orphans = rehearsal.search(trial.queries).significance < 0
            if orphans.sum() > max(10, _ORPHANS * len(orphans)):
                rehearsal.composition = train_composition(trial.batch, trial.codes, trial.classes)
        calibration, composition_weight = calibrate(rehearsal, trial)

        model = self._index(batch, codes, classes)
        model.calibration = calibration
        if composition_weight > 0:
            some = np.flatnonzero(places(codes) < _COMPOSITION_SIZE // len(classes)).astype(
                np.uint32
            )
            model.composition = train_composition(batch.take(some), codes[some], classes)
            model.composition_weight = composition_weight
        return model

    def _spare_bytes(self, batch: Sequences) -> float:
        """What `memory` leaves for the model. It is reckoned, not measured, so that it repeats."""
        if self.memory is None:
            return np.inf
        # The libraries; then each record's strings and each residue, in the reader and the core.
        used = 300e6 + 250 * len(batch) + 3.5 * float(batch.lengths.sum())
        if (spare := parse_size(self.memory) - used) <= 0:
            raise ValueError(
                f"memory must be more than the {used / 2**30:.2f}G that the input takes"
            )
        return spare

    def _index(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> MotifModel:
        profiles = Profiles.train(batch, codes)
        indexes = build_indexes(profiles, self._spare_bytes(batch))
        return MotifModel(
            classes=classes,
            alphabet=batch.alphabet,
            min_confidence=DEFAULT_MIN_CONFIDENCE,
            profiles=profiles,
            indexes=indexes,
            both_strands=bool(self.both_strands),
            training={
                "profiles": len(profiles.columns),
                "indexed_patterns": sum(len(index.postings) for index in indexes),
            },
        )
