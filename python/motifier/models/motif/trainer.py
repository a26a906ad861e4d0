"""Trains a motif model: its members, its profiles with their index, and its confidence."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.runtime import threads
from motifier.base.voting import places
from motifier.data.batch import Alphabet
from motifier.models.density.model import DensityModel
from motifier.models.density.trainer import train_density
from motifier.models.holdout import FEW_CLASSES, Holdout
from motifier.models.members import Numbers
from motifier.models.motif.calibration import calibrate
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.model import MotifModel
from motifier.models.motif.profiles import Profiles
from motifier.models.motif.stems import Stems
from motifier.models.motif.training_set import Earlier, TrainingSet
from motifier.models.motif.trials import Pilot, Trials
from motifier.models.sequence import DEFAULT_MIN_CONFIDENCE, Examples, SequenceTrainer, spare_bytes

# For each residue, the bytes of the members, of their word index, and of the copies in training.
_MEMBER_BYTES = 4

# The most sequences that are split for the pilot, in all and of one class. More cost time.
_PILOT_SIZE = 8_000
_PILOT_CLASS_SIZE = 1_000

# Nucleotides of a class with no greater distances are classified without the profiles.
_TIGHT_RADIUS = 0.12

# Composition joins in if this share of the held-out sequences resembles no training sequence.
_MAX_UNMATCHED = 0.05
_MIN_UNMATCHED_COUNT = 10

# The most sequences that it is trained on, and its longest patterns. More cost time and memory.
_COMPOSITION_SIZE = 20_000
_COMPOSITION_LENGTH = {"protein": 2, "dna": 6}

# A model has remote members if this share of the held-out ones is called without a related member.
_RARELY_REMOTE = 0.02

# Without any, an index of more postings keeps only its first seed. The further seeds find only
# remote members, and take most of the time on a proteome.
_LARGE_INDEX = 10_000_000


@dataclass(eq=False, kw_only=True)
class MotifTrainer(SequenceTrainer[MotifModel]):
    """The parameters of `MotifClassifier`."""

    public_name = "MotifClassifier"

    both_strands: bool = True
    memory: str | None = None
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def train(self, X: Any, y: Any) -> MotifModel:
        return self.train_against(X, y, None)

    def train_against(self, X: Any, y: Any, negatives: Any) -> MotifModel:
        return self.train_with_trials(X, y, negatives)[0]

    def train_with_trials(
        self, X: Any, y: Any, negatives: Any = None
    ) -> tuple[MotifModel, Trials | None]:
        """The model, and the held-out queries on which a hierarchy is calibrated in turn."""
        with threads(self.n_jobs):
            examples = Examples.of(X, y, self.alphabet, negatives)
            model, trials = self._learn(examples)
        return self._described(model, examples), trials

    def _learn(self, examples: Examples) -> tuple[MotifModel, Trials | None]:
        return self._finish(self._pilot(examples))

    def _pilot(
        self, examples: Examples, effort: float = 1.0, earlier: Earlier | None = None
    ) -> Pilot:
        self._spare_bytes(examples.batch)  # Too little is refused before any work.
        training = TrainingSet.of(examples, earlier)
        clusters = training.clusters[training.rows]
        size = round(_PILOT_SIZE * effort)
        per_class = round(_PILOT_CLASS_SIZE * effort)
        holdout = Holdout(
            training.examples, training.codes, self.random_state, size, per_class, clusters
        )
        some = _profiled(training, holdout)
        profiles = self._index(holdout.batch.take(some), holdout.codes[some], holdout.classes)
        return Pilot(training, holdout, profiles, effort)

    def _finish(self, pilot: Pilot, profiles: Profiles | None = None) -> tuple[MotifModel, Trials]:
        training, holdout = pilot.training, pilot.holdout
        composition: list[DensityModel | Stems] = []
        if 1 < len(training.classes) == len(holdout.classes) <= FEW_CLASSES:
            candidates = pilot.candidates
            unmatched = candidates.greatest(candidates.significance, -1) < 0
            if unmatched.sum() > max(_MIN_UNMATCHED_COUNT, _MAX_UNMATCHED * len(unmatched)):
                composition = [self._composition(holdout.batch, holdout.codes, holdout.classes)]
                if holdout.batch.alphabet == "dna":
                    composition.append(
                        Stems.train(holdout.batch, holdout.codes, len(holdout.classes))
                    )

        model = self._index(training.examples, training.codes, training.classes, profiles)
        model.reference = training.reference
        model.training["members"] = len(training.reference.members)
        trials = Trials(model, pilot, composition)
        model.weights, model.composition_weight, model.stems_weight = calibrate(trials)
        if model.composition_weight > 0 or model.stems_weight > 0:
            per_class = _COMPOSITION_SIZE // len(training.classes)
            some = np.flatnonzero(places(training.codes) < per_class).astype(np.uint32)
            examples = training.examples.take(some), training.codes[some]
            model.composition = self._composition(*examples, training.classes)
            if model.stems_weight > 0:
                model.stems = Stems.train(*examples, len(training.classes))
        model.has_remote_members = trials.remote_share >= _RARELY_REMOTE
        if model.index.size > _LARGE_INDEX and not model.has_remote_members:
            model.index = replace(model.index, tables=model.index.tables[:1])
            model.training["indexed_patterns"] = model.index.size
        model.has_distant_classes = trials.has_distant_classes
        called = trials.rank(trials.other_classes, 1).called(model.min_confidence)
        model.training["left_out_called"] = round(float(called.mean()), 4)
        return model, trials

    def _spare_bytes(self, batch: Sequences) -> float:
        return spare_bytes(self.memory, batch, _MEMBER_BYTES)

    def _composition(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> DensityModel:
        longest = _COMPOSITION_LENGTH[batch.alphabet]
        spare = self._spare_bytes(batch)
        return train_density(batch, codes, classes, max_length=longest, spare=spare / 2)

    def _index(
        self,
        batch: Sequences,
        codes: Codes,
        classes: NDArray[Any],
        profiles: Profiles | None = None,
    ) -> MotifModel:
        profiles = Profiles.train(batch, codes) if profiles is None else profiles
        residues = int(batch.lengths.sum())
        spare = self._spare_bytes(batch)
        index = PatternIndex.of_trained(profiles, residues, spare)
        return MotifModel(
            classes=classes,
            alphabet=batch.alphabet,
            min_confidence=DEFAULT_MIN_CONFIDENCE,
            profiles=profiles,
            index=index,
            both_strands=self.both_strands is None or bool(self.both_strands),
            training={"profiles": len(profiles), "indexed_patterns": index.size},
        )


def _profiled(training: TrainingSet, holdout: Holdout) -> Numbers:
    """The rows of a holdout's training part whose profiles may be asked for; at least one."""
    is_asked = np.full(len(holdout.codes), len(holdout.answers) > 0)
    if holdout.batch.alphabet == "dna" and len(training.classes) > FEW_CLASSES:
        reference = training.reference
        radii = reference.radius[reference.members.groups[training.rows[holdout.rows]]]
        is_asked = np.isin(holdout.codes, holdout.answers) & (radii > _TIGHT_RADIUS)
    is_asked[0] = True
    return np.flatnonzero(is_asked).astype(np.uint32)
