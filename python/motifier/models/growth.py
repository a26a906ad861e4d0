"""Adds to a saved model, flat or hierarchical: what ``train --add-to`` and ``partial_fit`` do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from motifier.base.labels import Targets, encode_labels, has_ranks, number_labels, unified
from motifier.base.lineages import LINEAGE_SEPARATOR
from motifier.base.model import Model
from motifier.base.runtime import quietly, threads
from motifier.data.batch import Texts
from motifier.data.hierarchy import Hierarchy, Structure, place_classes
from motifier.data.records import Labels
from motifier.io.sequences.containers import as_texts, training_texts
from motifier.models.hierarchy.model import HierarchicalModel
from motifier.models.hierarchy.trainer import calibrate_levels
from motifier.models.motif.growth import Collection, GrowingTrainer, as_members, blend
from motifier.models.motif.library import LibraryModel
from motifier.models.motif.search import ProfileModel
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.trials import Trials

SETTINGS = ("memory", "random_state")
"""The parameters of training that an addition may set. The model's own stand in for any unset."""

# So few one-word labels that each occur once may well be new classes. More are descriptions.
_FEW_LABELS = 10

M = TypeVar("M", bound=Model)


def grown(
    model: M, X: Any, y: Any, negatives: Any = None, hierarchy: Structure = None, **settings: Any
) -> M:
    """A new model with some further sequences; see `motifier.base.model.Model.partial_fit`."""
    old = growing_part(model)
    tree = model.hierarchy if isinstance(model, HierarchicalModel) else None
    if tree is None and hierarchy is not None:
        raise ValueError("this model's classes form no hierarchy, and an addition cannot make one")
    own = {name: model.training[name] for name in SETTINGS if name in model.training}
    trainer = GrowingTrainer(both_strands=getattr(old, "both_strands", True), **own | settings)

    with threads(trainer.n_jobs):
        kept = Collection.kept_by(old)
        added = _addition(model, kept, X, y, negatives)
        if isinstance(model, HierarchicalModel):
            structure = LINEAGE_SEPARATOR if has_ranks(y) else hierarchy
            result: Model = _grown_tree(trainer, model, kept, added, structure)
        else:
            result, _ = trainer.add(old, kept, added)
    labels = result.hierarchy.labels if isinstance(result, HierarchicalModel) else result.classes
    names = added.names | model.class_names
    if isinstance(model, LibraryModel):  # There every family has a name.
        names = {label: str(label) for label in labels.tolist()} | names
    result.class_names = {label: names[label] for label in labels.tolist() if label in names}
    return cast(M, replace(result))  # A hierarchy hands its names on to its flat model.


def settings_of(trainer: MotifTrainer) -> dict[str, Any]:
    """The arguments of `grown` that a trainer has."""
    return {name: getattr(trainer, name) for name in (*SETTINGS, "n_jobs")}


def as_growable(trainer: MotifTrainer) -> MotifTrainer:
    """The trainer of a motif model, with the parameters of one that might choose another."""
    return MotifTrainer(**{part.name: getattr(trainer, part.name) for part in fields(MotifTrainer)})


def growing_part(model: Model) -> ProfileModel:
    """The motif model or library within a model, or an error that says why nothing can be added."""
    flat = model.flat if isinstance(model, HierarchicalModel) else model
    if isinstance(flat, ProfileModel):
        return flat
    if model.training.get("chosen") == "density":
        why = "auto chose the density model for this one, which keeps no sequences"
    else:
        why = f"this one was trained as {model.training.get('estimator', 'another kind')}"
    advice = ", with --model motif (MotifClassifier) if it is to grow" * (flat.takes == "sequences")
    raise ValueError(
        f"only a motif model or a library can be added to, and {why}: "
        f"train it again on all the records{advice}"
    )


def _addition(model: Model, kept: Collection, X: Any, y: Any, negatives: Any) -> Collection:
    """What a user gave, in the model's spelling of residues and labels."""
    alphabet = growing_part(model).alphabet
    texts, y = training_texts(X, y)
    texts = as_members(texts, alphabet, model.training.get("records", 0))
    negatives = Texts() if negatives is None else as_texts(negatives)
    negatives = as_members(negatives, alphabet, len(kept.negatives))
    if not any(texts) and not any(negatives):
        raise ValueError("there are no sequences to add")
    if not texts:
        return Collection(texts, [], negatives)
    if isinstance(y, Labels) and not _are_classes(model, y):
        y.check()

    given, known = encode_labels(y, len(texts)), model.classes.tolist()
    # Whether text such as "a; b" is a list shows only beside the classes that there are.
    own = [labels[0] if len(labels) == 1 else labels for labels in given.by_record()]
    both = number_labels([*own, *known])
    is_own = both.rows < len(own)
    spelled = _respelled(model, both.classes)
    labels = Targets(spelled, both.rows[is_own], both.codes[is_own]).by_record().tolist()
    names = y.names if isinstance(y, Labels) else {}
    names = {
        new: names[label]
        for label, new in zip(both.classes, spelled, strict=True)
        if label in names
    }
    return Collection(texts.take(np.unique(given.rows)), labels, negatives, names)


