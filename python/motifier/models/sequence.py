"""What the models of sequences share, and what their trainers do."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences, clean
from motifier._core.reads import checked_code, join_mates
from motifier.base.cluster import spread
from motifier.base.explanation import Evidence, Explanation, identified
from motifier.base.labels import Codes, Targets
from motifier.base.memory import free_bytes
from motifier.base.model import Model, Ranking
from motifier.base.registry import Input
from motifier.base.runtime import parse_size, threads
from motifier.base.trainer import Trainer
from motifier.data.batch import OTHER_ALPHABET, Alphabet, Texts, check_alphabet, pack
from motifier.data.records import Labels
from motifier.data.shards import in_order
from motifier.io.sequences.containers import as_texts, one_text, training_texts
from motifier.io.sequences.mates import pair_ids
from motifier.mining.results import labelled
from motifier.models.members import Queries

DEFAULT_MIN_CONFIDENCE = 0.8
"""For models with a calibrated confidence. Higher gives fewer wrong calls, and fewer calls."""

# Nucleotides get no call if more than this share of them is repeats such as (CAG)n.
_MOSTLY_REPEATS = 0.7

Reason = tuple[list[Evidence], str]
"""The evidence for a call, and a note on how to read it."""


@dataclass(eq=False, repr=False, kw_only=True)
class SequenceModel(Model):
    """A classifier of sequences in one alphabet. Subclasses see only packed batches."""

    alphabet: Alphabet

    @property
    def takes(self) -> Input:
        return "sequences"

    @abstractmethod
    def _rank(self, batch: Sequences, top: int) -> Ranking:
        """`rank`, for a ``top`` of at most the number of classes."""

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        """The reason for the ranking of a batch of one."""
        raise NotImplementedError

    def _reasons(
        self, batch: Sequences, ranking: Ranking, rows: list[int], top: int
    ) -> Iterator[Reason]:
        """The reason for each of some rows. A model overrides either this or `_evidence`."""
        for row in rows:
            chosen = np.array([row], np.uint32)
            yield self._evidence(batch.take(chosen), ranking.take(chosen), top)

    def _explained(self, batch: Sequences, top: int) -> tuple[Ranking, Iterator[Reason]]:
        """A batch's ranking, and the reason for each row that it scores."""
        ranking = self.rank(batch)
        return ranking, self._reasons(batch, ranking, np.flatnonzero(ranking.scored).tolist(), top)

    @property
    def translates(self) -> bool:
        """Whether the model is of proteins, and its subclass takes batches of nucleotides too."""
        return False

    def query_alphabet(self, found: str | None) -> str:
        """The alphabet to read an input in, given the one that it is clearly in, if any."""
        if found == "dna" and self.translates:
            return found
        check_alphabet(found, self.alphabet)
        return self.alphabet

    def pack(
        self, X: Any, *, mates: Any = None, genetic_code: int | None = None
    ) -> tuple[Any, Sequences]:
        """The ids and the batch of any container or file, whose alphabet must suit the model."""
        if mates is not None:
            ids, batch = self._pack_pairs(as_texts(X), as_texts(mates))
        elif isinstance(X, Sequences):
            ids, batch = None, X
        else:
            texts = as_texts(X)
            ids, batch = texts.ids, pack(texts, self.query_alphabet(texts.alphabet))
        if genetic_code is None:
            return ids, batch
        if not self.translates:
            raise ValueError("a genetic code is for a motif model of proteins, which translates")
        return ids, batch.with_genetic_code(checked_code(genetic_code))

    def _pack_pairs(self, firsts: Texts, seconds: Texts) -> tuple[Any, Sequences]:
        if "protein" in (firsts.alphabet, seconds.alphabet):
            raise ValueError("these look like protein sequences, but mates are nucleotides")
        alphabet, ids = self.query_alphabet("dna"), firsts.ids
        if ids is not None and seconds.ids is not None:
            paired = pair_ids(ids, seconds.ids)
            ids = ids if paired == list(ids) else paired  # A caller's index stays as it is.
        return ids, join_mates(pack(firsts, alphabet), pack(seconds, alphabet))

    def predict(self, X: Any, **reading: Any) -> NDArray[Any]:
        return super().predict(self.pack(X, **reading)[1])

    def rank(self, X: Any, top: int = 1) -> Ranking:
        return self._rank_in_parts(type(self)._rank, self.pack(X)[1], top)

    def _rank_in_parts(self, method: Callable[..., Ranking], batch: Sequences, top: int) -> Ranking:
        rank = partial(method, top=min(top, len(self.classes)))
        return self._noted(Ranking.concatenate(list(spread(rank, self, in_order(batch)))), batch)

    def _noted(self, ranking: Ranking, batch: Sequences) -> Ranking:
        """With the notes that any model gives to a sequence that it cannot score."""
        ranking.note[Queries.of(batch).repeat_shares() > _MOSTLY_REPEATS] = "a simple repeat"
        ranking.note[batch.foreign] = f"looks like a {OTHER_ALPHABET[batch.alphabet]} sequence"
        ranking.note[batch.lengths == 0] = "empty sequence"
        return ranking

    def predict_proba(self, X: Any, **reading: Any) -> NDArray[np.floating]:
        ranking = self.rank(self.pack(X, **reading)[1], len(self.classes))
        probabilities = np.empty(ranking.probability.shape)
        np.put_along_axis(probabilities, ranking.classes, ranking.probability, axis=1)
        # What the listed classes leave is shared by the others.
        unlisted = probabilities == 0
        left = (1 - probabilities.sum(axis=1, keepdims=True)).clip(0)
        probabilities += unlisted * left / unlisted.sum(axis=1, keepdims=True).clip(1)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def explain(self, record: Any, top: int = 10, genetic_code: int | None = None) -> Explanation:
        return next(self.explanations(one_text(record), top, genetic_code))

    def explanations(
        self, X: Any, top: int = 10, genetic_code: int | None = None
    ) -> Iterator[Explanation]:
        texts = as_texts(X)
        ids, batch = self.pack(texts, genetic_code=genetic_code)
        ranking, reasons = self._explained(batch, top)

        def explain(sequence: str, label: Any, confidence: float, note: str | None) -> Explanation:
            if note:
                return Explanation(None, 0.0, [], sequence, note)
            evidence, note = next(reasons)
            return Explanation(label, confidence, evidence, sequence, note)

        labels = self.classes[ranking.classes[:, 0]].tolist()
        confidence = ranking.confidence[:, 0].tolist()
        sequences = clean([text.encode() for text in texts])
        return identified(map(explain, sequences, labels, confidence, ranking.note), ids)


