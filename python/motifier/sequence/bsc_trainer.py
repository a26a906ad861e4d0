"""Trains BSC, after choosing the settings that the user left open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.checks import check_choice, whole_number
from motifier.runtime import announce
from motifier.sequence.batch import Alphabet
from motifier.sequence.limits import MAX_PATTERNS
from motifier.sequence.patterns import Gap, as_gap
from motifier.sequence.reuse import once
from motifier.sequence.rule_model import RuleModel
from motifier.sequence.search import Codes, Search
from motifier.sequence.trainer import SequenceTrainer
from motifier.sequence.trial import Trial

# Gap, length and density, cheapest first. Families need long patterns that merely occur; a few
# broad classes need short patterns that are dense.
_CANDIDATES: dict[str, list[tuple[Gap, int, float]]] = {
    "protein": [
        ((0, 0), 5, 1e-4),
        ((0, 0), 4, 1e-4),
        ((0, 0), 6, 1e-4),
        ((0, 0), 2, 1e-2),
        ((0, 2), 2, 1e-2),
        ((0, 4), 2, 1e-2),
        ((0, 2), 3, 1e-3),
        ((0, 4), 3, 1e-3),
        ((0, 1), 5, 1e-4),
    ],
    "dna": [
        ((0, 0), 7, 1e-4),
        ((0, 0), 10, 1e-4),
        ((0, 0), 14, 1e-4),
        ((0, 0), 4, 1e-2),
        ((0, 1), 5, 1e-3),
        ((0, 1), 7, 1e-4),
    ],
}


@dataclass(eq=False, kw_only=True)
class BSCTrainer(SequenceTrainer[RuleModel]):
    """The parameters of `BSCClassifier`."""

    public_name = "BSCClassifier"

    gap: tuple[int, int] | None = None
    max_length: int | None = None
    min_density: float | None = None
    min_support: float = 0.05
    min_rule_confidence: float = 0.5
    top_k: int = 10
    match: Literal["density", "occurrence"] = "density"
    max_patterns: int = MAX_PATTERNS
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> RuleModel:
        check_choice("match", self.match, ("density", "occurrence"))
        whole_number("top_k", self.top_k)
        return self._train_with(self._choose(batch, codes), batch, codes, classes)

    def _choose(self, batch: Sequences, codes: Codes) -> Search:
        """The settings that the user gave, completed by the candidate that does best on a slice."""
        candidates = dict.fromkeys(
            (
                gap if self.gap is None else as_gap(self.gap),
                length if self.max_length is None else self.max_length,
                density if self.min_density is None else self.min_density,
            )
            for gap, length, density in _CANDIDATES[batch.alphabet]
        )
        searches = [
            Search(gap, length, self.min_support, density, self.max_patterns)
            for gap, length, density in candidates
        ]
        if len(searches) == 1:
            return searches[0]
        trial = Trial(batch, codes, self.random_state, size=12_000, per_class=1_000)

        def hits(search: Search) -> int:
            return int(
                trial.hits(self._train_with(search, trial.batch, trial.codes, trial.classes)).sum()
            )

        best = max(searches, key=hits)
        announce(
            f"--gap {best.gap[0]}:{best.gap[1]} --max-length {best.max_length} "
            f"--min-density {best.min_density:g} on a slice of the training data"
        )
        return best

    def _train_with(
        self, search: Search, batch: Sequences, codes: Codes, classes: NDArray[Any]
    ) -> RuleModel:
        settings = search, self.min_rule_confidence
        patterns, rules, default_class = once(
            lambda: search.rules(batch, codes, self.min_rule_confidence), settings, batch, codes
        )
        return RuleModel(
            classes=classes,
            alphabet=batch.alphabet,
            patterns=patterns,
            rule_classes=rules["classes"],
            support=rules["support"],
            confidence=rules["confidence"],
            contrast=rules["contrast"],
            default_class=default_class,
            min_density=search.min_density if self.match == "density" else 0.0,
            top_k=self.top_k,
            training={
                "gap": search.gap,
                "max_length": search.max_length,
                "min_density": search.min_density,
                "rules": len(rules["classes"]),
                "default_class": classes.item(default_class),
            },
        )
