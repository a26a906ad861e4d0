"""Adds sequences and classes to a motif model or a library, without its training files.

A model that keeps its members is trained on them and the additions together, except that a class
with the same members as before keeps its profiles, and that a small addition refits only the
weights of membership, on few trials. A model without members takes the profiles of new classes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes, Targets, number_labels
from motifier.data.batch import Texts, check_alphabet, pack, unpack
from motifier.models.holdout import FEW_CLASSES
from motifier.models.motif.calibration import fit_membership
from motifier.models.motif.decision import Weights
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.library import LibraryModel
from motifier.models.motif.model import MotifModel
from motifier.models.motif.profiles import Profiles
from motifier.models.motif.reference import Reference
from motifier.models.motif.search import ProfileModel
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.training_set import Earlier
from motifier.models.motif.trials import Pilot, Trials
from motifier.models.sequence import Examples

# All weights are fitted anew in a model of at most this many members, where that takes little time,
# and once the additions since they were have reached this share of the members. More would spare
# time, and let a grown model drift from one that is trained at once.
_FEW_MEMBERS = 5_000
_LARGE_SHARE = 0.02
# The share of training's trials that a small addition makes.
_SMALL_EFFORT = 0.1

_RECENT = "added_since_full_fit"


@dataclass(frozen=True)
class Collection:
    """Sequences with ids, the tuple of each one's labels, non-members, and the classes' names."""

    texts: Texts
    labels: list[tuple[Any, ...]]
    negatives: Texts
    names: dict[Any, str] = field(default_factory=dict)

    @classmethod
    def kept_by(cls, model: ProfileModel) -> Collection:
        """The training sequences of a model, if it has any."""
        if (reference := reference_of(model)) is None:
            return cls(Texts([], []), [], Texts([], []))
        members, texts = reference.members, reference.texts()
        rows, codes = members.labels_of(members.groups)
        labels = Targets(model.classes, rows, codes.astype(np.uint32)).by_record().tolist()
        is_labelled = members.label_counts[members.groups] > 0
        return cls(
            texts.take(np.flatnonzero(is_labelled)),
            labels,
            texts.take(np.flatnonzero(~is_labelled)),
        )

    def __len__(self) -> int:
        return len(self.texts) + len(self.negatives)

    def __add__(self, other: Collection) -> Collection:
        def joined(first: Texts, second: Texts) -> Texts:
            return Texts([*first, *second], [*first.ids, *second.ids])

        texts = joined(self.texts, other.texts)
        negatives = joined(self.negatives, other.negatives)
        return Collection(texts, self.labels + other.labels, negatives)

    def examples(self, alphabet: str) -> Examples:
        targets = number_labels(self.labels)
        batch = pack(self.texts, alphabet).take(targets.rows.astype(np.uint32))
        return Examples(self.texts, targets, batch, self.negatives, self.names)


def reference_of(model: ProfileModel) -> Reference | None:
    return model.reference if isinstance(model, MotifModel) else None


def as_members(texts: Texts, alphabet: str, earlier: int) -> Texts:
    """Sequences as a model spells its members. Any without ids are numbered after the earlier."""
    check_alphabet(texts.alphabet, alphabet)
    numbers = [*map(str, range(earlier, earlier + len(texts)))]
    return Texts(unpack(pack(texts, alphabet)), numbers if texts.ids is None else texts.named())


def blend(old: Any, new: Any, effort: float) -> NDArray[np.float64]:
    """The mean of two fits, of which the new had this share of the trials."""
    return np.asarray(old + effort * (np.asarray(new) - old))


@dataclass(eq=False, kw_only=True)
class GrowingTrainer(MotifTrainer):
    """Trains what an addition changes. The model that it is given stays as it is."""

    def add(
        self, old: ProfileModel, kept: Collection, added: Collection, *, in_full: bool = False
    ) -> tuple[ProfileModel, Trials | None]:
        """The grown model, and the trials of its confidence, which ``in_full`` is fitted anew."""
        if isinstance(old, MotifModel) and old.reference is not None:
            model, trials = self._with_members(old, kept, added, in_full)
        else:
            model, trials = self._with_new_classes(old, added), None
        if "records" in old.training:
            model.training["records"] = old.training["records"] + len(added.labels)
        return model, trials

    def _with_members(
        self, old: MotifModel, kept: Collection, added: Collection, in_full: bool
    ) -> tuple[ProfileModel, Trials]:
        examples = (kept + added).examples(old.alphabet)
        recent = old.training.get(_RECENT, 0) + len(added)
        is_small = not in_full and _is_small(old, recent, len(kept) + len(added))
        pilot = (
            self._pilot(examples, _SMALL_EFFORT, _earlier(old, added))
            if is_small
            else self._pilot(examples)
        )
        profiles = _profiles(old, kept, pilot.training.examples, pilot.training.codes)
        if is_small:
            model, trials = self._adjusted(old, pilot, profiles)
            model.training[_RECENT] = recent
        else:
            model, trials = self._finish(pilot, profiles)
            model.min_confidence, model.training = old.min_confidence, old.training | model.training
            model.training.pop(_RECENT, None)
        return model, trials

    def _adjusted(
        self, old: MotifModel, pilot: Pilot, profiles: Profiles
    ) -> tuple[MotifModel, Trials]:
        """The old weights stand for the trials that are not made again."""
        training = pilot.training
        residues = int(training.examples.lengths.sum())
        model = self._reindexed(old, training.classes, profiles, training.batch, residues)
        model.reference = training.reference
        model.training["members"] = len(training.batch)
        trials = Trials(model, pilot, [])
        if len(trials.members):
            refitted = fit_membership(old.weights, trials.members, trials)
            pairs = zip(astuple(old.weights), astuple(refitted), strict=True)
            model.weights = Weights(*(blend(*pair, pilot.effort).tolist() for pair in pairs))
        model.has_distant_classes = old.has_distant_classes and trials.has_distant_classes
        return model, trials

    def _reindexed(
        self,
        old: MotifModel,
        classes: NDArray[Any],
        profiles: Profiles,
        batch: Sequences,
        residues: int,
    ) -> MotifModel:
        """A model with other profiles, under as many seeds as it had, and with no members yet."""
        spare, seeds = self._spare_bytes(batch), len(old.index.tables)
        index = PatternIndex.of_trained(profiles, residues, spare, seeds)
        training = old.training | {"profiles": len(profiles), "indexed_patterns": index.size}
        return replace(
            old, classes=classes, profiles=profiles, index=index, reference=None, training=training
        )

    def _with_new_classes(self, old: ProfileModel, added: Collection) -> ProfileModel:
        _check_new(old, added)
        examples = added.examples(old.alphabet)
        batch, new = examples.batch, examples.targets.classes.tolist()
        united = number_labels([(label,) for label in [*old.classes.tolist(), *new]])
        own, theirs = np.split(united.codes, [len(old.classes)])
        trained = Profiles.train(batch, examples.targets.codes)
        profiles = Profiles.joined([old.profiles.renumbered(own), trained.renumbered(theirs)])
        if isinstance(old, LibraryModel):
            return old.extended(united.classes, added.names, profiles)
        assert isinstance(old, MotifModel)
        residues = int((profiles.members.astype(np.int64) * profiles.columns).sum())
        return self._reindexed(old, united.classes, profiles.by_class(), batch, residues)


def _check_new(old: ProfileModel, added: Collection) -> None:
    """Refuse what only a model with members can take."""
    if isinstance(old, LibraryModel):
        why = "a library holds profiles and no sequences"
        remedy = "give the sequences a label of their own"
    else:
        why = "this model began in format 1 (motifier 0.2), which holds no sequences"
        remedy = "train it once more from all its files, and from then on it takes any addition"
    known = {*old.classes.tolist(), *(old.names if isinstance(old, LibraryModel) else ())}
    if taken := [label for labels in added.labels for label in labels if label in known]:
        raise ValueError(
            f"cannot add to the class {taken[0]}, which would be aligned again: {why}. "
            f"It takes only new classes: {remedy}"
        )
    if added.negatives:
        raise ValueError(f"cannot add negatives, which are weighed against the members: {why}")


def _is_small(old: MotifModel, additions: int, members: int) -> bool:
    """Whether some additions, which bring a model to so many members, leave its weights sound."""
    # Whether composition helps, which it can among few classes, takes all the trials to tell.
    is_large = len(old.classes) > FEW_CLASSES and members > _FEW_MEMBERS
    return is_large and additions < _LARGE_SHARE * members


def _earlier(old: MotifModel, added: Collection) -> Earlier | None:
    """Where a model's members are, once its `Collection` has the additions."""
    if (reference := old.reference) is None or not len(reference.clusters):
        return None
    is_labelled = reference.members.label_counts[reference.members.groups] > 0
    texts, negatives = (np.full(len(part), -1) for part in (added.texts, added.negatives))
    origins = np.r_[np.flatnonzero(is_labelled), texts, np.flatnonzero(~is_labelled), negatives]
    return Earlier(reference, origins)


