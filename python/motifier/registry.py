"""The names under which models are trained and saved. Nothing is imported until it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

Input = Literal["sequences", "table"]


@dataclass(frozen=True)
class Entry:
    """What a model name stands for: a trainer, and the parameters that the name fixes."""

    path: str
    takes: Input
    preset: Mapping[str, Any] = field(default_factory=dict)

    @property
    def trainer(self) -> type[Any]:
        trainer: type[Any] = resolve_name(f"motifier.{self.path}")
        return trainer

    @property
    def is_baseline(self) -> bool:
        """Whether the model is scikit-learn's, which no model file can hold."""
        return self.path.startswith("evaluation.baselines:")


def estimator_of(trainer: type[Any]) -> type[Any]:
    """The scikit-learn estimator that extends a trainer. A baseline is its own."""
    return trainer if hasattr(trainer, "fit") else resolve_name(f"motifier:{trainer.public_name}")


MODELS = {
    "auto": Entry("sequence.auto_trainer:AutoTrainer", "sequences"),
    "motif": Entry("sequence.motif_trainer:MotifTrainer", "sequences"),
    "density": Entry("sequence.density_trainer:DensityTrainer", "sequences"),
    "bsc": Entry("sequence.bsc_trainer:BSCTrainer", "sequences"),
    "scis-har": Entry("sequence.scis_trainer:SCISTrainer", "sequences", {"scoring": "har"}),
    "scis-ma": Entry("sequence.scis_trainer:SCISTrainer", "sequences", {"scoring": "ma"}),
    "id3": Entry("table.tree_trainer:TreeTrainer", "table", {"preset": "id3"}),
    "c45": Entry("table.tree_trainer:TreeTrainer", "table", {"preset": "c45"}),
    "cart": Entry("table.tree_trainer:TreeTrainer", "table", {"preset": "cart"}),
    "bagging": Entry("table.ensemble_trainer:BaggingTrainer", "table"),
    "random-forest": Entry("table.ensemble_trainer:RandomForestTrainer", "table"),
    "rotation-forest": Entry("table.ensemble_trainer:RotationTrainer", "table"),
    "naive-bayes": Entry("table.bayes_trainer:NaiveBayesTrainer", "table"),
    "bayes-net": Entry("table.network_trainer:NetworkTrainer", "table"),
    "gmnb": Entry("table.bayes_trainer:GlobalTrainer", "table", {"usefulness": False}),
    "gmnb-useful": Entry("table.bayes_trainer:GlobalTrainer", "table", {"usefulness": True}),
    "top-down-nb": Entry("table.bayes_trainer:TopDownTrainer", "table"),
    "cba": Entry("table.cba_trainer:CBATrainer", "table"),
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
