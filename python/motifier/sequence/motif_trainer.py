"""Trains a motif model: profiles, their index, and a confidence calibrated on a rehearsal."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.sequence.batch import Alphabet
from motifier.sequence.calibration import calibrate
from motifier.sequence.confidence import DEFAULT_MIN_CONFIDENCE, Hits
from motifier.sequence.density_trainer import train_density
from motifier.sequence.motif_model import MotifModel
from motifier.sequence.pattern_index import build_indexes
from motifier.sequence.profiles import Profiles
from motifier.sequence.search import Codes
from motifier.sequence.trainer import SequenceTrainer, spare_bytes
from motifier.sequence.trial import FEW_CLASSES, Trial
from motifier.voting import places

# Composition joins in if this share of the held-out sequences resembles no training sequence.
_ORPHANS = 0.05
_COMPOSITION_SIZE = 20_000


@dataclass(frozen=True)
class Rehearsal:
    """A slice of the data, and an uncalibrated model that has not seen its held-out part."""

    trial: Trial
    model: MotifModel

    @cached_property
    def hits(self) -> Hits:
        """Those of the held-out sequences."""
        return self.model.search(self.trial.queries)


@dataclass(eq=False, kw_only=True)
class MotifTrainer(SequenceTrainer[MotifModel]):
    """The parameters of `MotifClassifier`."""

    public_name = "MotifClassifier"

    both_strands: bool = True
    memory: str | None = None
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> MotifModel:
        return self._finish(self._rehearse(batch, codes), batch, codes, classes)

    def _rehearse(self, batch: Sequences, codes: Codes) -> Rehearsal:
        spare_bytes(self.memory, batch)  # Too little is refused before any work.
        trial = Trial(batch, codes, self.random_state, size=8_000, per_class=1_000)
        return Rehearsal(trial, self._index(trial.batch, trial.codes, trial.classes))

    def _finish(
        self, rehearsal: Rehearsal, batch: Sequences, codes: Codes, classes: NDArray[Any]
    ) -> MotifModel:
        trial, understudy = rehearsal.trial, rehearsal.model
        longest, spare = 6 if batch.alphabet == "dna" else 2, spare_bytes(self.memory, batch)
        train_composition = partial(train_density, max_length=longest, spare=spare / 2)
        if 1 < len(classes) == len(trial.classes) <= FEW_CLASSES:
            orphans = rehearsal.hits.significance < 0
            if orphans.sum() > max(10, _ORPHANS * len(orphans)):
                understudy.composition = train_composition(trial.batch, trial.codes, trial.classes)
        calibration, composition_weight = calibrate(understudy, trial)

        model = self._index(batch, codes, classes)
        model.calibration = calibration
        if composition_weight > 0:
            per_class = _COMPOSITION_SIZE // len(classes)
            some = np.flatnonzero(places(codes) < per_class).astype(np.uint32)
            model.composition = train_composition(batch.take(some), codes[some], classes)
            model.composition_weight = composition_weight
        return model

    def _index(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> MotifModel:
        profiles = Profiles.train(batch, codes)
        indexes = build_indexes(profiles, spare_bytes(self.memory, batch))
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