def _are_classes(model: Model, labels: Labels) -> bool:
    """Whether a file's labels are classes, although in a small addition each may occur once."""
    given = number_labels(labels).classes
    new = set(_respelled(model, given).tolist()) - set(model.classes.tolist())
    are_few_words = 0 < len(new) <= _FEW_LABELS and all(" " not in str(label) for label in new)
    return are_few_words or 2 * len(new) < len(given)


def _respelled(model: Model, labels: NDArray[Any]) -> NDArray[np.object_]:
    """Labels as a model spells them, be it that one has the prefix ``EC:`` or is a number."""
    known = model.classes.tolist()
    if isinstance(model, HierarchicalModel):
        known = model.hierarchy.labels.tolist()
        if model.hierarchy.separator and all(label == unified(label) for label in known):
            labels = np.array([*map(unified, labels.tolist())], object)
        labels = model.hierarchy.respelled(labels)
    exact = set(known)
    plain = {str(unified(label)): label for label in known}
    return np.array(
        [one if one in exact else plain.get(str(unified(one)), one) for one in labels.tolist()],
        object,
    )


def _grown_tree(
    trainer: GrowingTrainer,
    old: HierarchicalModel,
    kept: Collection,
    added: Collection,
    structure: Structure,
) -> HierarchicalModel:
    tree, added = _placed(old, added, structure)
    is_reshaped = (tree.root, tree.height) != (old.hierarchy.root, old.hierarchy.height)
    flat, trials = trainer.add(growing_part(old), kept, added, in_full=is_reshaped)
    training = old.training | flat.training | {"levels": tree.height, "nodes": len(tree)}
    model = replace(old, classes=flat.classes, flat=flat, hierarchy=tree, training=training)
    if trials is not None:
        _recalibrate(model, old, trials)
    elif old.calibration is not None:
        # With nothing to refit on, a new level takes the weights of the nearest old one.
        levels = np.arange(tree.height) - (len(old.hierarchy.root) - len(tree.root))
        model.calibration = old.calibration[levels.clip(0, old.hierarchy.height - 1)]
    return model


def _recalibrate(model: HierarchicalModel, old: HierarchicalModel, trials: Trials) -> None:
    effort = trials.pilot.effort
    with quietly():
        calibrate_levels(model, trials, old.calibration if effort < 1 else None)
    if effort < 1:
        model.calibration = blend(old.calibration, model.calibration, effort)
        model.least_fit = float(blend(old.least_fit, model.least_fit, effort))
        before, now = (part.training["left_out_called"] for part in (old, model))
        model.training["left_out_called"] = round(float(blend(before, now, effort)), 4)


def _placed(
    old: HierarchicalModel, added: Collection, structure: Structure
) -> tuple[Hierarchy, Collection]:
    """The tree with its new branches, and the additions under the nodes that they train."""
    known = old.classes.tolist()
    least = old.training.get("min_class_size", 1)
    targets = number_labels([*added.labels, *((label,) for label in known)])
    is_added = targets.rows < len(added.labels)
    # An old class stays, however few members it has once their copies are gone.
    sizes = np.bincount(targets.codes, np.where(is_added, 1, least))
    structure = _structure(old.hierarchy, structure, targets.classes)
    tree, nodes = place_classes(targets.classes, sizes, structure, least)
    nodes = nodes[targets.codes]
    rows = targets.rows[is_added & (nodes >= 0)]
    nodes = nodes[is_added & (nodes >= 0)]
    if not len(rows) and not added.negatives:
        raise ValueError(f"nothing is left to add: a class of this model needs {least} sequences")
    labels = Targets(tree.labels, rows, nodes.astype(np.uint32)).by_record().tolist()
    return tree, replace(added, texts=added.texts.take(np.unique(rows)), labels=labels)


def _structure(tree: Hierarchy, given: Structure, classes: NDArray[Any]) -> Structure:
    """What arranges both the old and the new classes."""
    if isinstance(given, Hierarchy):
        given = given.separator or _parents(given)
    if tree.separator:
        if given not in (None, tree.separator):
            raise ValueError(
                f"this model's labels are paths, whose separator is {tree.separator!r}"
            )
        return tree.separator
    parents = _parents(tree)
    if isinstance(given, Mapping):
        return {**given, **parents}
    if given is not None:
        raise ValueError("this model's tree is from a table of parents, and not from a separator")
    if parents and (new := set(classes.tolist()) - {*tree.labels.tolist(), *tree.root}):
        raise ValueError(
            f"the model's tree has no place for the class {min(new, key=str)}: "
            "give a table of parents with --parents (in Python, hierarchy=)"
        )
    return parents


def _parents(tree: Hierarchy) -> dict[Any, Any]:
    paths = map(tree.path, tree.labels.tolist())
    return {child: parent for path in paths for parent, child in pairwise(path)}
