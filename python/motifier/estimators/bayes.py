"""Naive Bayes, the global and top-down models of Silla and Freitas (2009), and networks."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

from motifier.base.runtime import threads
from motifier.data.hierarchy import Hierarchy
from motifier.estimators.base import WeighingEstimator
from motifier.models.bayes.naive import (
    BayesModel,
    Counter,
    GlobalTrainer,
    NaiveBayesTrainer,
    TopDownTrainer,
)
from motifier.models.bayes.network import NetworkModel, NetworkTrainer
from motifier.models.table import TrainingSet


class _Bayes(WeighingEstimator[BayesModel], Counter):
    """Counts add up, so these estimators can also learn in parts."""

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, which may bring new classes and categories.

        The first batch fixes the bins of numeric columns. ``classes`` is optional, and names
        classes that have no rows yet.
        """
        with threads(self.n_jobs):
            if hasattr(self, "model_"):
                old = self.model_
                training = TrainingSet.of(X, y, sample_weight, old.schema.including(X))
                like = replace(old.counts, levels=training.schema.levels)
                parts = [old, self._signed(self._count(training, like), len(training.codes))]
            else:
                parts = [self.train(X, y, sample_weight)]
        return self._keep(self._sum(parts, classes))

    def merge(self, other: _Bayes) -> Self:
        """Add the counts of a model that was fitted on other rows of the same columns.

        Numeric columns must be normal or have the same bins in both.
        """
        parts = [self._model, other._model]
        schemas = (part.schema for part in parts)
        ours, theirs = ((s.width, s.names or s.keys, set(s.categories)) for s in schemas)
        if ours != theirs:
            raise ValueError("only models of the same columns can be merged")
        return self._keep(self._sum(parts))

    def _sum(self, parts: list[BayesModel], classes: Any = None) -> BayesModel:
        if self._min_class_size > 1:
            raise ValueError("min_class_size needs all rows at once: use fit")
        schema = parts[0].schema.including(parts[-1].schema)
        labels = [label for part in parts for label in part.classes.tolist()]
        tree = Hierarchy.of([*labels, *([] if classes is None else classes)], self._structure)
        first, *rest = (
            part.counts.widened(part.schema, schema, tree.nodes(part.classes), len(tree))
            for part in parts
        )
        records = sum(part.training["records"] for part in parts)
        return self._signed(self._model_of(schema, tree, sum(rest, first)), records)


class NaiveBayes(_Bayes, NaiveBayesTrainer):
    """Naive Bayes on nominal and numeric columns together. Missing cells are skipped.

    A numeric column of zeros and ones counts as nominal.

    Parameters
    ----------
    smoothing : {"prior", "zeros", "laplace"}, default "prior"
        How frequencies become probabilities: drawn towards the overall frequencies, with only
        zeros replaced, or with one added to every count.
    bins : int, optional
        Cut each numeric column into this many bins of equal frequency. Without it, numeric
        columns are normal within each class.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows = [["sunny", 30.0], ["sunny", 27.0], ["rainy", 12.0], ["rainy", None]]
    >>> NaiveBayes().fit(rows, ["out", "out", "in", "in"]).predict([["rainy", 15.0]]).tolist()
    ['in']
    """


class HierarchicalNB(_Bayes, GlobalTrainer):
    """The global naive Bayes of Silla and Freitas, which can predict any node of a tree.

    Each row counts for its class and for all of that class's ancestors.

    Parameters
    ----------
    hierarchy : str, mapping or Hierarchy, optional
        The separator of the labels' levels, or a mapping from child to parent. The default is
        whichever of ``/``, ``;`` and ``.`` most labels hold.
    usefulness : bool, default False
        Weigh each node's probability by its usefulness, which favours specific classes.
    smoothing : {"prior", "zeros", "laplace"}, default "zeros"
        How frequencies become probabilities. Replacing only zeros reproduces the paper.
    bins : int or None, default 20
        Cut each numeric column into this many bins of equal frequency. With None, numeric columns
        are normal within each class.
    min_class_size : int, default 1
        Merge each class with fewer rows into its parent, and drop the rows that reach the root.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows, labels = [[1, 0], [1, 0], [1, 1], [0, 0]], ["2.7.1", "2.7.2", "2.7.2", "3.1"]
    >>> HierarchicalNB().fit(rows, labels).predict([[1, 0], [0, 0]]).tolist()
    ['2.7', '3.1']
    """


class TopDownNB(_Bayes, TopDownTrainer):
    """The baseline of Silla and Freitas: a naive Bayes at each node chooses among its children.

    The descent stops at a node whose probability times usefulness exceeds that of every child.

    Parameters
    ----------
    hierarchy : str, mapping or Hierarchy, optional
        As for HierarchicalNB.
    smoothing : {"prior", "zeros", "laplace"}, default "zeros"
        How frequencies become probabilities.
    bins : int or None, default 20
        Cut each numeric column into this many bins of equal frequency.
    min_class_size : int, default 1
        Merge each class with fewer rows into its parent, and drop the rows that reach the root.
    n_jobs : int, optional
        The number of threads. The default is all cores.
    """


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
