"""Files from format 2 on, trained on generated sequences, which later releases must open."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import motifier

SAVED = sorted((Path(__file__).parents[1] / "saved").glob("format-*/*.motifier"))


def test_each_new_kind_of_model_has_a_file():
    assert [path.stem for path in SAVED] == [
        "library",
        "lineages",
        "members",
        "sites",
        "stems",
        "strands",
        "markers",
        "negatives",
        "starts",
    ]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_released_model_predicts_the_same(path):
    expected = pd.read_csv(path.with_suffix(".calls.tsv"), sep="\t", dtype={"label": str})
    calls = motifier.load(path).classify(expected.sequence, min_confidence=0)
    assert calls.label.tolist() == expected.label.tolist()
    np.testing.assert_allclose(calls.confidence, expected.confidence, atol=1e-3)
