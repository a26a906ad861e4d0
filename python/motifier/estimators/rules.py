"""The rule classifiers.

BSC is by Hu, Duan, Li and Han (2018), SCIS by Zhou, Cule and Goethals (2016), and CBA by Liu, Hsu
and Ma (1998).
"""

from __future__ import annotations

from motifier.estimators.base import SequenceEstimator, TableEstimator
from motifier.models.rules.bsc import BSCTrainer
from motifier.models.rules.cba import CBAModel, CBATrainer
from motifier.models.rules.rule_list import RuleModel
from motifier.models.rules.scis import SCISModel, SCISTrainer


class BSCClassifier(SequenceEstimator[RuleModel], BSCTrainer):
    """A few readable rules, each a gapped pattern that is dense in one class.

    Whichever of ``gap``, ``max_length`` and ``min_density`` is not given is chosen on a slice of
    the training data, and recorded in ``model_.training``.

    Parameters
    ----------
    gap : (int, int), optional
        The fewest and the most residues between a pattern's neighbouring letters.
    max_length : int, optional
        The most letters in a pattern.
    min_density : float, optional
        The density at which a sequence supports a pattern.
    min_support : float, default 0.05
        The share of a class's sequences that must support a rule.
    min_rule_confidence : float, default 0.5
        The share of a rule's supporters that must be in its class.
    top_k : int, default 10
        How many of the best matching rules vote.
    match : {"density", "occurrence"}, default "density"
        Whether a rule matches a query as in training, or wherever its pattern occurs.
    both_strands : bool, optional
        Turn each nucleotide query to the strand of the training sequences. That is the default,
        except for windows that are anchored on a site, if their words do not tell the strand.
    max_patterns : int, default 20000000
        Fail on mining more patterns than this.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which settings are chosen.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = BSCClassifier(gap=(0, 0), max_length=2, min_density=0)
    >>> model.fit(["MKWW", "WWLE", "MKHH", "HHLE"], ["w", "w", "h", "h"]).predict(["AHHA"]).tolist()
    ['h']
    """


class SCISClassifier(SequenceEstimator[SCISModel], SCISTrainer):
    """Rules from subsequences with no limit on their gaps: a baseline of the BSC paper.

    This is a reimplementation, and has not been checked against its authors' program. A pattern's
    cohesion is its length over the mean shortest window that holds it, and its interestingness is
    its support times its cohesion.

    Parameters
    ----------
    scoring : {"ma", "har"}, default "ma"
        Both value a matching rule at its confidence times its interestingness. MA also multiplies
        by the pattern's cohesion in the query.
    max_length : int, optional
        The most letters in a pattern. The default is 3 for protein and 7 for DNA.
    min_support : float, default 0.05
        The share of a class's sequences that must hold a rule's pattern.
    min_interest : float, default 0.02
        The interestingness that a rule needs.
    min_rule_confidence : float, optional
        The share of a pattern's holders that must be in the rule's class. The default is one over
        the number of classes.
    top_k : int, default 10
        How many of each class's matching rules, the most valuable, add to its score.
    both_strands : bool, optional
        Turn each nucleotide query to the strand of the training sequences. That is the default,
        except for windows that are anchored on a site, if their words do not tell the strand.
    max_patterns : int, default 20000000
        Fail on mining more patterns than this.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = SCISClassifier(max_length=2).fit(["WAC", "WLLC", "CAW", "CLW"], [1, 1, 2, 2])
    >>> model.inspect().pattern.tolist(), model.predict(["MWKKKKC"]).tolist()
    (['C-x(0,)-W', 'W-x(0,)-C'], [1])
    """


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
