"""Rotation Forest over scikit-learn objects: another transform, or another base learner.

The default forest, PCA over trees, is in the Rust core, which cannot call a user's objects. This
one follows the same steps, but is slower and can be neither saved nor explained.
"""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import check_random_state, get_tags

from motifier.base.runtime import report
from motifier.data.table import Encoded
from motifier.models.table import TableModel, TrainingSet

Floats = NDArray[np.float64]

_DRAWS = 10
"""How many samples a transform may refuse before it gets all the rows."""


@dataclass(frozen=True)
class _Member:
    """Groups of inputs, each with its fitted transform, and the learner on their outputs."""

    groups: list[tuple[NDArray[np.intp], Any]]
    learner: Any

    def rotate(self, inputs: Floats) -> Floats:
        return np.hstack([step.transform(inputs[:, group]) for group, step in self.groups])


@dataclass(eq=False, repr=False, kw_only=True)
class CustomRotationModel(TableModel):
    """A Rotation Forest that holds scikit-learn objects. It predicts, and can be pickled."""

    standardiser: Any
    members: list[_Member]

    def predict_proba(self, X: Any) -> Floats:
        inputs = self.standardiser.transform(_dense(self.schema.encode(X)))
        votes = np.zeros((len(inputs), len(self.classes)))
        for member in self.members:
            learner, rotated = member.learner, member.rotate(inputs)
            if hasattr(learner, "predict_proba"):
                votes[:, learner.classes_] += learner.predict_proba(rotated)
            else:
                votes[np.arange(len(votes)), learner.predict(rotated)] += 1
        return votes / len(self.members)

    def explain(self, record: Any, top: int = 10) -> NoReturn:
        _refuse("explained")

    def contents(self, top: int | None = None) -> NoReturn:
        _refuse("inspected")

    def save(self, path: str | os.PathLike[str]) -> NoReturn:
        _refuse("saved, only pickled")


def _refuse(action: str) -> NoReturn:
    raise ValueError(f"a Rotation Forest with its own transformer or estimator cannot be {action}")


def fit_custom(
    training: TrainingSet,
    transformer: Any,
    learner: Any,
    random_state: Any,
    trees: int,
    groups: tuple[int, float],
) -> CustomRotationModel:
    """Fit ``trees`` members. ``groups`` is the size of a group and the share of rows sampled."""
    from sklearn.decomposition import PCA

    rng = check_random_state(random_state)
    transformer = PCA() if transformer is None else transformer
    standardiser = _standardiser(training.table.levels)
    inputs = standardiser.fit_transform(_dense(training.table))
    codes, (size, share) = training.codes, groups
    weighted = {"sample_weight": training.weights} if (training.weights != 1).any() else {}

    members = []
    for done in range(trees):
        report("Fitting members", done, trees)
        order = rng.permutation(inputs.shape[1])
        # A short last group is filled up, so that every transform gets equally many inputs.
        dealt = np.resize(order, (-(-len(order) // size), min(size, len(order))))
        steps = [(g, _fit_step(transformer, inputs[:, g], codes, share, rng)) for g in dealt]
        member = _Member(steps, _seeded(learner, rng))
        member.learner.fit(member.rotate(inputs), codes, **weighted)
        members.append(member)
    return CustomRotationModel(
        classes=training.classes, schema=training.schema, standardiser=standardiser, members=members
    )


def _dense(table: Encoded) -> Floats:
    matrix = table.matrix if table.sparse_index is None else table.matrix.toarray()
    return np.asarray(matrix, dtype=np.float64)


def _standardiser(levels: NDArray[np.uint32]) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.feature_selection import VarianceThreshold
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    indicators = OneHotEncoder(handle_unknown="ignore", max_categories=64, sparse_output=False)
    numbers = SimpleImputer(keep_empty_features=True)
    columns = make_column_transformer((indicators, levels > 0), (numbers, levels == 0))
    return make_pipeline(columns, VarianceThreshold(), StandardScaler())


def _seeded(estimator: Any, rng: np.random.RandomState) -> Any:
    names = [name for name in estimator.get_params() if name.endswith("random_state")]
    return clone(estimator).set_params(**{name: rng.randint(2**31) for name in names})


def _fit_step(
    transformer: Any,
    inputs: Floats,
    codes: NDArray[np.uint32],
    share: float,
    rng: np.random.RandomState,
) -> Any:
    """Fit a transform on a sample of a random subset of the classes.

    A sample can be too poor for the transform: a single class for LDA, or a constant input for
    ICA. Another is drawn then, and the transform's error is raised only if all the rows fail too.
    """
    classes = np.unique(codes)
    least = min(len(classes), 2 if get_tags(transformer).target_tags.required else 1)
    for _ in range(_DRAWS):
        subset = rng.permutation(classes)[: max(least, rng.binomial(len(classes), 0.5))]
        pool = np.flatnonzero(np.isin(codes, subset))
        rows = rng.choice(pool, int(np.ceil(share * len(pool))))
        if not np.ptp(inputs[rows], axis=0).all():
            continue
        with suppress(ValueError, IndexError):
            return _seeded(transformer, rng).fit(inputs[rows], codes[rows])
    return _seeded(transformer, rng).fit(inputs, codes)
