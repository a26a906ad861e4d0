"""From a query's candidates to a ranking: which class, and whether it is a member at all."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.model import EVEN_ODDS, Columns, Ranking, blank_unless
from motifier.base.modelfile import Saved
from motifier.base.probability import Floats, sigmoid
from motifier.base.voting import rank_votes
from motifier.models.motif.candidates import Candidates
from motifier.models.motif.features import choice_features, fit, lead, member_features
from motifier.models.motif.reference import UNRELATED

# A new member may lie this much further out than the remotest known one. More calls more of the
# divergent members, and more of the relatives.
_SLACK = {"protein": 0.10, "dna": 0.08}

# The more diverse a class, the less its remotest known member says of the next.
_WIDENING = 0.5

# The chance of kinship from which a note calls a non-member a relative.
_SURELY_RELATED = 0.9

# Log-odds for the group of which the query is an exact copy.
_COPY = 20.0

# The chance of being within reach falls over this share of the standard error of an identity, from
# at least so many matches, and never over less than the last.
_REACH_ERRORS = 0.5
_LEAST_MATCHES = 20
_LEAST_REACH_NOISE = 0.002

# A second domain's confidence is its own, up to this share of the first's, which stays first.
_RUNNER_UP_SHARE = 0.999

# Odds are kept above e to this power, so that runners-up stay in order however far they trail.
_LEAST_LOG_ODDS = -600

# The columns that a ranking keeps for reads, hierarchies and explanations, and does not show.
_DETAILS = (
    *("start", "end", "group", "rival", "kinship", "not_negative"),
    *("closeness", "matches", "lead", "excess", "size"),
)


@dataclass(eq=False)
class Weights(Saved):
    """The few numbers that make confidence honest. The defaults serve where data is scarce.

    Attributes
    ----------
    close, remote : list of float
        The log-odds of each of the `choice_features`, for a query that is close to a member
        and for one that is far from all.
    beyond_chance : list of float
        The log-odds that a match is not chance: a constant, and a factor of its significance.
    beyond_kinship : list of float
        Those that it is a member and not just a relative, for the `member_features`.
    """

    close: list[float] = field(default_factory=lambda: [12.0, 1.0, 2.0, 0.3, 0.0])
    remote: list[float] = field(default_factory=lambda: [5.0, 0.3, 0.3, 0.3, 0.7])
    beyond_chance: list[float] = field(default_factory=lambda: [-0.5, 0.5])
    beyond_kinship: list[float] = field(default_factory=lambda: [0.5, 1.2, 3.5, 1, 1, 3, 2])

    def __post_init__(self) -> None:
        terms = self.close, self.remote, self.beyond_chance, self.beyond_kinship
        if [*map(len, terms)] != [5, 5, 2, 7]:
            raise ValueError("the weights have the wrong number of terms")

    @property
    def choice(self) -> Floats:
        """The weights of a `Choice`'s features."""
        return np.array([*self.close, *self.remote, 1.0])

    def with_lost_fit(self, membership: Floats, lost: Floats) -> Floats:
        """What a chance of membership would be with less of a fit."""
        odds = membership * np.exp(-self.beyond_kinship[2] * lost)
        return np.asarray(odds / (odds + 1 - membership))


@dataclass(frozen=True)
class Choice:
    """A softmax over each query's candidates, and over the classes that are none.

    Attributes
    ----------
    features, offsets : ndarray
        A row for each candidate, and then one for each query's other classes.
    rows : ndarray
        The query of each.
    """

    features: Floats
    offsets: Floats
    rows: NDArray[np.intp]

    @classmethod
    def of(cls, candidates: Candidates, composition: Floats | None) -> Choice:
        """``composition`` holds further log-odds by query and class, and perhaps by source."""
        count, reference = len(candidates.queries), candidates.reference
        rows = np.r_[candidates["row"], np.arange(count)]
        features = np.concatenate(choice_features(candidates))
        bits = np.zeros((len(rows), 1))
        if composition is not None:
            owners, labels = reference.members.labels_of(candidates["group"])
            behind = np.atleast_3d(composition - composition.max(axis=1, keepdims=True))
            bits = np.zeros((len(rows), behind.shape[2]))
            bits[owners] = behind[rows[owners], labels]
        remote = candidates.remoteness[rows, None]
        same = candidates.sameness[rows, None]
        # Near copies are kept out of calibration, so among them the default weights stand.
        unfitted = (same * features * Weights().close).sum(axis=1)
        features = np.c_[(1 - remote - same) * features, remote * features, remote * bits]
        others = len(reference.homes) - np.bincount(candidates["row"], minlength=count)
        listed = np.where(candidates.is_elsewhere, -np.inf, _COPY * candidates["is_copy"])
        unlisted = np.where(others > 0, np.log(others.clip(1)), -np.inf)
        return cls(features, np.r_[listed, unlisted] + unfitted, rows)

    def probabilities(self, weights: Floats) -> Floats:
        log_odds = (self.features * weights).sum(axis=1) + self.offsets
        greatest = np.full(self.rows.max(initial=-1) + 1, -1e9)
        np.maximum.at(greatest, self.rows, log_odds)
        odds = np.exp((log_odds - greatest[self.rows]).clip(_LEAST_LOG_ODDS)) * np.isfinite(
            log_odds
        )
        return np.asarray(odds / np.bincount(self.rows, odds)[self.rows])


