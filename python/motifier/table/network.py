"""Bayesian network classifiers, of a given structure or a learned tree-augmented one."""

from __future__ import annotations

from motifier.table.estimator import WeighingEstimator
from motifier.table.network_model import NetworkModel
from motifier.table.network_trainer import NetworkTrainer


class BayesNetClassifier(WeighingEstimator[NetworkModel], NetworkTrainer):
    """A Bayesian network over a table's columns and its class.

    Missing cells are summed out in prediction. In training, each node's table counts the rows that
    lack none of its cells. ``model_.structure`` lists the edges.

    Parameters
    ----------
    structure : str or list of (parent, child), default "tan"
        ``tan`` learns a tree-augmented naive Bayes. Otherwise the edges, such as
        ``"class->age, class->pain->test"``. Columns without an edge are not used.
    class_node : str, default "class"
        The name of the class in ``structure``.
    smoothing : {"prior", "laplace"}, default "prior"
        How frequencies become probabilities: drawn towards those without the parent columns, or
        with one added to every count.
    bins : int, optional
        Cut each numeric column into this many bins of equal frequency. By default it is cut where
        that separates the classes.
    tree_columns : int, default 300
        A learned tree links at most this many columns, those that say most about the class. The
        others have the class as their only parent.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]] * 5, ["same", "other", "other", "same"] * 5
    >>> model = BayesNetClassifier().fit(rows, labels)
    >>> model.model_.structure, model.predict([[1, 0]]).tolist()
    ([('class', 'x0'), ('class', 'x1'), ('x0', 'x1')], ['other'])
    """
