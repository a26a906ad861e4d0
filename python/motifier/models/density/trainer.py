"""Trains a density model. The Rust core fits it, and keeps what held-out sequences support."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import traits as core
from motifier._core.patterns import Sequences, letters
from motifier.base.checks import whole_number
from motifier.base.labels import Codes
from motifier.base.runtime import announce, threads
from motifier.base.voting import places
from motifier.data.batch import Alphabet, pack
from motifier.mining.patterns import PatternSet
from motifier.models.density.model import DensityModel
from motifier.models.density.parts import Composition, ContrastPatterns, Findings, Sites, WordTable
from motifier.models.holdout import Holdout
from motifier.models.sequence import DEFAULT_MIN_CONFIDENCE, Examples, SequenceTrainer, spare_bytes

log = logging.getLogger(__name__)

# The default penalty, which the core counts as 1.
_REGULARIZATION = 7.0

# The composition's shortest words, the longest by default, and the longest allowed. Counted on both
# strands, single bases would tell only the GC content.
_LENGTHS = {"protein": (1, 2, 3), "dna": (2, 5, 7)}

# The most sequences for the pilot model. More would choose its evidence a little better, slowly.
_PILOT_SIZE = 12_000

# A query is no member from this multiple of the distance within which most training sequences lie,
# or of a least distance. A greater multiple calls more unusual members, and more junk.
_LIMIT_FACTOR = 1.5
_MOST_MEMBERS = 0.99
_LEAST_DISTANCE = 2.0

# Sequences are the starts of proteins if, in a sample of so many, this share has one length, and
# this share begins with methionine.
_START_SAMPLE = 500
_START_SHARE = 0.9

# For reckoning memory: the most products in a composition; the bytes of a sequence's feature and of
# its patterns; and those of a class's weight in all its copies, and of its tables of words.
_PRODUCTS = 210
_FEATURE_BYTES, _PATTERN_BYTES = 2, 1024
_WEIGHT_BYTES, _TABLE_BYTES = 50, 700_000

# A sample of fewer sequences to a class is not worth training on.
_LEAST_SAMPLED = 10


@dataclass(frozen=True)
class Fit:
    """A model, the sequences that its pilot was tried on, and which of those it got right."""

    model: DensityModel
    pilot: NDArray[np.uint32]
    held_out: NDArray[np.uint32]
    correct: NDArray[np.bool_]


@dataclass(eq=False, kw_only=True)
class DensityTrainer(SequenceTrainer[DensityModel]):
    """The parameters of `DensityClassifier`."""

    public_name = "DensityClassifier"

    max_length: int | None = None
    regularization: float = _REGULARIZATION
    both_strands: bool | None = None
    memory: str | None = None
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def train(self, X: Any, y: Any) -> DensityModel:
        return self.train_against(X, y, None)

    def train_against(self, X: Any, y: Any, negatives: Any) -> DensityModel:
        with threads(self.n_jobs):
            examples = Examples.of(X, y, self.alphabet, negatives)
            batch, codes = with_negatives(examples)
            spare = spare_bytes(self.memory, batch)
            model = self.fit_within(spare, batch, codes, examples.targets.classes).model
        self.announce_strand(model)
        return self._described(model, examples)

    def chose_strand(self, model: DensityModel) -> bool:
        """Whether the model reads one strand, though nobody asked for that."""
        return self.both_strands is None and model.training.get("strands") == "given"

    def announce_strand(self, model: DensityModel) -> None:
        if self.chose_strand(model):
            announce(
                "the given strand only, which is clearly better for these anchored windows "
                "(--both-strands overrides this)"
            )

    def fit_within(
        self, spare: float, batch: Sequences, codes: Codes, classes: NDArray[Any]
    ) -> Fit:
        """Train within ``spare`` bytes: on a sample, if need be. A code past the classes marks a
        negative.
        """
        words = self._words(batch.alphabet)
        if not 0 < self.regularization < np.inf:
            raise ValueError(f"regularization must be positive; got {self.regularization}")
        rows = _affordable(batch, codes, len(words), spare)
        if len(rows) < len(batch):
            log.warning(
                "Memory holds the density model's features of only %d of %d sequences: "
                "training on that sample",
                len(rows),
                len(batch),
            )
            batch, codes = batch.take(rows), codes[rows]
        holdout = Holdout(batch, codes, self.random_state, _PILOT_SIZE, per_class=_PILOT_SIZE)
        settings = {
            "lengths": (words.lengths[0], words.lengths[-1]),
            "penalty": self.regularization / _REGULARIZATION,
            "both_strands": None if self.both_strands is None else bool(self.both_strands),
            "seed": np.random.default_rng(self.random_state).integers(2**63),
        }
        outputs = max(len(classes), int(codes.max()) + 1)
        fitted = core.train(batch, codes, outputs, (holdout.rows, holdout.held_out), settings)
        model = _model(fitted, batch, words, classes)
        return Fit(model, rows[holdout.rows], rows[holdout.held_out], fitted["correct"])

    def _words(self, alphabet: str) -> PatternSet:
        shortest, longest, allowed = _LENGTHS[alphabet]
        if self.max_length is not None:
            longest = whole_number("max_length", self.max_length, shortest)
        if longest > allowed:
            raise ValueError(f"max_length can be at most {allowed} for {alphabet}")
        return _all_words(alphabet, shortest, longest)


def with_negatives(examples: Examples) -> tuple[Sequences, Codes]:
    """The sequences and their class numbers, with any negatives as one class more."""
    batch, targets = examples.batch, examples.targets
    if not examples.negatives:
        return batch, targets.codes
    codes = np.pad(
        targets.codes, (0, len(examples.negatives)), constant_values=len(targets.classes)
    )
    return pack([*batch.texts(), *examples.negatives], batch.alphabet), codes


def train_density(
    batch: Sequences,
    codes: Codes,
    classes: NDArray[Any],
    max_length: int | None = None,
    spare: float = np.inf,
) -> DensityModel:
    """A density model to go with a motif model, which gives either strand the same scores."""
    trainer = DensityTrainer(max_length=max_length, both_strands=True)
    return trainer.fit_within(spare, batch, codes, classes).model


@cache
def _all_words(alphabet: str, shortest: int, longest: int) -> PatternSet:
    lengths = range(shortest, longest + 1)
    words = (word for n in lengths for word in product(letters(alphabet).decode(), repeat=n))
    return PatternSet.of(list(map("".join, words)), alphabet, (0, 0))


def _affordable(batch: Sequences, codes: Codes, words: int, spare: float) -> NDArray[np.uint32]:
    """The sequences whose features fit in memory: the same share of each class."""
    sizes = np.bincount(codes)
    # Nucleotides may be read in two ways at once.
    width, readings = words + _PRODUCTS, 2 if batch.alphabet == "dna" else 1
    tables = _TABLE_BYTES if len(sizes) <= core.MAX_CLASSES else 0
    spare -= (_WEIGHT_BYTES * width + tables) * len(sizes)
    rows = spare / (readings * (_FEATURE_BYTES * width + _PATTERN_BYTES))
    if rows >= len(codes):
        return np.arange(len(codes), dtype=np.uint32)
    if rows < _LEAST_SAMPLED * len(sizes):
        raise ValueError("memory is too small for a density model of these classes")
    order = np.random.default_rng(0).permutation(len(codes))
    order = order[np.argsort(places(codes[order]) / sizes[codes[order]], kind="stable")]
    return np.sort(order[: int(rows)]).astype(np.uint32)


def _model(
    fitted: dict[str, Any], batch: Sequences, words: PatternSet, classes: NDArray[Any]
) -> DensityModel:
    alphabet = batch.alphabet
    usual_distance = float(np.quantile(fitted["distances"], _MOST_MEMBERS))
    model = DensityModel(
        classes=classes,
        alphabet=alphabet,
        min_confidence=DEFAULT_MIN_CONFIDENCE,
        composition=Composition(words, fitted["mean"], fitted["deviation"], fitted["usual_length"]),
        weights=fitted["weights"].reshape(len(fitted["intercepts"]), -1).T,
        intercepts=fitted["intercepts"],
        limit=_LIMIT_FACTOR * max(usual_distance, _LEAST_DISTANCE),
        both_strands=fitted["both_strands"],
        tables=[WordTable(**table) for table in fitted["tables"]],
        patterns=[ContrastPatterns(alphabet, **found) for found in fitted["patterns"]],
        pattern_weights=fitted["pattern_weights"],
        sites=[Sites(**sites) for sites in fitted["sites"]],
        window=fitted["window"],
        findings=fitted["findings"] and Findings(**fitted["findings"]),
    )
    model.training = {"max_length": model.composition.lengths[1], "evidence": _kinds(model)}
    if model.alphabet == "dna":
        model.training["strands"] = "both" if model.both_strands else "given"
    if model.window:
        model.training["window"] = model.window
    if "places" in model.training["evidence"] and (prefix := _length_of_starts(batch)):
        model.prefix, model.training["reads"] = prefix, f"the first {prefix} residues"
    return model


def _length_of_starts(batch: Sequences) -> int | None:
    """The length of the sequences, if they are the starts of proteins, cut to one length."""
    rows = np.linspace(0, len(batch) - 1, _START_SAMPLE).astype(np.uint32)
    length = int(np.median(batch.lengths[rows]))
    if batch.alphabet != "protein" or np.mean(batch.lengths[rows] == length) < _START_SHARE:
        return None
    begin = [text.startswith("M") for text in batch.take(rows).texts()]
    return length if np.mean(begin) >= _START_SHARE else None


def _kinds(model: DensityModel) -> str:
    """The kinds of evidence that training kept."""
    kinds = {
        "composition": model.weights.any() or any(not table.windows for table in model.tables),
        "patterns": model.patterns or model.sites,
        "places": any(table.windows for table in model.tables)
        or any(len(sites.from_start) for sites in model.sites),
    }
    return ", ".join(kind for kind, is_kept in kinds.items() if is_kept)
