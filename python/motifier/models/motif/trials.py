"""Queries whose answers a motif model has not seen, made from its own training sequences.

A held-out member is compared with all the members but its own near copies. Its own class's
profile comes from a pilot model that lacks it, and those of the other classes from the model
itself. With its whole class hidden, a member stands for a relative.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences, letters
from motifier.base.model import EVEN_ODDS, Ranking, concatenate
from motifier.base.probability import Floats
from motifier.base.voting import places
from motifier.data.batch import pack
from motifier.models.density.model import DensityModel
from motifier.models.draws import Draws
from motifier.models.holdout import Holdout
from motifier.models.members import Numbers, Queries
from motifier.models.motif.candidates import Candidates, Hidden, Rows
from motifier.models.motif.decision import Weights, decide
from motifier.models.motif.hits import Hits
from motifier.models.motif.model import MotifModel
from motifier.models.motif.stems import Stems
from motifier.models.motif.training_set import TrainingSet

# The most queries of each kind. More fit the weights better, and cost time.
_MEMBERS = 2_000
_RELATIVES = 1_000
_KNOWN = 600
_SHUFFLED = 400

# For each member, the most queries that are taken to be an unknown allele of a known class.
_UNKNOWN_ALLELES = 0.1

# A query is cut to this length, which bounds the time that genomes take.
_LONGEST = 3_000
_LONGEST_SHUFFLED = 300

# Queries take these forms in turn: whole, half or read. One in so many gets errors, if it is of
# nucleotides, and one in so many gets flanks, as from adapters or a neighbouring domain.
_FORMS = {"protein": "wwwhwwwr", "dna": "whhrwrwr"}
_READ_LENGTHS = {"protein": (40, 100), "dna": (100, 450)}
_WITH_ERRORS, _MAX_ERRORS = 3, 0.025
_WITH_FLANKS, _MAX_FLANK = 5, 40

# The identity of a shorter query says little of its class's.
_SHORT = 40


@dataclass(frozen=True)
class Pilot:
    """A held-out split of the examples, and the profiles of the part that is not held out.

    ``effort`` is the share of the usual number of queries that the trials are to have.
    """

    training: TrainingSet
    holdout: Holdout
    model: MotifModel
    effort: float = 1.0

    def search(self, batch: Sequences) -> Hits:
        """Its hits, in the classes of the whole training set."""
        hits = self.model.search(batch, top=0)
        classes = self.holdout.original_classes[hits.columns["classes"]]
        return Hits(hits.columns | {"classes": classes}, len(self.training.classes))

    @cached_property
    def candidates(self) -> Candidates:
        """Those of the held-out sequences, from the pilot's profiles alone."""
        training, batch = self.training, self.holdout.queries
        own = training.clusters[training.rows[self.holdout.held_out]]
        hidden = Hidden(training.clusters, own, [np.empty(0, np.uint32)] * len(own))

        def search(rows: Rows) -> Hits:
            return self.search(batch.take(rows.astype(np.uint32)))

        both_strands = self.model.both_strands
        return Candidates.find(training.reference, Queries.of(batch), search, both_strands, hidden)

    @property
    def correct(self) -> NDArray[np.bool_]:
        """Which held-out sequences get their class, under the default weights."""
        most = int(self.training.reference.members.label_counts.max())
        ranking = decide(self.candidates, Weights(), self.training.classes, most)
        is_named = ranking.further_labels() | (np.arange(most) == 0)
        answers = self.holdout.original_classes[self.holdout.answers]
        return np.asarray((is_named & (ranking.classes == answers[:, None])).any(axis=1))


@dataclass(frozen=True)
class Trial:
    """Queries that are made from some members, the ``sources``, and their candidates."""

    sources: Numbers
    candidates: Candidates
    composition: Floats | None = None
    are_relatives: bool = False

    def __len__(self) -> int:
        return len(self.sources)

    def blended(self, weights: list[float]) -> Floats | None:
        """The log-odds that the parts of `composition` give together."""
        if self.composition is None:
            return None
        return np.asarray((self.composition * weights[: self.composition.shape[2]]).sum(axis=2))

    def weights(self, share: float, members: int, least: float = 0.0) -> Floats:
        """What each query counts for, if together they are a ``share`` of so many ``members``.

        A close query within the spread of another class is an allele of it. Nothing could have
        told it from a member, and few such are expected, however many the relatives. Each counts
        for the share ``least`` all the same.
        """
        shares, table = np.full(len(self), share), self.candidates
        if self.are_relatives:
            distance = 1 - table.closeness
            noise = np.sqrt(distance / table["matches"].clip(1))
            is_within = distance <= table.reference.radius[table["group"]] + 2 * noise
            is_allele = table.greatest(1.0 * is_within[table.leaders], 0)
            shares -= is_allele * (1 - table.remoteness) * max(share - _UNKNOWN_ALLELES, 0)
        return np.asarray(shares.clip(least) * members / max(len(self), 1))