def _profiles(old: MotifModel, kept: Collection, batch: Sequences, codes: Codes) -> Profiles:
    """Those of each class. It is aligned only if no old class had the same members."""
    numbers = {label: code for code, label in enumerate(old.classes.tolist())}
    pairs = zip(kept.labels, kept.texts, strict=True)
    before = _by_class((numbers[label], text) for labels, text in pairs for label in labels)
    unclaimed = defaultdict(list)
    for code, members in before.items():
        unclaimed[members].append(code)
    successors = np.full(len(old.classes), -1)
    for code, members in _by_class(zip(codes.tolist(), batch.texts(), strict=True)).items():
        if unclaimed.get(members):
            successors[unclaimed[members].pop(0)] = code

    unchanged = old.profiles.take(np.flatnonzero(successors[old.profiles.classes] >= 0))
    parts = [unchanged.renumbered(successors)]
    if len(rows := np.flatnonzero(~np.isin(codes, successors)).astype(np.uint32)):
        changed, own = np.unique(codes[rows], return_inverse=True)
        parts.append(Profiles.train(batch.take(rows), own.astype(np.uint32)).renumbered(changed))
    return Profiles.joined(parts).by_class()


def _by_class(examples: Iterable[tuple[int, str]]) -> dict[int, tuple[str, ...]]:
    members = defaultdict(list)
    for code, text in examples:
        members[code].append(text)
    return {code: tuple(texts) for code, texts in members.items()}