@dataclass(frozen=True)
class Verdict:
    """The outcome for the leading region of each query."""

    candidates: Candidates
    weights: Weights
    composition: Floats | None

    @cached_property
    def _probabilities(self) -> tuple[Floats, Floats]:
        """Each candidate's, and each query's chance of being no known non-member."""
        choice = Choice.of(self.candidates, self.composition)
        count = len(self.candidates["row"])
        probability = choice.probabilities(self.weights.choice)
        counts = self.candidates.reference.members.label_counts[self.candidates["group"]]
        probability[:count][counts == 0] = 0
        labelled = np.bincount(choice.rows, probability).clip(1e-300, 1)
        return (probability / labelled[choice.rows])[:count], labelled

    @cached_property
    def winners(self) -> NDArray[np.intp]:
        """The most probable candidate of each query that has any."""
        return self.candidates.best(self._probabilities[0])

    def of_winner(self, values: NDArray[Any], default: Any) -> NDArray[Any]:
        return self.candidates.by_query(values[self.winners], default)

    @cached_property
    def kinship(self) -> Floats:
        """The chance that each query is related to its winner."""
        constant, factor = self.weights.beyond_chance
        chance = sigmoid(constant + factor * self.candidates.significance)
        return self.of_winner(np.where(self.candidates["is_copy"], 1, chance), 0)

    @cached_property
    def within_reach(self) -> Floats:
        """The chance that each query is no further out than a member of its winner may be."""
        table = self.candidates
        radius = table.reference.radius[table["group"]]
        alphabet = table.reference.members.alphabet
        reach = radius + _SLACK[alphabet] + _WIDENING * radius**2
        distance = 1 - table.identity
        # The identity of a short match is uncertain.
        error = np.sqrt(distance * table.identity**2 / table["matches"].clip(_LEAST_MATCHES))
        chance = sigmoid((reach - distance) / (_LEAST_REACH_NOISE + _REACH_ERRORS * error))
        return self.of_winner(np.where(reach < 1 - UNRELATED[alphabet], chance, 1), 0)

    @property
    def not_negative(self) -> Floats:
        """The chance that each query is not of a kind with the known non-members."""
        return self._probabilities[1]

    @cached_property
    def membership(self) -> Floats:
        features = member_features(self.candidates, self.winners)
        member = sigmoid((features * self.weights.beyond_kinship).sum(axis=1))
        member[self.candidates["is_copy"][self.winners]] = 1
        member = self.candidates.by_query(member, 0)
        return np.asarray(self.kinship * member * self.within_reach * self.not_negative)

    @property
    def confidence(self) -> Floats:
        return np.asarray(self.membership * self.of_winner(self._probabilities[0], 0))

    def labels(self) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
        """The query, class and probability of every label of every candidate."""
        owners, labels = self.candidates.reference.members.labels_of(self.candidates["group"])
        return self.candidates["row"][owners], labels, self._probabilities[0][owners]

    def _rivals(self) -> NDArray[np.int64]:
        """For each query, the likeliest related group after its winner's, or -1."""
        table = self.candidates
        probability = np.where(table.is_related & ~table.is_elsewhere, self._probabilities[0], -1)
        probability[self.winners] = -1
        best = table.best(probability)
        return table.by_query(np.where(probability[best] >= 0, table["group"][best], -1), -1)

    def columns(self) -> Columns:
        """What is reported of each query's winner."""
        table, of = self.candidates, self.of_winner
        has_hit, is_aligned = table["hit_bits"] > 0, table["member"] >= 0
        related = table.is_related | ~has_hit
        return {
            "membership": self.membership,
            "kinship": self.kinship,
            "not_negative": self.not_negative,
            "group": of(table["group"], -1),
            "member": of(table["member"], -1),
            "score": of(np.where(has_hit, table["hit_bits"], table["bits"]), 0),
            "reverse": of(np.where(related, table["reverse"], table["hit_reverse"]), False),
            "start": of(table.spans[0], 0),
            "end": of(table.spans[1], 0),
            "identity": of(np.where(is_aligned, table["identity"], np.nan), np.nan),
            "coverage": of(np.where(is_aligned, table["coverage"], np.nan), np.nan),
            "fit": table.by_query(fit(table, self.winners), np.nan),
            "evalue": of(table.evalue, np.nan),
            "rival": self._rivals(),
            "closeness": of(table.closeness, 0),
            "matches": of(table["matches"] * table.is_related, 0),
            "lead": table.by_query(lead(table, self.winners), 0),
            "excess": of(table.excess, 0),
            "size": of(np.bincount(table.reference.members.groups)[table["group"]], 1),
        }


