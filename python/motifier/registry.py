"""The names under which models are trained and saved. Nothing is imported until it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

Input = Literal["sequences", "table"]


@dataclass(frozen=True)
class Entry:
    """What a model name stands for: an estimator, and the parameters that the name fixes."""

    path: str
    takes: Input
    preset: Mapping[str, Any] = field(default_factory=dict)

    @property
    def estimator(self) -> type[Any]:
        estimator: type[Any] = resolve_name(f"motifier.{self.path}")
        return estimator


MODELS = {
    "auto": Entry("sequence.auto:AutoClassifier", "sequences"),
    "motif": Entry("sequence.motif:MotifClassifier", "sequences"),
    "density": Entry("sequence.density:DensityClassifier", "sequences"),
    "bsc": Entry("sequence.bsc:BSCClassifier", "sequences"),
    "scis-har": Entry("sequence.scis:SCISClassifier", "sequences", {"scoring": "har"}),
    "scis-ma": Entry("sequence.scis:SCISClassifier", "sequences", {"scoring": "ma"}),
    "id3": Entry("table.tree:TreeClassifier", "table", {"preset": "id3"}),
    "c45": Entry("table.tree:TreeClassifier", "table", {"preset": "c45"}),
    "cart": Entry("table.tree:TreeClassifier", "table", {"preset": "cart"}),
    "bagging": Entry("table.ensemble:BaggedTreesClassifier", "table"),
    "random-forest": Entry("table.ensemble:RandomForestClassifier", "table"),
    "rotation-forest": Entry("table.ensemble:RotationForestClassifier", "table"),
    "naive-bayes": Entry("table.bayes:NaiveBayes", "table"),
    "bayes-net": Entry("table.network:BayesNetClassifier", "table"),
    "gmnb": Entry("table.bayes:HierarchicalNB", "table", {"usefulness": False}),
    "gmnb-useful": Entry("table.bayes:HierarchicalNB", "table", {"usefulness": True}),
    "top-down-nb": Entry("table.bayes:TopDownNB", "table"),
    "cba": Entry("table.cba:CBAClassifier", "table"),
    "svm": Entry("evaluation.baselines:SVMBaseline", "table"),
    "mlp": Entry("evaluation.baselines:MLPBaseline", "table"),
    "knn": Entry("evaluation.baselines:KNNBaseline", "table"),
}

DEFAULT_MODEL: dict[Input, str] = {"sequences": "auto", "table": "random-forest"}

# The only classes that a model file can name. A kind, once released, is never renamed.
SAVED_KINDS = {
    "rules": "motifier.sequence.rule_model:RuleModel",
    "scis": "motifier.sequence.scis_model:SCISModel",
    "patterns": "motifier.sequence.patterns:PatternSet",
    "motif": "motifier.sequence.motif_model:MotifModel",
    "profiles": "motifier.sequence.profiles:Profiles",
    "pattern-index": "motifier.sequence.pattern_index:PatternIndex",
    "calibration": "motifier.sequence.confidence:Calibration",
    "composition": "motifier.sequence.density_model:Composition",
    "density": "motifier.sequence.density_model:DensityModel",
    "pattern-features": "motifier.sequence.feature_model:FeatureModel",
    "schema": "motifier.table.schema:Schema",
    "bayes": "motifier.table.bayes_model:BayesModel",
    "bayes-net": "motifier.table.network_model:NetworkModel",
    "cba": "motifier.table.cba_model:CBAModel",
    "forest": "motifier.table.forest_model:ForestModel",
    "selection": "motifier.table.selection_model:SelectionModel",
    "hierarchy": "motifier.hierarchy.tree:Hierarchy",
    "hierarchical": "motifier.hierarchy.model:HierarchicalModel",
}
