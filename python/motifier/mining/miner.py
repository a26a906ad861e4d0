"""Mines frequent patterns, and BSC's rules from them, in stages that a cluster shares out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import patterns as core
from motifier.base.checks import whole_number
from motifier.base.cluster import spread
from motifier.base.labels import Codes
from motifier.base.memory import free_bytes
from motifier.base.model import Columns
from motifier.data.shards import Shard, by_class, in_order
from motifier.mining.limits import MAX_PATTERNS
from motifier.mining.patterns import Gap, PatternSet, as_gap

# What a pattern takes at the peak of mining, with its measures and its place in a trie.
_BYTES_PER_PATTERN = 150


@dataclass
class Miner:
    """What makes a pattern frequent. `motifier.mine` describes the fields."""

    gap: Gap
    max_length: int
    min_support: float
    min_density: float
    max_patterns: int = MAX_PATTERNS

    def __post_init__(self) -> None:
        self.gap = as_gap(self.gap)
        whole_number("max_length", self.max_length)
        whole_number("max_patterns", self.max_patterns)

    def frequent(self, batch: core.Sequences, codes: Codes) -> tuple[PatternSet, Codes, Codes]:
        """Each class's frequent patterns, with their classes and their supporters there."""
        room = free_bytes(needs_scipy=False) / _BYTES_PER_PATTERN
        affordable = max(1, int(min(room, self.max_patterns)))
        miner, parts, found = replace(self, max_patterns=affordable), [], 0
        try:
            for part in spread(_mine, miner, by_class(batch, codes)):
                parts.append(part)
                # Each of a cluster's workers counts only the patterns of its own classes.
                core.check_pattern_count(found := found + len(part[1]), affordable)
        except ValueError as error:
            if affordable < self.max_patterns and "max_patterns" in str(error):
                raise ValueError(f"{error}. No more fit in this process's memory") from None
            raise
        letters, lengths, classes, supporters = map(np.concatenate, zip(*parts, strict=True))
        return PatternSet(batch.alphabet, self.gap, letters, lengths), classes, supporters

    def mine(self, batch: core.Sequences, codes: Codes) -> tuple[PatternSet, Columns]:
        """Each class's frequent patterns, with their classes, support, confidence and contrast."""
        patterns, classes, inside = self.frequent(batch, codes)
        sizes = np.bincount(codes)
        support = inside / sizes[classes]
        confidence, contrast = np.ones(len(support)), support.copy()
        if len(sizes) > 1:
            confidence = inside / sum(spread(_count, (patterns, self.min_density), in_order(batch)))
            words = patterns.matcher.words
            contrast *= 1 + np.log10(len(sizes) / np.bincount(words)[words])
        columns = {"support": support, "confidence": confidence, "contrast": contrast}
        return patterns, {"classes": classes} | columns

    def rules(
        self, batch: core.Sequences, codes: Codes, min_confidence: float
    ) -> tuple[PatternSet, Columns, int]:
        """The rows of `mine` that BSC keeps, best first, and its default class."""
        patterns, columns = self.mine(batch, codes)
        classes = columns["classes"]

        def candidates(first: int, stop: int) -> tuple[Any, ...]:
            measures = (columns[name][first:stop] for name in ("classes", "confidence", "contrast"))
            return patterns.span(first, stop).packed, self.gap, *measures

        def with_candidates(shard: Shard) -> tuple[Shard, tuple[Any, ...], int]:
            own = shard.first_class, shard.first_class + int(shard.codes.max()) + 1
            first, stop = np.searchsorted(classes, own).tolist()
            return shard, candidates(first, stop), first

        tasks = map(with_candidates, by_class(batch, codes))
        parts = list(spread(_best_rules, (self.min_density, min_confidence), tasks))
        best, labels = map(np.concatenate, zip(*parts, strict=True))
        kept, default_class = core.cover(candidates(0, len(patterns)), best, labels)
        columns = {name: column[kept] for name, column in columns.items()}
        return patterns.take(kept), columns, default_class


def _mine(miner: Miner, shard: Shard) -> list[NDArray[Any]]:
    letters, (lengths, classes, supporters) = core.mine(shard.batch, shard.codes, miner)
    return [letters, lengths, classes + np.uint32(shard.first_class), supporters]


def _count(shared: tuple[PatternSet, float], batch: core.Sequences) -> NDArray[np.uint32]:
    patterns, min_density = shared
    return core.count_supporters(patterns.matcher, batch, min_density)


def _best_rules(
    thresholds: tuple[float, float], task: tuple[Shard, Any, int]
) -> list[NDArray[Any]]:
    """Each sequence's best rule or -1, and its class. The shard's candidates start at ``first``."""
    shard, candidates, first = task
    codes = shard.codes + np.uint32(shard.first_class)
    best = core.best_rules(candidates, shard.batch, codes, *thresholds)
    return [np.where(best < 0, best, best + first), codes]
