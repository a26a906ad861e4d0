"""Table models with an array of the wrong shape are refused as they are opened."""

import copy
from pathlib import Path

import numpy as np
import pytest

import motifier

SAVED = Path(__file__).parents[2] / "saved"


def misshapen(model):
    """Copies of a model in which one array has gained a dimension."""
    for name, value in model.__getstate__().items():
        if isinstance(value, np.ndarray):
            changes = [value[:, None]]
        elif name in ("trees", "rotation") and value:
            changes = [value | {key: array[:, None]} for key, array in value.items()]
        else:
            continue
        for change in changes:
            spoilt = copy.copy(model)
            setattr(spoilt, name, change)
            yield spoilt


@pytest.mark.parametrize(
    "kind", ["tree", "random-forest", "rotation-forest", "selection", "gmnb", "bayes-net"]
)
def test_an_extra_dimension_is_damage(kind, tmp_path):
    models = list(misshapen(motifier.load(SAVED / f"{kind}.motifier")))
    assert models
    for model in models:
        model.save(tmp_path / "model")
        with pytest.raises(ValueError, match=r"damaged|malformed"):
            motifier.load(tmp_path / "model").inspect()