@dataclass(frozen=True)
class Examples:
    """What a user gave to train on.

    Attributes
    ----------
    texts : Texts
        Every record, with a label or without.
    batch : Sequences
        The sequence of each of the ``targets``.
    negatives : Texts
        Sequences that belong to no class.
    names : dict
        A readable name for each label that has one.
    """

    texts: Texts
    targets: Targets
    batch: Sequences
    negatives: Texts
    names: dict[str, str]

    @classmethod
    def of(cls, X: Any, y: Any, alphabet: Alphabet | None, negatives: Any = None) -> Examples:
        texts, y = training_texts(X, y)
        batch, targets = labelled(pack(texts, alphabet), y)
        if not batch.lengths.any():
            raise ValueError("every training sequence is empty")
        negatives = Texts() if negatives is None else as_texts(negatives)
        if negatives.alphabet not in (None, batch.alphabet):
            other = OTHER_ALPHABET[batch.alphabet]
            raise ValueError(f"the negatives look like {other} sequences, and the others do not")
        return cls(texts, targets, batch, negatives, y.names if isinstance(y, Labels) else {})


M = TypeVar("M", bound=SequenceModel)


class SequenceTrainer(Trainer[M]):
    """Subclasses train on a packed batch and class numbers."""

    alphabet: Alphabet | None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> M:
        raise NotImplementedError

    def train(self, X: Any, y: Any) -> M:
        with threads(self.n_jobs):
            examples = Examples.of(X, y, self.alphabet)
            model = self._train(examples.batch, examples.targets.codes, examples.targets.classes)
        return self._described(model, examples)

    def _described(self, model: M, examples: Examples) -> M:
        names = examples.names
        model.class_names = {label: names[label] for label in model.classes if label in names}
        model.training["alphabet"] = examples.batch.alphabet
        return self._signed(model, len(np.unique(examples.targets.rows)))


def spare_bytes(memory: str | None, batch: Sequences, kept: float = 0.0) -> float:
    """What a limit leaves for the model. It is reckoned, not measured, so that training repeats.

    ``kept`` is the further bytes for each residue of a model that keeps its training sequences.
    """
    if memory is None:
        return free_bytes()
    # The libraries; then each record's strings and each residue, in the reader and the core.
    used = 300e6 + 250 * len(batch) + (3.5 + kept) * float(batch.lengths.sum())
    if (spare := parse_size(memory) - used) <= 0:
        raise ValueError(
            f"memory must be more than the {used / 2**30:.2f}G that Python and the input take"
        )
    return spare
