"""Model files of the first release must open, and predict the same, in every later one."""

from pathlib import Path

import pandas as pd
import pytest

import motifier

SAVED = Path(__file__).parents[2] / "saved"
ROWS = pd.DataFrame({"motif": ["p", "q", None], "size": [1.0, 8.0, 4.0]})
SEQUENCES = ["AWCHWA", "KYFYPK", "MMHCA"]


@pytest.mark.parametrize(
    ("name", "queries", "labels", "confidence"),
    [
        ("gmnb", ROWS, ["A/x", "B", "A/y"], [0.654545, 0.818182, 0.428571]),
        ("hierarchical", ROWS, ["A/x", "B", "A/y"], [0.770617, 0.999957, 0.885761]),
        ("pattern-features", SEQUENCES, ["A/x", "A/y", "B"], [0.993099, 0.993099, 0.99654]),
    ],
)
def test_a_saved_model_predicts_the_same(name, queries, labels, confidence):
    calls = motifier.load(SAVED / f"{name}.motifier").classify(queries)
    assert calls["label"].tolist() == labels
    assert calls["confidence"].tolist() == pytest.approx(confidence, abs=1e-6)
