"""Classify protein and DNA sequences by their gapped patterns.

Public names load on first use, so that a script pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "__version__": "_core",
    "load": "model",
    "threads": "runtime",
    "show_progress": "runtime",
    "use_cluster": "cluster",
    "iter_sequences": "io.sequences",
    "read_sequences": "io.sequences",
    "read_table": "io.tables",
    "evaluate": "evaluation.validation",
    "tune": "evaluation.tuning",
    "compare": "evaluation.comparison",
    "generate_families": "generate",
    "density": "sequence.mining",
    "mine": "sequence.mining",
    "occurrences": "sequence.mining",
    "AutoClassifier": "sequence.auto",
    "BSCClassifier": "sequence.bsc",
    "DensityClassifier": "sequence.density",
    "MotifClassifier": "sequence.motif",
    "SCISClassifier": "sequence.scis",
    "PatternVectorizer": "sequence.vectorizer",
    "Hierarchy": "hierarchy.tree",
    "HierarchicalClassifier": "hierarchy.classifier",
    "HierarchicalNB": "table.bayes",
    "NaiveBayes": "table.bayes",
    "TopDownNB": "table.bayes",
    "BayesNetClassifier": "table.network",
    "CBAClassifier": "table.cba",
    "FeatureClassifier": "sequence.features",
    "read_parents": "io.parents",
    "hierarchical_scores": "hierarchy.metrics",
    "HierarchicalScorer": "hierarchy.metrics",
    "SelectingClassifier": "table.selection",
    "TreeClassifier": "table.tree",
    "BaggedTreesClassifier": "table.ensemble",
    "RandomForestClassifier": "table.ensemble",
    "RotationForestClassifier": "table.ensemble",
    "ReliefF": "table.relieff",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