@dataclass(frozen=True)
class Trials:
    """Makes the trials of a ``model``, which was trained on all of its pilot's training set.

    The ``composition`` models, if any, are trained on the pilot's part.
    """

    model: MotifModel
    pilot: Pilot
    composition: list[DensityModel | Stems]

    @cached_property
    def _draws(self) -> Draws:
        return Draws(self.pilot.training.batch, self.pilot.holdout.seed)

    def _first(self, count: int, rows: NDArray[Any]) -> NDArray[Any]:
        """The first ``count`` of some rows, or fewer for a pilot of less effort."""
        return rows[: round(count * self.pilot.effort)]

    @cached_property
    def members(self) -> Trial:
        """Held-out members of classes that the model knows."""
        training = self.pilot.training
        sources = np.unique(training.rows[self.pilot.holdout.held_out])
        sources = self._first(_MEMBERS, self._draws.shuffled(sources, "members"))
        batch, own = self._varied(sources), self._own_classes(sources)

        def search(rows: Rows) -> Hits:
            some = batch.take(rows.astype(np.uint32))
            others = self._search_without(some, own, rows)
            piloted = self.pilot.search(some)
            is_own = own(rows[piloted.rows], piloted.columns["classes"])
            columns = concatenate([others.select(np.s_[:]), piloted.select(is_own)])
            found = np.r_[others.rows, piloted.rows[is_own]]
            hits = Hits.of(found, columns, len(rows), others.class_count)
            return hits.completed() if self.composition else hits

        trial = self._trial(sources, batch, search, [np.empty(0, np.uint32)] * len(sources))
        bits = [part.bits(batch) for part in self.composition]
        return replace(trial, composition=np.stack(bits, axis=2) if bits else None)

    @cached_property
    def other_classes(self) -> Trial:
        """Members from whose view their own classes are hidden."""
        return self.relatives(np.arange(len(self.model.classes)))

    def relatives(self, kinds: NDArray[np.integer], count: int = _RELATIVES) -> Trial:
        """Members from whose view all classes of their own kind are hidden.

        Every kind is drawn alike, since an unknown one is seldom as common as the commonest known.
        """
        training = self.pilot.training
        members = self.pilot.training.reference.members
        order = np.flatnonzero(training.examples.lengths)
        order = order[self._draws.order(training.rows[order], "relatives")]
        clusters = training.clusters[training.rows[order]].astype(np.int64)
        order = order[places(clusters << 32 | training.codes[order]) == 0]
        order = order[np.argsort(places(kinds[training.codes[order]]), kind="stable")]
        sources = self._first(count, training.rows[order])
        batch, own = self._varied(sources), self._own_classes(sources, kinds)
        groups, labels = members.labels_of(np.arange(len(members.label_counts)))
        hidden = [
            np.unique(groups[np.isin(kinds[labels], kinds[labels[groups == group]])])
            for group in members.groups[sources]
        ]

        def search(rows: Rows) -> Hits:
            return self._search_without(batch.take(rows.astype(np.uint32)), own, rows)

        trial = self._trial(sources, batch, search, [groups.astype(np.uint32) for groups in hidden])
        return replace(trial, are_relatives=True)

    def known(self) -> Trial:
        """Members that the model sees: reads of organisms that are in the reference."""
        training = self.pilot.training
        sources = self._draws.shuffled(np.unique(training.rows), "known")
        sources = self._first(_KNOWN, sources[places(training.clusters[sources]) == 0])
        batch = self._varied(sources)
        search = partial(self.model.search_rows, batch)
        both_strands = self.model.both_strands
        return Trial(
            sources, Candidates.find(training.reference, Queries.of(batch), search, both_strands)
        )

    def non_members(self) -> list[Trial]:
        """Shuffled members, and the known non-members if there are any."""
        training = self.pilot.training
        members = self.pilot.training.reference.members
        sources = self._draws.shuffled(np.arange(len(members), dtype=np.uint32), "non-members")
        is_negative = members.label_counts[members.groups[sources]] == 0
        some = self._first(_SHUFFLED, sources)
        negatives = self._first(_RELATIVES, sources[is_negative])
        random = np.random.default_rng(self.pilot.holdout.seed)
        texts = (
            bytearray(text[:_LONGEST_SHUFFLED], "ascii") for text in self._varied(some).texts()
        )
        shuffled = [
            random.permutation(np.frombuffer(t, np.uint8)).tobytes().decode() for t in texts
        ]

        def trial(sources: Numbers, batch: Sequences) -> Trial:
            search = partial(self.model.search_rows, batch)
            return self._trial(sources, batch, search, [np.empty(0, np.uint32)] * len(sources))

        batches = pack(shuffled, training.batch.alphabet), self._varied(negatives)
        return [*map(trial, (some, negatives), batches)]

    @property
    def remote_share(self) -> float:
        """The share of the held-out members that the profiles alone get called."""
        ranking = self.rank(self.members, 1)
        is_remote = ranking.called(self.model.min_confidence) & (ranking.details["matches"] == 0)
        return float(is_remote.mean()) if len(is_remote) else 1.0

    @property
    def has_distant_classes(self) -> bool:
        """Whether each class was tried as a relative, and none lies close to another."""
        trial = self.other_classes
        members = self.pilot.training.reference.members
        remoteness = trial.candidates.remoteness[trial.candidates.queries.lengths > _SHORT]
        return bool(
            members.alphabet == "protein"
            and (members.label_counts == 1).all()
            and len(np.unique(members.groups[trial.sources])) == len(self.model.classes)
            and len(remoteness) > 0
            and remoteness.min() > EVEN_ODDS
        )

    def rank(self, trial: Trial, top: int) -> Ranking:
        model = self.model
        bits = trial.blended([model.composition_weight, model.stems_weight])
        return decide(trial.candidates, model.weights, model.classes, top, bits)

    def _trial(
        self,
        sources: Numbers,
        batch: Sequences,
        search: Callable[[Rows], Hits],
        groups: list[Numbers],
    ) -> Trial:
        training, queries = self.pilot.training, Queries.of(batch)
        # A relative's near copies in other classes are what it would be taken for, so they stay.
        own = np.where([*map(len, groups)], len(training.clusters), training.clusters[sources])
        hidden = Hidden(training.clusters, own.astype(np.uint32), groups)
        both_strands = self.model.both_strands
        return Trial(
            sources, Candidates.find(training.reference, queries, search, both_strands, hidden)
        )

    def _own_classes(self, sources: Numbers, kinds: NDArray[np.integer] | None = None) -> _Own:
        members = self.pilot.training.reference.members
        kinds = np.arange(len(self.model.classes)) if kinds is None else kinds
        return _Own(*members.labels_of(members.groups[sources]), kinds)

    def _search_without(self, batch: Sequences, own: _Own, rows: Rows) -> Hits:
        """The model's hits, but for those to each query's own classes."""
        hits = self.model.search(batch, 0, own.labels[np.searchsorted(own.rows, rows)].tolist())
        kept = ~own(rows[hits.rows], hits.columns["classes"])
        return Hits.of(hits.rows[kept], hits.select(kept), len(rows), hits.class_count)

    def _varied(self, sources: Numbers) -> Sequences:
        """Members as queries come: whole, in halves or as reads, some with errors or flanks."""
        batch = self.pilot.training.batch
        alphabet = np.frombuffer(letters(batch.alphabet), np.uint8)
        is_dna = batch.alphabet == "dna"
        forms = _FORMS[batch.alphabet]
        varied = []
        for key, text in zip(
            self._draws.keys[sources].tolist(), batch.take(sources).texts(), strict=True
        ):
            random = np.random.default_rng(key)
            read = int(random.integers(*_READ_LENGTHS[batch.alphabet]))
            length = {"w": _LONGEST, "h": (len(text) + 1) // 2, "r": read}[forms[key % len(forms)]]
            length = min(length, len(text), _LONGEST)
            start = random.integers(len(text) - length + 1)
            residues = np.frombuffer(text[start : start + length].encode(), np.uint8)
            if is_dna and key % _WITH_ERRORS == 0:
                is_error = random.random(length) < random.uniform(0, _MAX_ERRORS) * 4 / 3
                residues = np.where(is_error, random.choice(alphabet, length), residues)
            if key % _WITH_FLANKS == 0:
                flanks = random.choice(alphabet, (2, random.integers(_MAX_FLANK)))
                residues = np.concatenate([flanks[0], residues, flanks[1]])
            varied.append(residues.tobytes().decode())
        return pack(varied, batch.alphabet)


@dataclass(frozen=True)
class _Own:
    """Each label of each query, and the kind of every class."""

    rows: Rows
    labels: NDArray[np.int64]
    kinds: NDArray[np.integer]

    def __call__(self, rows: Rows, classes: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each class is of a kind with a label of its query."""
        return np.isin(rows << 32 | self.kinds[classes], self.rows << 32 | self.kinds[self.labels])