def decide(
    candidates: Candidates,
    weights: Weights,
    classes: NDArray[Any],
    top: int,
    composition: Floats | None = None,
) -> Ranking:
    """Rank each query's classes. Those of a second domain follow with their own confidence."""
    first = Verdict(candidates, weights, composition)
    found, (rows, labels, probability) = first.columns(), first.labels()
    remark = np.full(len(candidates.queries), None)
    if candidates.is_elsewhere.any():
        second = Verdict(candidates.elsewhere(), weights, composition)
        other = second.columns()
        other_rows, other_labels, other_probability = second.labels()
        is_found = second.confidence >= EVEN_ODDS
        takes_over = is_found & (first.membership < EVEN_ODDS)
        found = {name: np.where(takes_over, other[name], found[name]) for name in found}
        own = np.minimum(second.membership, _RUNNER_UP_SHARE * first.confidence)
        share = own / first.membership.clip(1e-9)
        other_probability *= np.where(takes_over, 1, share)[other_rows]
        probability = np.r_[probability * ~takes_over[rows], other_probability]
        rows, labels = np.r_[rows, other_rows], np.r_[labels, other_labels]
        for row in np.flatnonzero(is_found & ~takes_over):
            _, named = candidates.reference.members.labels_of(other["group"][[row]])
            where = f"{other['start'][row] + 1}-{other['end'][row]}"
            remark[row] = f"another domain: {' and '.join(map(str, classes[named]))} at {where}"

    ranking = _ranked(rows, labels, probability, len(remark), len(classes), top)
    ranking.membership = found["membership"]
    ranking.score = found["score"].astype(float)
    ranking.note[~candidates.any] = "like none of the classes"
    if candidates.queries.batch.alphabet == "dna":
        ranking.extra["strand"] = blank_unless(candidates.any, np.where(found["reverse"], "-", "+"))
    nearest = candidates.reference.ids_of(found["member"].clip(0))
    ranking.extra |= {name: found[name] for name in ("fit", "evalue")}
    ranking.extra["nearest"] = blank_unless(found["member"] >= 0, nearest)
    ranking.extra |= {name: found[name].astype(float) for name in ("identity", "coverage")}

    refusal = _refusals(found, classes[ranking.classes[:, 0]])
    ranking.details = {name: found[name] for name in _DETAILS}
    ranking.details |= {"refusal": refusal, "remark": remark}
    return ranking


def _refusals(found: Columns, labels: NDArray[Any]) -> NDArray[np.object_]:
    """Why each query is no member of the class with its best label, where there is more to say."""
    refusals = np.full(len(labels), None)
    is_relative = (found["membership"] < EVEN_ODDS) & (found["kinship"] > _SURELY_RELATED)
    relatives = labels[is_relative].tolist()
    refusals[is_relative] = [f"a relative of {label}, and not a member" for label in relatives]
    refusals[found["not_negative"] < EVEN_ODDS] = "like the known non-members"
    return refusals


def _ranked(
    rows: NDArray[Any],
    labels: NDArray[Any],
    probability: Floats,
    count: int,
    classes: int,
    top: int,
) -> Ranking:
    """Add up each query's labels, and rank them. Places that are left over have no probability."""
    keys, places = np.unique(rows * classes + labels, return_inverse=True)
    sums = np.bincount(places, probability, len(keys)).clip(0, 1)
    order = np.lexsort((-sums, keys // classes))
    (rows, labels), sums = np.divmod(keys[order], classes), sums[order]
    ranking = rank_votes(np.searchsorted(rows, np.arange(count + 1)), labels, sums, 0, top)
    ranking.probability *= np.bincount(rows, sums, count)[:, None]
    return ranking
