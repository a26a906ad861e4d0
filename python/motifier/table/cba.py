"""CBA: classification by class association rules (Liu, Hsu and Ma, 1998)."""

from __future__ import annotations

from motifier.table.cba_model import CBAModel
from motifier.table.cba_trainer import CBATrainer
from motifier.table.estimator import TableEstimator


class CBAClassifier(TableEstimator[CBAModel], CBATrainer):
    """A list of if-then rules on a table, of which the first that matches decides.

    Rules are ordered by confidence, support and fewer conditions, and pruned by coverage. Rows that
    match none get a default class.

    Parameters
    ----------
    min_support : float, optional
        The share of all rows that a rule must be right about. The default is 1% of the rows of the
        rule's own class, and at least two, so that small classes get rules too.
    min_rule_confidence : float, default 0.5
        The share of the rows that a rule matches that must be in its class.
    max_conditions : int, optional
        The most conditions in a rule. The default is 4, or fewer if the table has so many frequent
        values that the search would take more than seconds.
    bins : int, optional
        Cut each numeric column into this many bins of equal frequency. By default it is cut where
        that separates the classes.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Examples
    --------
    >>> rows = [["sunny", "calm"], ["sunny", "windy"], ["rainy", "calm"], ["rainy", "windy"]]
    >>> model = CBAClassifier().fit(rows * 2, ["out", "out", "out", "in"] * 2)
    >>> model.inspect()[["rule", "label"]].values.tolist()
    [['x0 = sunny', 'out'], ['x1 = calm', 'out'], ['otherwise', 'in']]
    """
