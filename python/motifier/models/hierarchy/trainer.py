"""Trains a flat model on the nodes of a tree, and calibrates its confidence by level."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from motifier.base.labels import encode_labels, has_ranks
from motifier.base.lineages import LINEAGE_SEPARATOR
from motifier.base.model import Model
from motifier.base.runtime import quietly, threads
from motifier.base.trainer import Trainer, fitted, model_of
from motifier.data.batch import Texts
from motifier.data.hierarchy import Structure, place_classes
from motifier.data.records import Labels
from motifier.data.table import row_count, take_rows
from motifier.io.sequences.containers import are_sequences, as_texts, training_texts
from motifier.models.hierarchy import calibration
from motifier.models.hierarchy.model import HierarchicalModel

_CALIBRATION_FOLDS = 5
# Folds are held out until they add up to this many records.
_CALIBRATION_RECORDS = 2000
_OUTLIERS = 0.01


@dataclass(eq=False)
class HierarchicalTrainer(Trainer[HierarchicalModel]):
    """The parameters of `HierarchicalClassifier`."""

    public_name = "HierarchicalClassifier"

    estimator: Any
    hierarchy: Structure = None
    min_confidence: float = 0.8
    min_class_size: int = 1
    n_jobs: int | None = None

    def train(self, X: Any, y: Any) -> HierarchicalModel:
        if not 0 <= self.min_confidence <= 1:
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
        if not np.array_equal(rows, np.arange(records)):
            X = take_rows(X, rows)

        with threads(self.n_jobs):
            flat = self._train_flat(X, tree.labels[nodes].tolist())
        names = y.names if isinstance(y, Labels) else {}
        model = HierarchicalModel(
            classes=flat.classes,
            class_names={label: names[label] for label in tree.labels if label in names},
            flat=flat,
            hierarchy=tree,
            min_confidence=self.min_confidence,
            training=flat.training | {"levels": tree.height, "nodes": len(tree)},
        )
        if flat.takes == "sequences":
            with threads(self.n_jobs), quietly():
                self._calibrate(model, as_texts(X), nodes)
        return self._signed(model, len(rows))

    def _train_flat(self, X: Any, y: list[Any]) -> Model:
        return cast(Model, model_of(fitted(self.estimator, X, y)))

    def _calibrate(
        self, model: HierarchicalModel, sequences: Texts, nodes: NDArray[np.int32]
    ) -> None:
        """Learn from held-out sequences, if the flat model reports a fit.

        Folds ignore the classes, so that some held-out sequences belong to none that is left.
        """
        probe = model.rank(sequences.take(np.argmax(list(map(len, sequences)), keepdims=True)))
        if "fit" not in probe.extra or len(nodes) < _CALIBRATION_FOLDS:
            return
        tree, outcomes = model.hierarchy, []
        fold_of = np.random.default_rng(0).permutation(len(nodes)) % _CALIBRATION_FOLDS
        folds = min(
            _CALIBRATION_FOLDS, ceil(_CALIBRATION_FOLDS * _CALIBRATION_RECORDS / len(nodes))
        )
        for fold in range(folds):
            kept, held_out = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            examples = take_rows(sequences, kept), tree.labels[nodes[kept]].tolist()
            flat = self.estimator.train_like(model.flat, *examples)
            partial = replace(model, flat=flat, classes=flat.classes)
            path, mass, ranking = partial.uncalibrated(take_rows(sequences, held_out))
            right = path == tree.lineages[nodes[held_out]]
            outcomes.append((mass, ranking.extra["fit"], ranking.membership, right))
        mass, fit, membership, right = map(np.concatenate, zip(*outcomes, strict=True))
        model.calibration = calibration.learn(mass, fit, membership, right)
        fits = fit[right[:, 0] & (mass[:, 0] > 0)]
        model.least_fit = float(np.quantile(fits, _OUTLIERS)) if len(fits) else 1.0
