"""What a saved model says of itself, in a terminal or on a page."""

from __future__ import annotations

from typing import Any

from motifier.base.model import Model
from motifier.evaluation.settings import spell


def innermost(model: Any) -> Model:
    """The model that does the work, within any estimator, hierarchy, features or selection."""
    for wrapper in ("model_", "flat", "model"):
        if isinstance(inner := vars(model).get(wrapper), Model):
            return innermost(inner)
    if not isinstance(model, Model):
        raise ValueError(f"expected a fitted motifier model; got {type(model).__name__}")
    return model


def training_record(model: Model) -> dict[str, str]:
    """How a model was trained, with each value on one line."""
    record = model.training | {"classes": len(model.classes)}
    return {name: spell(value) for name, value in record.items()}
