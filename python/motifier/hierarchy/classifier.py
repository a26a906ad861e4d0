"""Makes any classifier with probabilities hierarchical."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Tags, get_tags

from motifier.estimator import Estimator
from motifier.hierarchy import calibration
from motifier.hierarchy.model import HierarchicalModel
from motifier.hierarchy.preparation import place_classes
from motifier.hierarchy.tree import Structure
from motifier.io.records import Labels, Records
from motifier.labels import encode_labels
from motifier.model import Model
from motifier.registry import Input
from motifier.runtime import quietly, threads
from motifier.sequence.batch import as_texts
from motifier.table.schema import row_count, take_rows

_CALIBRATION_FOLDS = 5
# Folds are held out until they add up to this many records.
_CALIBRATION_RECORDS = 2000
_OUTLIERS = 0.01


@dataclass(eq=False, repr=False, kw_only=True)
class _Foreign(Model):
    """A fitted estimator of another library, as a model that only gives probabilities."""

    estimator: Any

    @property
    def takes(self) -> Input:
        return "table"

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return np.asarray(self.estimator.predict_proba(X))

    def explain(self, record: Any, top: int = 10) -> NoReturn:
        self.refuse("explain a call")

    def contents(self, top: int | None = None) -> NoReturn:
        self.refuse("be inspected")

    def refuse(self, what: str) -> NoReturn:
        name = type(self.estimator).__name__
        raise ValueError(f"{name} is not a motifier estimator, and cannot {what}")


class HierarchicalClassifier(Estimator[HierarchicalModel]):
    """Predicts nodes of a tree from the class probabilities of a flat classifier.

    `predict` takes the node with the highest expected hierarchical F-measure. `classify` takes
    the deepest node that is confident enough, and gives the confidence at every level. Either may
    name an ancestor of the ``classes_``, which are the training labels.

    If a sequence model reports how well each sequence fits its class, as the motif classifier does,
    the confidence is calibrated on held-out sequences. That takes one to five further fits.

    Parameters
    ----------
    estimator : classifier
        Anything with ``predict_proba``, for tables or for sequences.
    hierarchy : str, mapping or Hierarchy, optional
        The separator of the labels' levels, or a mapping from child to parent. The default is
        whichever of ``/``, ``;`` and ``.`` most labels hold.
    min_confidence : float, default 0.8
        The confidence that `classify` asks of a node, unless told otherwise.
    min_class_size : int, default 1
        Merge each class with fewer records into its parent, and drop those that reach the root.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Attributes
    ----------
    estimator_ : classifier
        The fitted flat classifier.

    Examples
    --------
    >>> from motifier import NaiveBayes
    >>> rows, labels = [[1, 0], [1, 0], [0, 1]], ["2.7.1", "2.7.2", "3.1.1"]
    >>> model = HierarchicalClassifier(NaiveBayes()).fit(rows, labels)
    >>> model.classify([[1, 0], [0, 1]])["label"].tolist()
    ['2.7', '3.1.1']
    """

    def __init__(
        self,
        estimator: Any,
        hierarchy: Structure = None,
        min_confidence: float = 0.8,
        min_class_size: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.hierarchy = hierarchy
        self.min_confidence = min_confidence
        self.min_class_size = min_class_size
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the flat classifier, on whatever it takes."""
        if not hasattr(self.estimator, "predict_proba"):
            raise ValueError(f"{type(self.estimator).__name__} has no predict_proba")
        if not 0 <= self.min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1; got {self.min_confidence}")
        if isinstance(y, Labels):
            y.check()
        records = row_count(X)
        targets = encode_labels(y, records)
        sizes = np.bincount(targets.codes)
        tree, places = place_classes(targets.classes, sizes, self.hierarchy, self.min_class_size)
        nodes = places[targets.codes]
        rows, nodes = targets.rows[nodes >= 0], nodes[nodes >= 0]
        if not np.array_equal(rows, np.arange(records)):
            X = take_rows(X.sequences if isinstance(X, Records) else X, rows)

        with threads(self.n_jobs):
            self.estimator_ = clone(self.estimator).fit(X, tree.labels[nodes].tolist())
        flat = getattr(self.estimator_, "model_", None)
        if not isinstance(flat, Model):
            flat = _Foreign(classes=self.estimator_.classes_, estimator=self.estimator_)
        model = HierarchicalModel(
            classes=flat.classes,
            flat=flat,
            hierarchy=tree,
            min_confidence=self.min_confidence,
            training=flat.training | {"levels": tree.height, "nodes": len(tree)},
        )
        if flat.takes == "sequences":
            with threads(self.n_jobs), quietly():
                self._calibrate(model, as_texts(X), nodes)
        if isinstance(y, Labels):
            model.class_names = {key: y.names[key] for key in tree.labels if key in y.names}
        self._keep(model, len(rows))
        return self

    def _calibrate(
        self, model: HierarchicalModel, sequences: list[str], nodes: NDArray[np.int32]
    ) -> None:
        """Learn from held-out sequences, if the flat model reports a fit.

        Folds ignore the classes, so that some held-out sequences belong to none that is left.
        """
        probe = model.rank([max(sequences, key=len)])
        if "fit" not in probe.extra or len(nodes) < _CALIBRATION_FOLDS:
            return
        tree, trials = model.hierarchy, []
        fold_of = np.random.default_rng(0).permutation(len(nodes)) % _CALIBRATION_FOLDS
        folds = min(
            _CALIBRATION_FOLDS, ceil(_CALIBRATION_FOLDS * _CALIBRATION_RECORDS / len(nodes))
        )
        for fold in range(folds):
            kept, held_out = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            fitted = clone(self.estimator).fit(take_rows(sequences, kept), tree.labels[nodes[kept]])
            partial = replace(model, flat=fitted.model_, classes=fitted.model_.classes)
            path, mass, ranking = partial.trial(take_rows(sequences, held_out))
            if "fit" in ranking.extra:
                right = path == tree.lineages[nodes[held_out]]
                trials.append((mass, ranking.extra["fit"], ranking.membership, right))
        if trials:
            mass, fit, membership, right = map(np.concatenate, zip(*trials, strict=True))
            model.calibration = calibration.learn(mass, fit, membership, right)
            fits = fit[right[:, 0] & (mass[:, 0] > 0)]
            model.least_fit = float(np.quantile(fits, _OUTLIERS)) if len(fits) else 1.0

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    def save(self, path: str | os.PathLike[str]) -> None:
        if isinstance(self._model.flat, _Foreign):
            self._model.flat.refuse("go into a model file: pickle it")
        super().save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags
