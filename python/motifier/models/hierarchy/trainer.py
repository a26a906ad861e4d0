"""Trains a flat model on the nodes of a tree, and calibrates its confidence by level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from motifier.base.labels import Targets, encode_labels, has_ranks
from motifier.base.lineages import LINEAGE_SEPARATOR
from motifier.base.model import Model, concatenate
from motifier.base.probability import Floats
from motifier.base.runtime import quietly, threads
from motifier.base.trainer import Trainer, fitted, model_of
from motifier.data.hierarchy import Structure, place_classes
from motifier.data.records import Labels
from motifier.data.table import row_count, take_rows
from motifier.io.sequences.containers import are_sequences, training_texts
from motifier.models.hierarchy import calibration
from motifier.models.hierarchy.model import RANKED, HierarchicalModel
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.trials import Trials
from motifier.models.sequence import DEFAULT_MIN_CONFIDENCE

# Amplicons are called from QIIME 2's default confidence. More gives fewer genera, and surer ones.
_TAXON_CONFIDENCE = 0.7

# Confidence assumes that for each new member of a known class, the queries hold this many of an
# unknown class, and this many reads of the training sequences themselves. Most of a proteome is
# unknown to a reference, and most of a sample of amplicons is not.
_UNKNOWN = {"protein": 1.0, "dna": 0.1}
_KNOWN = 1.0
# Against the queries of an unknown class, the share of those that are unknown at each higher level.
_UNKNOWN_HIGHER = 0.25
# For each new member, the queries from outside the whole tree, such as other phyla.
_OUTGROUP = 1.0
# The most queries that stand for each such level.
_HIGHER_QUERIES = 300


@dataclass(eq=False)
class HierarchicalTrainer(Trainer[HierarchicalModel]):
    """The parameters of `HierarchicalClassifier`."""

    public_name = "HierarchicalClassifier"

    estimator: Any
    hierarchy: Structure = None
    min_confidence: float | None = None
    min_class_size: int = 1
    n_jobs: int | None = None

    def train(self, X: Any, y: Any) -> HierarchicalModel:
        return self.train_against(X, y, None)

    def train_against(self, X: Any, y: Any, negatives: Any) -> HierarchicalModel:
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1; got {self.min_confidence}")
        if isinstance(y, Labels):
            y.check()
        X, y = training_texts(X, y) if are_sequences(X) else (X, y)
        records = row_count(X)
        targets = encode_labels(y, records)
        sizes = np.bincount(targets.codes)
        structure = LINEAGE_SEPARATOR if has_ranks(y) else self.hierarchy
        tree, places = place_classes(targets.classes, sizes, structure, self.min_class_size)
        nodes = places[targets.codes]
        rows, nodes = targets.rows[nodes >= 0], nodes[nodes >= 0]
        # The motif model takes a record's labels together, and any other takes it once for each.
        learns_sets = isinstance(self.estimator, MotifTrainer)
        taken = np.unique(rows) if learns_sets else rows
        if not np.array_equal(taken, np.arange(records)):
            X = take_rows(X, taken)

        with threads(self.n_jobs):
            if learns_sets:
                labels = Targets(tree.labels, rows, nodes.astype(np.uint32)).by_record()
                flat, trials = self._train_motifs(X, labels, negatives)
            elif negatives is None:
                flat, trials = self._train_flat(X, tree.labels[nodes].tolist()), None
            else:
                return super().train_against(X, y, negatives)
        is_taxonomy = trials is not None and trials.model.alphabet == "dna"
        default = _TAXON_CONFIDENCE if is_taxonomy else DEFAULT_MIN_CONFIDENCE
        names = y.names if isinstance(y, Labels) else {}
        model = HierarchicalModel(
            classes=flat.classes,
            class_names={label: names[label] for label in tree.labels if label in names},
            flat=flat,
            hierarchy=tree,
            min_confidence=default if self.min_confidence is None else self.min_confidence,
            training=flat.training | {"levels": tree.height, "nodes": len(tree)},
        )
        if trials is not None:
            with threads(self.n_jobs), quietly():
                calibrate_levels(model, trials)
        return self._signed(model, len(np.unique(rows)))

    def _train_motifs(self, X: Any, y: Any, negatives: Any) -> tuple[Model, Trials | None]:
        trainer: MotifTrainer = self.estimator
        return trainer.train_with_trials(X, y, negatives)

    def _train_flat(self, X: Any, y: list[Any]) -> Model:
        return cast(Model, model_of(fitted(self.estimator, X, y)))


def calibrate_levels(model: HierarchicalModel, trials: Trials, prior: Floats | None = None) -> None:
    """Learn from held-out members, and from members whose own branch is hidden at each level."""
    lineages = model.hierarchy.lineages[model.hierarchy.nodes(model.classes)]
    members = trials.pilot.training.reference.members
    least = _UNKNOWN[trials.model.alphabet]
    branches = np.where(lineages >= 0, lineages, lineages.max(axis=1, keepdims=True)).T
    novel = _novel_shares(branches[:, trials.pilot.training.codes])
    shares = [(trials.members, 1.0, 0.0), (trials.other_classes, least, novel[-1])]
    shares.append((trials.known(), _KNOWN, 0.0))
    for depth, level in enumerate(branches[:-1] if len(trials.members) else ()):
        share = _UNKNOWN_HIGHER * least if depth else _OUTGROUP
        shares.append((trials.relatives(level, _HIGHER_QUERIES), share, novel[depth]))

    parts = []
    for trial, share, estimated in shares:
        ranking = trials.rank(trial, min(RANKED, len(model.classes)))
        path, mass = model.uncalibrated(ranking)
        rows, labels = members.labels_of(members.groups[trial.sources])
        right = np.zeros(path.shape, bool)
        np.logical_or.at(right, rows, path[rows] == lineages[labels])
        weight = trial.weights(share, len(trials.members), estimated)
        measures = calibration.measures(ranking)
        parts.append({"mass": mass, "measures": measures, "right": right, "weight": weight})
    model.calibration, model.least_fit = calibration.learn(**concatenate(parts), prior=prior)

    left_out = trials.rank(trials.other_classes, min(RANKED, len(model.classes)))
    calls = model.calls(left_out)
    is_named = left_out.scored & (calls["label"] == calls["best_class"])
    model.training["left_out_called"] = round(float(is_named.mean()), 4)


def _novel_shares(branches: NDArray[np.integer]) -> list[float]:
    """For each new member, the queries whose branch is first unknown at each level, up to 1.

    ``branches`` is levels by training sequences. The share of those that are alone in their branch
    is Good and Turing's estimate of the chance that a further one has a new branch.
    """
    unseen = np.array([(np.bincount(level) == 1).sum() for level in branches])
    shares: list[float] = (
        (np.diff(unseen, prepend=0) / max(branches.shape[1] - unseen[-1], 1)).clip(0, 1).tolist()
    )
    return shares
