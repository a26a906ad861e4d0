import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import motifier
from motifier import TreeClassifier

WEKA = Path("/usr/share/java/weka.jar")


@pytest.fixture(scope="module")
def noisy():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 4))
    return X, (X[:, 0] > 0.5) ^ (rng.random(len(X)) < 0.15)


def leaves(tree):
    return tree.model_.training["leaves"]


def test_held_out_pruning_removes_what_noise_grew(noisy):
    X, y = noisy
    fresh = np.random.default_rng(1).random((2000, 4))
    full, pruned = (TreeClassifier("cart", pruning=way).fit(X, y) for way in ("none", "held-out"))
    assert leaves(pruned) < leaves(full) / 10
    assert (
        full.score(fresh, fresh[:, 0] > 0.5) < 0.9 < 0.97 < pruned.score(fresh, fresh[:, 0] > 0.5)
    )
    assert pruned.inspect().rows.sum() == pytest.approx(0.67 * len(X), abs=2)


def test_less_confidence_prunes_more(noisy):
    trees = (
        TreeClassifier("cart", pruning="error-bound", pruning_confidence=confidence).fit(*noisy)
        for confidence in (0.5, 0.25, 0.001)
    )
    many, fewer, fewest = map(leaves, trees)
    assert many > fewer > fewest == 2


def test_too_few_rows_to_hold_out_leave_the_tree_whole():
    assert leaves(TreeClassifier("cart", pruning="held-out").fit([[0], [1]], [0, 1])) == 2


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="Weka is not installed")
@pytest.mark.parametrize("name", ["diabetes", "heart", "segment", "vote"])
def test_same_leaves_as_j48(data, name):
    path = data / "tables" / f"{name}.arff.gz"
    command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", path]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    table = motifier.read_table(path)
    ours = TreeClassifier().fit(table.X, table.y).to_text()

    def weights(text):
        return sorted(
            (float(n), float(e or 0)) for n, e in re.findall(r"\(([\d.]+)/?([\d.]*)\)", text)
        )

    assert weights(ours) == weights(theirs)
