"""A flat model whose classes are arranged in a tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from motifier.base.explanation import Explanation
from motifier.base.label_lists import joined
from motifier.base.model import EVEN_ODDS, Columns, Model, Ranking, blank_unless, concatenate
from motifier.base.probability import Floats
from motifier.base.registry import Input
from motifier.data.hierarchy import Hierarchy
from motifier.data.table import row_count, take_rows
from motifier.io.sequences.containers import as_texts, one_text
from motifier.models.hierarchy import calibration
from motifier.models.sequence import SequenceModel
from motifier.models.table import TableModel

# A sequence model ranks this many classes. The rest hold next to nothing, and would cost time.
RANKED = 32
# Other models give all their probabilities, for as many records at a time as make this many.
_BATCH_CELLS = 1 << 22


@dataclass(eq=False, repr=False, kw_only=True)
class HierarchicalModel(Model):
    """Chooses nodes of a tree from the probabilities of a flat model.

    `predict` takes the node with the highest expected hierarchical F-measure, and `classify` the
    deepest node that is confident enough. ``classes`` and `predict_proba` are the flat model's.

    Attributes
    ----------
    flat : Model
    hierarchy : Hierarchy
    calibration : ndarray or None
        Weights that correct the confidence at each level; see the `calibration` module.
    least_fit : float
        Calibration saw few right calls below this fit, so there the flat model's membership counts.
    """

    flat: Model
    hierarchy: Hierarchy
    calibration: NDArray[np.float64] | None = None
    least_fit: float = 0.0

    def __post_init__(self) -> None:
        if not len(self.classes) or self.classes.shape != self.flat.classes.shape:
            raise ValueError("the classes must be those of the flat model")
        self.flat.class_names = self.class_names  # For what it answers itself, such as a scan.

    @property
    def takes(self) -> Input:
        return self.flat.takes

    @property
    def most_labels(self) -> int:
        return self.flat.most_labels

    @cached_property
    def _nodes(self) -> NDArray[np.uint32]:
        return self.hierarchy.nodes(self.flat.classes).astype(np.uint32)

    def pack(self, X: Any, **reading: Any) -> tuple[Any, Any]:
        return self.flat.pack(X, **reading)

    def with_remarks(self, X: Any) -> tuple[Any, Iterable[tuple[int, str]]]:
        return (X, ()) if isinstance(X, Ranking) else self.flat.with_remarks(X)

    def predict_proba(self, X: Any, **reading: Any) -> NDArray[np.floating]:
        return self.flat.predict_proba(self.pack(X, **reading)[1])

    def rank(self, X: Any, top: int = 1) -> Ranking:
        """The flat model's ranking. One that is already made passes through."""
        return X if isinstance(X, Ranking) else self.flat.rank(X, top)

    def domains(self, X: Any, min_confidence: float | None = None, **options: Any) -> Columns:
        return self.flat.domains(X, min_confidence, **options)

    def contents(self, top: int | None = None) -> Columns:
        return self.flat.contents(top)

    def predict(self, X: Any, **reading: Any) -> NDArray[Any]:
        """The node of each record with the highest expected hierarchical F-measure."""
        X = self.pack(X, **reading)[1] if reading else X
        nodes = [self._best_expected_f(*self._beliefs(batch, top=1)) for batch in self._batches(X)]
        return np.asarray(self.hierarchy.labels[np.concatenate(nodes)])

    def _best_expected_f(self, ranking: Ranking, *beliefs: Any) -> NDArray[np.integer]:
        if self.calibration is None:
            return self.hierarchy.core.best_expected_f(*beliefs)
        # The true class may be unknown to the tree. It is taken to lie as deep as the best one.
        path, confidence = self._lineages(ranking, *beliefs, threshold=EVEN_ODDS)
        depths = np.arange(1, path.shape[1] + 1) + (path >= 0).sum(axis=1, keepdims=True)
        return np.asarray(
            path[np.arange(len(path)), (confidence.cumsum(axis=1) / depths).argmax(axis=1)]
        )

    def uncalibrated(self, ranking: Ranking) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """What calibration learns from: each record's path, and its probabilities."""
        path, mass = self.hierarchy.core.lineages(*self._beliefs(ranking, 1)[1:], EVEN_ODDS)
        return path, mass * ranking.scored[:, None]

    def explain(self, record: Any, top: int = 10, **reading: Any) -> Explanation:
        """The flat model's explanation, and the confidence at each level above its class."""
        if self.takes == "sequences":
            return next(self.explanations(one_text(record), top, **reading))
        records = record if getattr(record, "ndim", 1) == 2 else [record]
        if isinstance(self.flat, TableModel) and records is not record:
            records = self.flat.schema.encode_record(record)
        return next(self._with_levels(iter([self.flat.explain(record, top)]), records))

    def explanations(self, X: Any, top: int = 10, **reading: Any) -> Iterator[Explanation]:
        if self.takes == "sequences":
            texts = as_texts(X)
            _, batch = self.pack(texts, **reading)
            return self._with_levels(self.flat.explanations(texts, top, **reading), batch)
        batches = self._batches(X)
        return chain(*(self._with_levels(self.flat.explanations(b, top), b) for b in batches))

    def _with_levels(self, explanations: Iterator[Explanation], X: Any) -> Iterator[Explanation]:
        def noted(explanation: Explanation, path: Any, confidence: Any, why: Any) -> Explanation:
            labels = self.hierarchy.labels[path[path >= 0]]
            confidence = confidence[path >= 0]
            levels = dict(zip(labels.tolist(), confidence.tolist(), strict=True))
            lineage = ", ".join(f"{label} {sure:.4f}" for label, sure in levels.items())
            parts = explanation.note.rstrip("."), f"Confidence by level: {lineage}"
            note = ". ".join(filter(None, parts))
            sure = levels.get(explanation.label, explanation.confidence)
            return explanation if why else replace(explanation, confidence=sure, note=note)

        ranking, *beliefs = self._beliefs(X, top=1)
        paths, confidences = self._lineages(ranking, *beliefs, threshold=0)
        return map(noted, explanations, paths, confidences, ranking.note)

    def _calls(self, X: Any, threshold: float | None, top: int) -> Columns:
        threshold = self.threshold(threshold)
        if self.takes == "sequences" and not isinstance(X, Ranking):
            X = self.flat.rank_for_calls(X, max(top, RANKED), threshold)
        batches = (self._beliefs(batch, top) for batch in self._batches(X))
        return concatenate([self._batch_calls(*b, threshold=threshold, top=top) for b in batches])

    def outcomes(self, X: Any) -> Columns:
        def of_batch(beliefs: tuple[Any, ...]) -> Columns:
            forced = self._batch_calls(*beliefs, threshold=0, top=1)
            return {
                "predicted": self.hierarchy.labels[self._best_expected_f(*beliefs)].astype(object),
                "best": forced["label"],
                "confidence": forced["confidence"],
                "call": self._batch_calls(*beliefs, threshold=self.min_confidence, top=1)["label"],
            }

        return concatenate([of_batch(self._beliefs(batch, top=1)) for batch in self._batches(X)])

    def _batch_calls(self, ranking: Ranking, *beliefs: Any, threshold: float, top: int) -> Columns:
        path, confidence = self._lineages(ranking, *beliefs, threshold=threshold)
        scored, labels = ranking.scored, self.hierarchy.labels
        reached = (path >= 0) & scored[:, None]
        records = np.arange(len(path))
        nodes, sure = _deepest(path, confidence, threshold)
        called = scored & (nodes >= 0)

        columns = self._ranked_calls(ranking, threshold, top)
        del columns["note"]
        columns["label"] = blank_unless(called, labels[nodes])
        columns["confidence"] = sure * scored
        for row, further in self._further_nodes(ranking, called, threshold).items():
            kept = self._without_ancestors({nodes[row]: sure[row]} | further)
            columns["label"][row] = joined(labels[[*kept]].tolist())
            columns["confidence"][row] = min(kept.values())
        columns |= self.names_of(columns["label"])
        columns["best_class"] = blank_unless(scored, labels[path[records, reached.sum(axis=1) - 1]])
        for index, column in enumerate(np.where(reached, confidence, np.nan).T):
            columns[f"confidence_level_{index + 1}"] = column
        return columns | {"note": ranking.notes(called, threshold)}

    def _further_nodes(
        self, ranking: Ranking, called: NDArray[np.bool_], threshold: float
    ) -> dict[int, dict[int, float]]:
        """For each called record that has several labels, the nodes of all but the first."""
        further = (ranking.further_labels() & called[:, None])[:, : self.most_labels]
        rows, places = np.nonzero(further)
        found: dict[int, dict[int, float]] = {}
        if len(rows):
            each = ranking.take(rows)
            beliefs = self._nodes[each.classes], _for_label(each, places)
            nodes, sure = _deepest(*self._lineages(each, *beliefs, threshold=threshold), threshold)
            for row, node, confidence in zip(rows.tolist(), nodes, sure, strict=True):
                found.setdefault(row, {}).update({node: confidence} if node >= 0 else {})
        return found

    def _without_ancestors(self, nodes: dict[int, float]) -> dict[int, float]:
        above = {a for node in nodes for a in self.hierarchy.lineages[node] if a != node}
        return {node: confidence for node, confidence in nodes.items() if node not in above}

    def _batches(self, X: Any) -> list[Any]:
        size = max(1, _BATCH_CELLS // len(self.classes))
        if self.takes == "sequences":
            return [X]
        if (rows := row_count(X)) <= size:
            return [X]
        return [take_rows(X, slice(first, first + size)) for first in range(0, rows, size)]

    def _beliefs(self, X: Any, top: int) -> tuple[Ranking, NDArray[np.uint32], NDArray[np.float64]]:
        """The flat model's ranking, and the nodes and probabilities to decode."""
        if self.takes == "sequences":
            ranking = self.rank(X, max(top, RANKED))
            nodes = self._nodes[ranking.classes]
            probabilities = _for_label(ranking, 0)
        else:
            nodes = self._nodes
            probabilities = np.asarray(self.flat.predict_proba(X))
            ranking = Ranking.of(probabilities, top)
        return ranking, np.ascontiguousarray(nodes), np.ascontiguousarray(probabilities, np.float64)

    def _lineages(
        self, ranking: Ranking, nodes: Any, probabilities: Any, *, threshold: float
    ) -> tuple[NDArray[np.int32], Floats]:
        """Each record's path from the top down, and the confidence at each level of it."""
        path, mass = self.hierarchy.core.lineages(nodes, probabilities, threshold)
        if self.calibration is None:
            return path, mass * ranking.membership[:, None]
        alphabet = cast(SequenceModel, self.flat).alphabet
        return path, calibration.apply(self.calibration, self.least_fit, mass, ranking, alphabet)


def _deepest(path: NDArray[np.int32], confidence: Floats, threshold: float) -> tuple[Any, Floats]:
    """The deepest confident node of each path, or -1, with its confidence or else the first's."""
    depth = ((path >= 0) & (confidence >= threshold)).sum(axis=1)
    cells = np.arange(len(path)), np.maximum(depth - 1, 0)
    return np.where(depth > 0, path[cells], -1), confidence[cells]


def _for_label(ranking: Ranking, places: Any) -> NDArray[np.float64]:
    """The probabilities among which one of a record's labels is sought, without its others."""
    is_own = np.arange(ranking.classes.shape[1]) == np.reshape(places, (-1, 1))
    probabilities = np.where((ranking.probability > EVEN_ODDS) & ~is_own, 0, ranking.probability)
    rivals = probabilities * ~is_own
    own = (probabilities * is_own).sum(axis=1, keepdims=True)
    room = np.minimum((1 - own) / rivals.sum(axis=1, keepdims=True).clip(1e-300), 1)
    return np.asarray(np.where(is_own, own, rivals * room), np.float64)
