"""From the rankings of ORFs to those of their sequences.

The surest ORF leads. The next on its strand is taken for more of the same gene, as the other mate
of a pair or the part beyond a frameshift is, so far as the two agree.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.model import EVEN_ODDS, Columns, Ranking
from motifier.base.probability import Floats
from motifier.base.voting import places
from motifier.models.motif.fragments import FRAGMENT_RESIDUES
from motifier.models.motif.orfs import Orfs, locate, rows_of, unshadowed

RIVALS = 4
"""The fewest classes of each ORF to rank, so that a partner can decide among them."""

# The chance that a partner which is a member of some class is of the leader's gene.
_SAME_GENE = 0.9

# A match is as likely chance as not at this E-value for each class, since more classes cover more
# of a sample, but within these bounds. A higher one calls more remote genes, and more random reads.
_EVEN_EVALUE_PER_CLASS = 2e-6
_EVEN_EVALUES = (5e-4, 5e-3)

# That holds in an ORF of so many coding bits. Every two further bits halve the odds of chance, and
# fewer double them, up to a limit.
_EVEN_CODING_BITS = 6.0
_MOST_CODING_BITS = 6.0

# Chances are clipped to this where odds are taken.
_SUREST = 1 - 1e-9


def weighed(orfs: Orfs, ranking: Ranking, class_count: int) -> tuple[Ranking, Columns]:
    """The ranking of some ORFs, with allowance for the frames, and the table of their matches."""
    evalue, lengths = ranking.extra["evalue"], orfs.proteins.lengths
    deficit = (_EVEN_CODING_BITS - orfs["coding"]).clip(-_MOST_CODING_BITS, _MOST_CODING_BITS)
    chance = np.nan_to_num(evalue * orfs["searches"], nan=np.inf) * np.exp2(deficit / 2)
    kinship = 1 / (1 + chance / np.clip(_EVEN_EVALUE_PER_CLASS * class_count, *_EVEN_EVALUES))
    if "kinship" in ranking.details:
        # The model's own estimate holds for whole proteins, and their genes can be no surer.
        own, ranking.membership = _parts(ranking)
        kinship = np.where(lengths > FRAGMENT_RESIDUES, np.minimum(kinship, own), kinship)
        ranking.details["kinship"] = kinship
    ranking.membership = ranking.membership * kinship
    ranking.extra["evalue"] = evalue * orfs["searches"]
    span = ranking.details.get("start", 0 * lengths), ranking.details.get("end", lengths)
    return ranking, orfs.matches(*span)


def pooled(
    batch: Sequences, orfs: Ranking, matches: Columns, blank: Ranking, class_count: int
) -> Ranking:
    """The ranking of a batch, from that of some ORFs with their ``matches``.

    ``blank`` is the ranking of one sequence that is like nothing.
    """
    rows = unshadowed(matches, orfs.score)
    rows = rows[orfs.scored[rows]]
    sequences = matches["sequence"]
    rows = rows[np.lexsort((-orfs.score[rows], -orfs.confidence[rows, 0], sequences[rows]))]
    is_first = places(sequences[rows]) == 0
    leaders, led = rows[is_first], np.cumsum(is_first) - 1
    others = np.flatnonzero(
        ~is_first & (matches["reverse"][rows] == matches["reverse"][leaders[led]])
    )
    others = others[places(led[others]) == 0]
    paired = _supported(orfs.take(leaders[led[others]]), orfs.take(rows[others]), class_count)

    chosen = np.zeros(len(batch), np.intp)
    chosen[sequences[leaders]] = 1 + leaders
    chosen[sequences[rows[others]]] = 1 + len(sequences) + np.arange(len(others))
    ranking = Ranking.concatenate([blank, orfs, paired]).take(chosen)
    return locate(ranking, batch, rows_of(matches, leaders))


def _supported(leader: Ranking, partner: Ranking, class_count: int) -> Ranking:
    """Each leader's ranking, given also its partner's."""
    own = leader.probability
    is_same = leader.classes[:, :, None] == partner.classes[:, None, :]
    given = (is_same * partner.probability[:, None, :]).sum(axis=2)
    kinship, member = _parts(leader)
    other_kinship, other_member = _parts(partner)

    # Bayes's rule for each class against the rest, as a sequence may have several.
    trust = _SAME_GENE * other_kinship[:, None]
    likelihood = 1 - trust + trust * class_count * given
    unlisted = (1 - own.sum(axis=1, keepdims=True)).clip(1 - _SUREST)
    weighed = own * likelihood
    rivals = weighed.sum(axis=1, keepdims=True) - weighed + unlisted * (1 - trust)
    rest = rivals / (own.sum(axis=1, keepdims=True) - own + unlisted)
    probability = weighed / (weighed + (1 - own).clip(0) * rest)
    order = np.argsort(-probability, axis=1, kind="stable")

    agreement = (probability * given).sum(axis=1).clip(0, 1)
    odds = _odds(member) * _odds(other_member).clip(1) ** (agreement * other_kinship)
    kinship = 1 - (1 - kinship) * (1 - agreement * other_kinship)
    # The columns that describe the leader's best class do not hold for another.
    extra = {name: _unless(order[:, 0] > 0, column) for name, column in leader.extra.items()}
    return replace(
        leader,
        classes=np.take_along_axis(leader.classes, order, axis=1),
        probability=np.take_along_axis(probability, order, axis=1),
        membership=kinship * odds / (1 + odds),
        score=leader.score + partner.score * (agreement > EVEN_ODDS),
        extra=extra | {"evalue": leader.extra["evalue"]},
    )


def _parts(ranking: Ranking) -> tuple[Floats, Floats]:
    """The chance that each match is no accident, and then that it is a member's."""
    kinship = ranking.details.get("kinship", ranking.membership)
    return kinship, ranking.membership / kinship.clip(1 - _SUREST)


def _odds(chances: Floats) -> Floats:
    return np.asarray(chances.clip(0, _SUREST) / (1 - chances.clip(0, _SUREST)))


def _unless(is_void: NDArray[np.bool_], column: NDArray[Any]) -> NDArray[Any]:
    column = column.copy()
    column[is_void] = None if column.dtype == object else np.nan
    return column
