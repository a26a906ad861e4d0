"""Makes any classifier with probabilities hierarchical."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from motifier.base.model import Model
from motifier.base.registry import Input
from motifier.base.trainer import fitted, model_of
from motifier.estimators.base import Estimator, TakesNegatives
from motifier.models.growth import as_growable, grown, settings_of
from motifier.models.hierarchy.model import HierarchicalModel
from motifier.models.hierarchy.trainer import HierarchicalTrainer
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.motif.trials import Trials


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


class HierarchicalClassifier(TakesNegatives[HierarchicalModel], HierarchicalTrainer):
    """Predicts nodes of a tree from the class probabilities of a flat classifier.

    `predict` takes the node with the highest expected hierarchical F-measure. `classify` takes
    the deepest node that is confident enough, and gives the confidence at every level. Either may
    name an ancestor of the ``classes_``, which are the training labels.

    Over the motif classifier, the confidence at each level is calibrated on held-out sequences.

    Parameters
    ----------
    estimator : classifier
        Anything with ``predict_proba``, for tables or for sequences.
    hierarchy : str, mapping or Hierarchy, optional
        The separator of the labels' levels, or a mapping from child to parent. The default is
        whichever of ``/``, ``;`` and ``.`` most labels hold.
    min_confidence : float, optional
        The confidence that `classify` asks of a node, unless told otherwise. The default is 0.8,
        and 0.7 over a motif model of nucleotides.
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

    @available_if(lambda self: isinstance(self.estimator, MotifTrainer))  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, *, negatives: Any = None) -> Self:
        """Add sequences, classes and branches, as `MotifClassifier.partial_fit` does."""
        if hasattr(self, "model_"):
            settings = settings_of(self.estimator) | {
                "n_jobs": self.estimator.n_jobs or self.n_jobs
            }
            model = grown(self.model_, X, y, negatives, self.hierarchy, **settings)
        else:
            own = self.get_params(deep=False) | {"estimator": as_growable(self.estimator)}
            model = HierarchicalTrainer(**own).train_against(X, y, negatives)
        self.estimator_ = clone(self.estimator)._keep(model.flat)
        return self._keep(model)

    def _train_motifs(self, X: Any, y: Any, negatives: Any) -> tuple[Model, Trials | None]:
        flat, trials = super()._train_motifs(X, y, negatives)
        self.estimator_ = clone(self.estimator)._keep(flat)
        return flat, trials

    def _train_flat(self, X: Any, y: list[Any]) -> Model:
        if not hasattr(self.estimator, "predict_proba"):
            raise ValueError(f"{type(self.estimator).__name__} has no predict_proba")
        self.estimator_ = flat = fitted(self.estimator, X, y)
        return model_of(flat) or _Foreign(classes=flat.classes_, estimator=flat)

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    def save(self, path: str | os.PathLike[str]) -> None:
        if isinstance(self._model.flat, _Foreign):
            self._model.flat.refuse("go into a model file: pickle it")
        super().save(path)

    def __getstate__(self) -> dict[str, Any]:
        """The flat model is part of ``model_``, so ``estimator_`` goes without it."""
        state = dict(super().__getstate__())
        if "model_" in state and isinstance(flat := state["estimator_"], Estimator):
            state["estimator_"] = bare = object.__new__(type(flat))
            bare.__dict__ = {key: value for key, value in vars(flat).items() if key != "model_"}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state and isinstance(self.estimator_, Estimator):
            self.estimator_.model_ = self.model_.flat

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags
