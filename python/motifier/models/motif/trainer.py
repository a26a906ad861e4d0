"""Trains a motif model: profiles, their index, and a confidence calibrated on a pilot model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.runtime import threads
from motifier.base.voting import places
from motifier.data.batch import Alphabet, pack
from motifier.mining.results import labelled
from motifier.models.density.model import DensityModel
from motifier.models.density.trainer import train_density
from motifier.models.holdout import FEW_CLASSES, Holdout
from motifier.models.motif.calibration import calibrate
from motifier.models.motif.confidence import Calibration, Hits
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.model import MotifModel
from motifier.models.motif.profiles import Profiles
from motifier.models.sequence import DEFAULT_MIN_CONFIDENCE, SequenceTrainer, spare_bytes

# Composition joins in if this share of the held-out sequences resembles no training sequence.
_MAX_UNMATCHED = 0.05
_COMPOSITION_SIZE = 20_000


@dataclass(frozen=True)
class Pilot:
    """A slice of the data, and an uncalibrated model that has not seen its held-out part."""

    holdout: Holdout
    model: MotifModel

    @cached_property
    def hits(self) -> Hits:
        """Those of the held-out sequences."""
        return self.model.search(self.holdout.queries)


@dataclass(eq=False, kw_only=True)
class MotifTrainer(SequenceTrainer[MotifModel]):
    """The parameters of `MotifClassifier`."""

    public_name = "MotifClassifier"

    both_strands: bool = True
    memory: str | None = None
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def train_like(self, model: MotifModel, X: Any, y: Any) -> MotifModel:
        """With the calibration of ``model``, and so without a pilot."""
        with threads(self.n_jobs):
            examples = labelled(pack(X, self.alphabet), y)
            return self._calibrated(*examples, model.calibration, model.composition_weight)

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> MotifModel:
        return self._finish(self._pilot(batch, codes), batch, codes, classes)

    def _pilot(self, batch: Sequences, codes: Codes) -> Pilot:
        spare_bytes(self.memory, batch)  # Too little is refused before any work.
        holdout = Holdout(batch, codes, self.random_state, size=8_000, per_class=1_000)
        return Pilot(holdout, self._index(holdout.batch, holdout.codes, holdout.classes))

    def _finish(
        self, pilot: Pilot, batch: Sequences, codes: Codes, classes: NDArray[Any]
    ) -> MotifModel:
        holdout = pilot.holdout
        train_composition = self._composition_trainer(batch)
        if 1 < len(classes) == len(holdout.classes) <= FEW_CLASSES:
            unmatched = pilot.hits.significance < 0
            if unmatched.sum() > max(10, _MAX_UNMATCHED * len(unmatched)):
                pilot.model.composition = train_composition(
                    holdout.batch, holdout.codes, holdout.classes
                )
        return self._calibrated(batch, codes, classes, *calibrate(pilot.model, holdout))

    def _calibrated(
        self,
        batch: Sequences,
        codes: Codes,
        classes: NDArray[Any],
        calibration: Calibration,
        composition_weight: float,
    ) -> MotifModel:
        model = self._index(batch, codes, classes)
        model.calibration = calibration
        if composition_weight > 0:
            per_class = _COMPOSITION_SIZE // len(classes)
            some = np.flatnonzero(places(codes) < per_class).astype(np.uint32)
            train_composition = self._composition_trainer(batch)
            model.composition = train_composition(batch.take(some), codes[some], classes)
            model.composition_weight = composition_weight
        return model

    def _composition_trainer(self, batch: Sequences) -> partial[DensityModel]:
        longest = 6 if batch.alphabet == "dna" else 2
        return partial(train_density, max_length=longest, spare=spare_bytes(self.memory, batch) / 2)

    def _index(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> MotifModel:
        profiles = Profiles.train(batch, codes)
        residues, spare = int(batch.lengths.sum()), spare_bytes(self.memory, batch)
        index = PatternIndex.of_trained(profiles, residues, spare)
        return MotifModel(
            classes=classes,
            alphabet=batch.alphabet,
            min_confidence=DEFAULT_MIN_CONFIDENCE,
            profiles=profiles,
            index=index,
            both_strands=bool(self.both_strands),
            training={"profiles": len(profiles), "indexed_patterns": index.size},
        )
