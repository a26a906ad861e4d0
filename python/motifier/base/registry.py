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
        return self.path.startswith("estimators.baselines:")


def estimator_of(trainer: type[Any]) -> type[Any]:
    """The scikit-learn estimator that extends a trainer. A baseline is its own."""
    return trainer if hasattr(trainer, "fit") else resolve_name(f"motifier:{trainer.public_name}")


MODELS = {
    "auto": Entry("models.auto:AutoTrainer", "sequences"),
    "motif": Entry("models.motif.trainer:MotifTrainer", "sequences"),
    "density": Entry("models.density.trainer:DensityTrainer", "sequences"),
    "bsc": Entry("models.rules.bsc:BSCTrainer", "sequences"),
    "scis-har": Entry("models.rules.scis:SCISTrainer", "sequences", {"scoring": "har"}),
    "scis-ma": Entry("models.rules.scis:SCISTrainer", "sequences", {"scoring": "ma"}),
    "id3": Entry("models.trees.trainer:TreeTrainer", "table", {"preset": "id3"}),
    "c45": Entry("models.trees.trainer:TreeTrainer", "table", {"preset": "c45"}),
    "cart": Entry("models.trees.trainer:TreeTrainer", "table", {"preset": "cart"}),
    "bagging": Entry("models.trees.trainer:BaggingTrainer", "table"),
    "random-forest": Entry("models.trees.trainer:RandomForestTrainer", "table"),
    "rotation-forest": Entry("models.trees.trainer:RotationTrainer", "table"),
    "naive-bayes": Entry("models.bayes.naive:NaiveBayesTrainer", "table"),
    "bayes-net": Entry("models.bayes.network:NetworkTrainer", "table"),
    "gmnb": Entry("models.bayes.naive:GlobalTrainer", "table", {"usefulness": False}),
    "gmnb-useful": Entry("models.bayes.naive:GlobalTrainer", "table", {"usefulness": True}),
    "top-down-nb": Entry("models.bayes.naive:TopDownTrainer", "table"),
    "cba": Entry("models.rules.cba:CBATrainer", "table"),
    "svm": Entry("estimators.baselines:SVMBaseline", "table"),
    "mlp": Entry("estimators.baselines:MLPBaseline", "table"),
    "knn": Entry("estimators.baselines:KNNBaseline", "table"),
}

DEFAULT_MODEL: dict[Input, str] = {"sequences": "auto", "table": "random-forest"}

# What opens a file that is no saved model.
LIBRARY_READER = "motifier.models.motif.hmmfiles:read_library"

# What adds to a model.
GROWER = "motifier.models.growth:grown"

# The only classes that a model file can name. A kind, once released, is never renamed.
SAVED_KINDS = {
    "rules": "motifier.models.rules.rule_list:RuleModel",
    "scis": "motifier.models.rules.scis:SCISModel",
    "patterns": "motifier.mining.patterns:PatternSet",
    "motif": "motifier.models.motif.model:MotifModel",
    "profiles": "motifier.models.motif.profiles:Profiles",
    "pattern-index": "motifier.models.motif.index:SeedTable",
    "index": "motifier.models.motif.index:PatternIndex",
    "library": "motifier.models.motif.library:LibraryModel",
    "calibration": "motifier.models.motif.confidence:Calibration",
    "reference": "motifier.models.motif.reference:Reference",
    "members": "motifier.models.members:Members",
    "word-index": "motifier.models.members:WordIndex",
    "stems": "motifier.models.motif.stems:Stems",
    "weights": "motifier.models.motif.decision:Weights",
    "composition": "motifier.models.density.parts:Composition",
    "word-table": "motifier.models.density.parts:WordTable",
    "contrast-patterns": "motifier.models.density.parts:ContrastPatterns",
    "sites": "motifier.models.density.parts:Sites",
    "findings": "motifier.models.density.parts:Findings",
    "density": "motifier.models.density.model:DensityModel",
    "pattern-features": "motifier.models.features:FeatureModel",
    "schema": "motifier.data.schema:Schema",
    "bayes": "motifier.models.bayes.naive:BayesModel",
    "bayes-net": "motifier.models.bayes.network:NetworkModel",
    "cba": "motifier.models.rules.cba:CBAModel",
    "forest": "motifier.models.trees.model:ForestModel",
    "selection": "motifier.models.selection:SelectionModel",
    "hierarchy": "motifier.data.hierarchy:Hierarchy",
    "hierarchical": "motifier.models.hierarchy.model:HierarchicalModel",
}
