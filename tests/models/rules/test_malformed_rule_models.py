"""Files of rule models whose checksum is right, but one of whose arrays has the wrong shape."""

import copy
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import motifier
from motifier.base import modelfile
from motifier.mining.patterns import PatternSet

SAVED = Path(__file__).parents[2] / "saved"
RULES = ["classes", "patterns", "rule_classes", "support", "confidence"]
PARTS = {
    "bsc": [*RULES, "contrast"],
    "scis-ma": [*RULES, "cohesion"],
    "cba": ["classes", "conditions", "lengths", "matches"],
    "pattern-features": ["classes", "patterns"],
}
FAULTS = {
    "column": lambda array: array[..., None],
    "row": lambda array: array[None],
    "short": lambda array: array[:-1],
    "long": lambda array: np.concatenate([array, array[:1]]),
    "empty": lambda array: array[:0],
}


def spoilt(saved, name, fault):
    """Copies of a saved object, each with one array in the field ``name`` spoilt."""
    part = getattr(saved, name)
    if isinstance(part, PatternSet):
        arrays = [f.name for f in fields(part) if isinstance(getattr(part, f.name), np.ndarray)]
        versions = [version for array in arrays for version in spoilt(part, array, fault)]
    else:
        versions = [FAULTS[fault](part)]
    for version in versions:
        changed = copy.copy(saved)
        setattr(changed, name, version)
        yield changed


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", PARTS)
def test_the_file_is_refused_as_it_opens(kind, fault, tmp_path):
    model = motifier.load(SAVED / f"{kind}.motifier")
    # A further class is no fault in a list of rules, since a class need not have any.
    for name in PARTS[kind][fault == "long" :]:
        for version in spoilt(model, name, fault):
            modelfile.write(version, tmp_path / "model")
            with pytest.raises(ValueError, match="is a damaged model file"):
                motifier.load(tmp_path / "model")
