"""The fitted model: the one place that predicts, explains and saves.

Models import neither scikit-learn nor, until a data frame is asked for, pandas.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from motifier.base import modelfile
from motifier.base.explanation import Explanation
from motifier.base.label_lists import LIST_SEPARATOR, Several, joined
from motifier.base.registry import GROWER, Input

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, NDArray[Any]]
"""A table as equally long columns. ``None`` and NaN are empty cells."""

Threshold = float | NDArray[np.floating]
"""The confidence that a call needs: the same for all records, or one for each."""

EVEN_ODDS = 0.5
"""Above this chance, a thing is more likely than not."""


@dataclass
class Ranking:
    """Each record's most probable classes, best first.

    Attributes
    ----------
    classes : ndarray of int, shape (n, top)
        Indices into the model's classes.
    probability : ndarray, shape (n, top)
        Their probabilities, given that the record belongs to some class. They add up to more than
        1 if it has several, and are 0 for classes that only fill the places.
    membership : ndarray, shape (n,)
        The chance that it does.
    score : ndarray, shape (n,)
        The winner's score, on the model's own scale.
    note : ndarray of object, shape (n,)
        Why a record could not be scored, or ``None``. Such a record still has its classes.
    extra : dict of ndarray
        Further columns for the user, such as the strand.
    details : dict of ndarray
        Columns that the user does not see. The notes take two: a ``refusal`` says better why a
        record is no member, and a ``remark`` is for any record. A ``min_confidence`` takes the
        place of the model's own.
    """

    classes: NDArray[np.integer]
    probability: NDArray[np.floating]
    membership: NDArray[np.floating]
    score: NDArray[np.floating]
    note: NDArray[np.object_]
    extra: Columns = field(default_factory=dict)
    details: Columns = field(default_factory=dict)

    @classmethod
    def of(cls, probabilities: NDArray[np.floating], top: int) -> Ranking:
        """Rank a records-by-classes matrix. Ties go to the earlier class."""
        if top == 1:
            classes = probabilities.argmax(axis=1, keepdims=True)
        else:
            classes = np.argsort(-probabilities, axis=1, kind="stable")[:, :top]
        best = np.take_along_axis(probabilities, classes, axis=1)
        return cls(classes, best, np.ones(len(best)), best[:, 0], np.full(len(best), None))

    @classmethod
    def concatenate(cls, parts: list[Ranking]) -> Ranking:
        """The ranking of consecutive batches."""
        if len(parts) == 1:
            return parts[0]
        fields = {name: [vars(part)[name] for part in parts] for name in vars(parts[0])}
        extra, details = (concatenate(fields.pop(name)) for name in ("extra", "details"))
        arrays = {name: np.concatenate(each) for name, each in fields.items()}
        return cls(**arrays, extra=extra, details=details)

    def take(self, rows: NDArray[np.integer]) -> Ranking:
        """The ranking of some records."""

        def part(value: Any) -> Any:
            return (
                {k: v[rows] for k, v in value.items()} if isinstance(value, dict) else value[rows]
            )

        return Ranking(*map(part, vars(self).values()))

    @property
    def scored(self) -> NDArray[np.bool_]:
        """Which records have no `note`."""
        return ~self.note.astype(bool)

    @property
    def confidence(self) -> NDArray[np.floating]:
        """The chance that each record is a member of each of its `classes`; 0 if not scored."""
        return np.asarray(self.probability * (self.membership * self.scored)[:, None])

    def called(self, threshold: Threshold) -> NDArray[np.bool_]:
        """Which records are sure enough of their best class."""
        return self.scored & (self.confidence[:, 0] >= threshold)

    def notes(self, called: NDArray[np.bool_], threshold: Threshold) -> NDArray[np.object_]:
        """Why each record that is not ``called`` has no call."""
        notes, unsure = self.note.copy(), self.scored & ~called
        for least in np.unique(threshold):
            notes[unsure & (threshold == least)] = f"confidence below {least:g}"
        notes[unsure & (self.membership < EVEN_ODDS)] = "like none of the classes"
        if "refusal" in self.details:
            refused = unsure & self.details["refusal"].astype(bool)
            notes[refused] = self.details["refusal"][refused]
            for row in np.flatnonzero(self.scored & self.details["remark"].astype(bool)):
                notes[row] = "; ".join(filter(None, (notes[row], self.details["remark"][row])))
        return notes

    def further_labels(self) -> NDArray[np.bool_]:
        """Which of the `classes` a record more likely has beside its best than not."""
        return (self.probability > EVEN_ODDS) & (np.arange(self.probability.shape[1]) > 0)


@dataclass(eq=False, repr=False, kw_only=True)
class Model(modelfile.Saved, ABC):
    """A fitted classifier, as `motifier.load` returns it.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.
    class_names : dict
        A readable name for each label that has one, such as a Pfam family's ``#=GF ID``.
    training : dict
        How the model was trained, as `motifier inspect` prints it.
    min_confidence : float
        The confidence below which `classify` makes no call, unless told otherwise.
    """

    classes: NDArray[Any]
    class_names: dict[Any, str] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    min_confidence: float = 0.0

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.classes)} classes>"

    @property
    def classes_(self) -> NDArray[Any]:
        """`classes` under scikit-learn's name, so that a loaded model can replace an estimator."""
        return self.classes

    @property
    def most_labels(self) -> int:
        """The most classes that one call can name."""
        return 1

    @property
    @abstractmethod
    def takes(self) -> Input:
        """Whether the model classifies sequences or the rows of a table."""

    @abstractmethod
    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        """Each class's probability, shape (n, n_classes). Rows sum to 1."""

    @abstractmethod
    def explain(self, record: Any, top: int = 10) -> Explanation:
        """The best class for one record, with at most ``top`` pieces of evidence for it."""

    @abstractmethod
    def contents(self, top: int | None = None) -> Columns:
        """The columns of `inspect`."""

    def explanations(self, X: Any, top: int = 10) -> Iterator[Explanation]:
        """`explain` for each of many records. For sequences it is quicker than a call for each."""
        return (self.explain(record, top) for record in X)

    def pack(
        self, X: Any, *, mates: Any = None, genetic_code: int | None = None
    ) -> tuple[Any, Any]:
        """The caller's index or ids, if there are any, and the records in a form to rank."""
        if mates is not None or genetic_code is not None:
            raise ValueError("mates and a genetic code are for sequences, and not for a table")
        return X.index if hasattr(X, "iloc") else None, X

    def rank(self, X: Any, top: int = 1) -> Ranking:
        """The ``top`` most probable classes of each record, or all if there are fewer."""
        return Ranking.of(self.predict_proba(X), top)

    def rank_for_calls(self, X: Any, top: int, threshold: float) -> Ranking:
        """`rank`, except that a record that plainly cannot be called may be left unscored."""
        return self.rank(X, top)

    def predict(self, X: Any) -> NDArray[Any]:
        """The best class of each record, however unsure. `classify` can decline to call."""
        return np.take(self.classes, self.rank(X).classes[:, 0])

    def threshold(self, min_confidence: float | None) -> float:
        """The confidence that a call needs: the one asked for, or else the model's own."""
        threshold = self.min_confidence if min_confidence is None else min_confidence
        if not 0 <= threshold <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1; got {threshold}")
        return threshold

    def names_of(self, labels: NDArray[Any]) -> Columns:
        """The ``name`` column for these labels, if the classes have names."""
        if not self.class_names:
            return {}

        def name(call: Any) -> Any:
            if not isinstance(call, Several):
                return self.class_names.get(call)
            parts = sorted(call.labels, key=str)
            return LIST_SEPARATOR.join(self.class_names.get(part, str(part)) for part in parts)

        return {"name": np.array([*map(name, labels)], dtype=object)}

    def calls(self, X: Any, min_confidence: float | None = None, top: int = 1) -> Columns:
        """The columns of `classify`."""
        if top < 1:
            raise ValueError(f"top must be at least 1; got {top}")
        threshold = None if min_confidence is None else self.threshold(min_confidence)
        X, remarks = self.with_remarks(X)
        columns = self._calls(X, threshold, top)
        for row, remark in remarks:
            note = columns["note"][row]
            columns["note"][row] = f"{note}; {remark}" if note else remark
        return columns

    def with_remarks(self, X: Any) -> tuple[Any, Iterable[tuple[int, str]]]:
        """The records in a form to rank, and what the notes of some rows should say of them."""
        return X, ()

    def _calls(self, X: Any, threshold: float | None, top: int) -> Columns:
        ranking = self.rank_for_calls(X, max(top, self.most_labels), self.threshold(threshold))
        return self._ranked_calls(ranking, threshold, top)

    def outcomes(self, X: Any) -> Columns:
        """What evaluation scores, from one pass: see `motifier.evaluation.validation.Outcome`."""
        ranking = self.rank(X, self.most_labels)
        best, confidence = self.classes[ranking.classes[:, 0]].astype(object), ranking.confidence
        call = self._ranked_calls(ranking, None, 1)["label"]
        return {"predicted": best, "best": best, "confidence": confidence[:, 0], "call": call}

    def _ranked_calls(self, ranking: Ranking, asked: float | None, top: int) -> Columns:
        own = ranking.details.get("min_confidence", self.min_confidence)
        threshold = own if asked is None else asked
        scored, confidence, called = ranking.scored, ranking.confidence, ranking.called(threshold)
        labels = self.classes[ranking.classes]

        columns = {
            "label": blank_unless(called, labels[:, 0]),
            "confidence": confidence[:, 0].copy(),
            "score": np.where(scored, ranking.score, np.nan),
        }
        is_sure = confidence >= np.reshape(threshold, (-1, 1))
        further = (ranking.further_labels() & is_sure)[:, : self.most_labels]
        for row in np.flatnonzero(called & further.any(axis=1)):
            count = 1 + further[row].sum()
            columns["label"][row] = joined(labels[row, :count].tolist())
            columns["confidence"][row] = confidence[row, count - 1]
        columns |= self.names_of(columns["label"]) | ranking.extra
        for place in range(1, min(top, labels.shape[1])):
            possible = scored & (ranking.probability[:, place] > 0)
            columns[f"label_{place + 1}"] = blank_unless(possible, labels[:, place])
            columns[f"confidence_{place + 1}"] = np.where(possible, confidence[:, place], np.nan)
        return columns | {"note": ranking.notes(called, threshold)}

    def classify(
        self, X: Any, min_confidence: float | None = None, top: int = 1, **reading: Any
    ) -> pd.DataFrame:
        """Call each record, or say why not.

        Parameters
        ----------
        X : sequences in any container or file, or a table
        min_confidence : float, optional
            No call is made below this. The default is the model's own, or 0.5 for a short read
            that is translated; 0 names the best class of every record that can be scored.
        top : int, default 1
            Also give the runners-up to this place, as ``label_2``, ``confidence_2`` and so on.
        mates : sequences in any container or file, optional
            The second read of each pair in ``X``. A pair gets one call, from both reads.
        genetic_code : int, default 11
            NCBI's table, by which a motif model of proteins translates nucleotides.

        Returns
        -------
        DataFrame
            One row per record: ``label`` (missing where there is no call), ``confidence``,
            ``score`` and ``note`` (why there is no call). The index is that of ``X``, or its ids.
        """
        ids, X = self.pack(X, **reading)
        return as_frame(self.calls(X, min_confidence, top), ids)

    def domains(self, X: Any, min_confidence: float | None = None, **options: Any) -> Columns:
        """The columns of `scan`."""
        raise ValueError("this model cannot scan: train one with --model motif (MotifClassifier)")

    def scan(self, X: Any, min_confidence: float | None = None, **options: Any) -> pd.DataFrame:
        """Find the domains in sequences of any length, on both strands of nucleotides.

        Parameters
        ----------
        X : one sequence, or sequences in any container or file
        min_confidence : float, optional
            Leave out domains below this. The default is 0.5 for a trained model, unless ``evalue``
            or ``keep_overlaps`` is given.
        cutoff : {"ga", "tc", "nc"}, optional
            A hit reaches this cut-off of its profile. A library's default is GA where a profile
            has one, and else an E-value of 0.001.
        evalue : float, optional
            A hit has at most this E-value.
        keep_overlaps : bool, default False
            List every hit, and not only the better of two rivals.
        exhaustive : bool, default False
            Use no index: try every diagonal of every profile.
        genetic_code : int, default 11
            NCBI's table, by which a model of proteins translates nucleotides. Rows then have a
            ``strand`` and a ``frame``, and positions count bases.

        Returns
        -------
        DataFrame
            One row per domain, in order: ``sequence`` (its index or id in ``X``), ``label``,
            ``start`` and ``end`` (1-based, inclusive), ``confidence``, ``score``, ``evalue``, and
            the part of the profile that matched.
        """
        genetic_code = options.pop("genetic_code", None)
        ids, X = self.pack([X] if isinstance(X, str) else X, genetic_code=genetic_code)
        columns = self.domains(X, min_confidence, **options)
        return as_frame(columns | {"sequence": ids_at(ids, columns["sequence"])})

    def inspect(self, top: int | None = None) -> pd.DataFrame:
        """What the model has learned: its rules, patterns or features, ``top`` per class."""
        return as_frame(self.contents(top))

    def partial_fit(self, X: Any, y: Any, *, negatives: Any = None, hierarchy: Any = None) -> Self:
        """Add sequences and classes to a motif model or a library. No file changes until `save`.

        Only the classes that change are aligned again. A library, and a model that began in format
        1, hold no sequences, and so take only new classes. After an error the model is as it was.

        Parameters
        ----------
        X, y : sequences and their labels, as for ``fit``
        negatives : sequences in any container or file, optional
            Those that belong to no class. ``X`` and ``y`` may then be empty.
        hierarchy : mapping, optional
            The parents of new classes, for a tree that was given by such a mapping.
        """
        # What was derived from the old fields goes with them.
        self.__dict__ = resolve_name(GROWER)(self, X, y, negatives, hierarchy).__getstate__()
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. `motifier.load` opens it."""
        modelfile.write(self, path)


def concatenate(parts: list[Columns]) -> Columns:
    """One table from consecutive parts."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def blank_unless(shown: NDArray[np.bool_], column: NDArray[Any]) -> NDArray[np.object_]:
    """A column with ``None`` in the cells that are not to be shown."""
    cells = column.astype(object)
    cells[~shown] = None
    return cells


def ids_at(ids: Any, places: NDArray[np.integer]) -> NDArray[Any]:
    """The ids of the records in some places or, if they have none, those places."""
    return places if ids is None else np.asarray(_as_index(ids)[places])


def as_frame(columns: Columns, ids: Any = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns, None if ids is None else _as_index(ids))


def _as_index(ids: Any) -> pd.Index[Any]:
    import pandas as pd

    if isinstance(ids, pd.Index):
        return ids
    # As objects, since an id may hold bytes that are not UTF-8.
    return pd.Index(ids, dtype=object, name="id", tupleize_cols=False)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model, or a library of HMMER3 text profiles.

    A model's arrays are memory-mapped, and nothing in the file is run.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or comes from a newer release.
    """
    model = modelfile.read(path)
    if not isinstance(model, Model):
        raise ValueError(f"{path} is not a motifier model file")
    return model
