"""Trains BSC, after choosing the settings that the user left open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.checks import check_choice, whole_number
from motifier.base.labels import Codes
from motifier.base.runtime import announce
from motifier.data.batch import Alphabet
from motifier.mining.limits import MAX_PATTERNS
from motifier.mining.miner import Miner
from motifier.mining.patterns import Gap, as_gap
from motifier.mining.reuse import once
from motifier.models.holdout import Holdout
from motifier.models.rules.rule_list import RuleModel
from motifier.models.sequence import SequenceTrainer
from motifier.models.strands import strand_weights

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

# The sequences on which the candidates are tried. More choose more surely, and take longer.
_HOLDOUT_SIZE = 12_000
_HOLDOUT_PER_CLASS = 1_000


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
    both_strands: bool | None = None
    max_patterns: int = MAX_PATTERNS
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> RuleModel:
        check_choice("match", self.match, ("density", "occurrence"))
        whole_number("top_k", self.top_k)
        model = self._train_with(self._choose(batch, codes), batch, codes, classes)
        model.strand_weights = strand_weights(batch, self.both_strands)
        return model

    def _choose(self, batch: Sequences, codes: Codes) -> Miner:
        """The settings that the user gave, completed by the candidate that does best on a slice."""
        candidates = dict.fromkeys(
            (
                gap if self.gap is None else as_gap(self.gap),
                length if self.max_length is None else self.max_length,
                density if self.min_density is None else self.min_density,
            )
            for gap, length, density in _CANDIDATES[batch.alphabet]
        )
        miners = [
            Miner(gap, length, self.min_support, density, self.max_patterns)
            for gap, length, density in candidates
        ]
        if len(miners) == 1:
            return miners[0]
        holdout = Holdout(
            batch, codes, self.random_state, size=_HOLDOUT_SIZE, per_class=_HOLDOUT_PER_CLASS
        )

        def hits(miner: Miner) -> int:
            return int(
                holdout.correct(
                    self._train_with(miner, holdout.batch, holdout.codes, holdout.classes)
                ).sum()
            )

        best = max(miners, key=hits)
        announce(
            f"--gap {best.gap[0]}:{best.gap[1]} --max-length {best.max_length} "
            f"--min-density {best.min_density:g} on a slice of the training data"
        )
        return best

    def _train_with(
        self, miner: Miner, batch: Sequences, codes: Codes, classes: NDArray[Any]
    ) -> RuleModel:
        settings = miner, self.min_rule_confidence
        patterns, rules, default_class = once(
            lambda: miner.rules(batch, codes, self.min_rule_confidence), settings, batch, codes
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
            min_density=miner.min_density if self.match == "density" else 0.0,
            top_k=self.top_k,
            training={
                "gap": miner.gap,
                "max_length": miner.max_length,
                "min_density": miner.min_density,
                "rules": len(rules["classes"]),
                "default_class": classes.item(default_class),
            },
        )
