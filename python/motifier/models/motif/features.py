"""The numbers that a model's weights apply to. Saved weights depend on their order and scale."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.probability import Floats
from motifier.models.motif.candidates import CHANCE_BITS, WHOLE_OVERLAP, Candidates
from motifier.models.motif.reference import UNRELATED

# Beyond this, a contrast is decided, and its size says no more.
_MAX_CONTRAST = 6.0

# The noise in a profile's score grows by this share of the score. Beyond so many times the noise,
# a class has lost.
_PROFILE_NOISE = 0.02
_MAX_PROFILE_DEFICIT = 30

# Greater values say no more of membership: the bits beyond chance, and the fit.
_MAX_SIGNIFICANCE = 200
MAX_FIT = 1.5

# A group's members are taken to have at least this much identity above unrelated sequences.
_LEAST_USUAL_MARGIN = 0.1


def choice_features(table: Candidates) -> tuple[Floats, Floats]:
    """What speaks for each candidate against the others, and for a class that is none.

    The columns: the member's bits; the contrast in shared residues, and in fixed ones; the
    members about as near; and the profile's log-odds.
    """
    rows, here = table["row"], ~table.is_elsewhere
    most = table.greatest(table.bits * here, CHANCE_BITS)
    is_negative = table.reference.members.label_counts[table["group"]] == 0
    best = table.greatest(np.where(here, table["hit_log_odds"], -np.inf), table.rest)
    # Known non-members have no profile, so the profiles speak neither for nor against them.
    log_odds = np.where(is_negative & table.is_related, best[rows], table["hit_log_odds"])
    noise = 1 + _PROFILE_NOISE * table.greatest(table["hit_bits"] * here, 0)

    def features(rows: Any, bits: Any, log_odds: Floats) -> Floats:
        behind = (bits - most[rows]) / (most[rows] + CHANCE_BITS)
        contrast = _MAX_CONTRAST * behind
        profile = np.maximum((log_odds - best[rows]) / noise[rows], -_MAX_PROFILE_DEFICIT)
        return np.stack([behind, contrast, contrast, 0 * behind, profile], axis=1)

    listed, related = features(rows, table.bits, log_odds), table.is_related
    for column, name in enumerate(("shared", "fixed"), 1):
        listed[related, column] = table[name][related].clip(-_MAX_CONTRAST, _MAX_CONTRAST)
    listed[related, 3] = np.log(table["support"][related])
    return listed, features(slice(None), CHANCE_BITS, table.rest)


def member_features(table: Candidates, chosen: NDArray[np.intp]) -> Floats:
    """What tells a member of each ``chosen`` candidate's group from a relative.

    The columns: 1; the significance; the profile's fit; the closeness; the overlap; how much
    nearer it is than the group's usual; and its lead over the nearest group of other classes.
    """
    rows, closeness = table["row"][chosen], table.closeness[chosen]
    remoteness = table.remoteness[rows]
    related = table.is_related[chosen]
    return np.stack(
        [
            np.ones(len(chosen)),
            np.log1p(table.significance[chosen].clip(0, _MAX_SIGNIFICANCE)),
            remoteness * (fit(table, chosen).clip(0, MAX_FIT) - 1),
            closeness - 1,
            np.where(related, table["overlap"][chosen], WHOLE_OVERLAP) - 1,
            -table.excess[chosen],
            lead(table, chosen) - 1,
        ],
        axis=1,
    )


def fit(table: Candidates, chosen: NDArray[np.intp]) -> Floats:
    """The score over a typical member's: the profile's bits or, without a hit, the identity."""
    typical = table["hit_typical"][chosen]
    usual = table.reference.usual[table["group"][chosen]]
    unrelated = UNRELATED[table.reference.members.alphabet]
    margin = np.maximum(1 - usual - unrelated, _LEAST_USUAL_MARGIN)
    of_member = (table.closeness[chosen] - unrelated) / margin
    of_profile = table["hit_bits"][chosen] / typical.clip(1)
    return np.asarray(np.where(typical > 0, of_profile, of_member))


def lead(table: Candidates, chosen: NDArray[np.intp]) -> Floats:
    """From 0, where a query sides as much with a group of other classes, to 1."""
    members, rows = table.reference.members, table["row"]
    owners, labels = members.labels_of(table["group"])
    keys = rows[owners] << 32 | labels
    is_chosen = np.zeros(len(rows), bool)
    is_chosen[chosen] = True
    is_rival = table.is_related & ~table.is_elsewhere & ~is_chosen
    is_rival[owners[np.isin(keys, keys[is_chosen[owners]])]] = False
    # Purity is against the leader, which is thus the only measured rival of any other.
    ahead = -table.greatest(np.where(is_rival, table["purity"], -1), -1)[rows[chosen]]
    leaders = table.leaders[chosen]
    return np.asarray(np.where(is_rival[leaders], table["purity"][chosen], ahead).clip(0))
