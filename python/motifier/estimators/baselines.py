"""scikit-learn's SVM, perceptron and nearest neighbours, on properly scaled columns."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from motifier.base.runtime import thread_count
from motifier.data.table import Encoded
from motifier.estimators.base import TableEstimator
from motifier.models.table import TableModel, TableTrainer, TrainingSet

# Turns an SVM's margin of 1 into a probability of 0.88.
_SHARPNESS = 2


class _SVC(SVC):
    """Works on another thread, since libsvm does not stop for Ctrl-C and the caller should."""

    def fit(self, X: Any, y: Any) -> Any:
        with ThreadPool(1) as pool:
            return pool.apply(super().fit, (X, y))

    def decision_function(self, X: Any) -> Any:
        with ThreadPool(1) as pool:
            return pool.apply(super().decision_function, (X,))


class _MLP(MLPClassifier):
    """Passes Ctrl-C on, where scikit-learn would warn and give a half-trained model."""

    def fit(self, X: Any, y: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Training interrupted")
            try:
                return super().fit(X, y)
            except UserWarning as warning:
                raise (warning.__context__ or warning) from None


@dataclass(eq=False, repr=False, kw_only=True)
class BaselineModel(TableModel):
    """A fitted scikit-learn pipeline, which gives probabilities and nothing else."""

    pipeline: Any

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        matrix = self.schema.encode(X).matrix
        with threadpool_limits(thread_count()):
            if hasattr(self.pipeline, "predict_proba"):
                return np.asarray(self.pipeline.predict_proba(matrix), np.float64)
            margins = self.pipeline.decision_function(matrix)
        if margins.ndim == 1:
            margins = np.column_stack([-margins, margins]) / 2
        return np.asarray(softmax(_SHARPNESS * margins, axis=1))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("a scikit-learn baseline only predicts: it neither explains nor saves")

    explain = contents = save = _refuse


class Baseline(TableEstimator[BaselineModel], TableTrainer[BaselineModel]):
    """Scales a table, and fits the scikit-learn classifier that a subclass names."""

    is_baseline = True

    def _classifier(self, rows: int) -> Any:
        raise NotImplementedError

    def _train(self, training: TrainingSet) -> BaselineModel:
        pipeline = make_pipeline(_scaler(training.table), self._classifier(len(training.codes)))
        with threadpool_limits(thread_count()):
            pipeline.fit(training.table.matrix, training.codes)
        return BaselineModel(classes=training.classes, schema=training.schema, pipeline=pipeline)


def _scaler(table: Encoded) -> Any:
    """Standardises numbers and one-hot encodes categories. A sparse table stays sparse."""
    imputer = SimpleImputer(keep_empty_features=True)
    if issparse(table.matrix):
        # Unit variance would let the rarest patterns outweigh all others, and without unit rows
        # the distance between two sequences would be mostly their length.
        return make_pipeline(imputer, MaxAbsScaler(), Normalizer())
    return make_column_transformer(
        (make_pipeline(imputer, StandardScaler()), np.flatnonzero(table.levels == 0)),
        (OneHotEncoder(handle_unknown="ignore"), np.flatnonzero(table.levels)),
    )


@dataclass(eq=False, repr=False, kw_only=True)
class SVMBaseline(Baseline):
    """A support vector machine. Its probabilities are a softmax of its margins, not calibrated.

    Parameters
    ----------
    kernel : {"rbf", "linear"}, default "rbf"
        The kernel.
    cost : float, default 1
        The penalty on a margin's violations, C.
    gamma : float, optional
        The width of the RBF kernel. The default follows the variance of the scaled table.
    n_jobs : int, optional
        Threads; by default all cores.
    """

    public_name = "SVMBaseline"

    kernel: Literal["rbf", "linear"] = "rbf"
    cost: float = 1.0
    gamma: float | None = None
    n_jobs: int | None = None

    def _classifier(self, rows: int) -> Any:
        gamma = "scale" if self.gamma is None else self.gamma
        return _SVC(kernel=self.kernel, C=self.cost, gamma=gamma)


@dataclass(eq=False, repr=False, kw_only=True)
class MLPBaseline(Baseline):
    """A perceptron with one hidden layer, trained by Adam.

    Parameters
    ----------
    hidden_units : int, default 100
        The width of the hidden layer.
    alpha : float, default 0.0001
        The penalty on squared weights.
    max_iter : int, default 1000
        The most passes over the training data.
    random_state : int, default 0
        Seeds the first weights and the batches.
    n_jobs : int, optional
        Threads; by default all cores.
    """

    public_name = "MLPBaseline"

    hidden_units: int = 100
    alpha: float = 0.0001
    max_iter: int = 1000
    random_state: int | None = 0
    n_jobs: int | None = None

    def _classifier(self, rows: int) -> Any:
        return _MLP(
            (self.hidden_units,),
            alpha=self.alpha,
            max_iter=self.max_iter,
            tol=1e-3,
            random_state=self.random_state,
        )


@dataclass(eq=False, repr=False, kw_only=True)
class KNNBaseline(Baseline):
    """The vote of the nearest training rows.

    Parameters
    ----------
    n_neighbors : int, default 5
        How many rows vote.
    weights : {"distance", "uniform"}, default "distance"
        Whether nearer rows count for more.
    n_jobs : int, optional
        Threads; by default all cores.
    """

    public_name = "KNNBaseline"

    n_neighbors: int = 5
    weights: Literal["distance", "uniform"] = "distance"
    n_jobs: int | None = None

    def _classifier(self, rows: int) -> Any:
        return KNeighborsClassifier(min(self.n_neighbors, rows), weights=self.weights)
