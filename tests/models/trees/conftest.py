import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import motifier


@pytest.fixture(scope="session")
def mixed():
    """A generated table with every kind of column, and three classes that depend on three."""
    rng = np.random.default_rng(0)
    rows = 240
    X = pd.DataFrame(
        {
            "length": rng.normal(300, 80, rows).round(1),
            "noise": rng.random(rows),
            "tissue": rng.choice(["brain", "gut", "liver", "skin"], rows),
            "signal": rng.random(rows) < 0.4,
            "constant": 7.0,
            "empty": np.nan,
        }
    )
    y = np.where(X.length > 340, "long", np.where(X.signal & (X.tissue < "h"), "secreted", "other"))
    X.loc[rng.random(rows) < 0.1, "length"] = np.nan
    X.loc[rng.random(rows) < 0.1, "tissue"] = None
    return X, y


@pytest.fixture(
    params=[
        motifier.TreeClassifier("id3"),
        motifier.TreeClassifier("c45"),
        motifier.TreeClassifier("cart", pruning="held-out"),
        motifier.BaggedTreesClassifier(5),
        motifier.RandomForestClassifier(15),
        motifier.RotationForestClassifier(5),
    ],
    ids=["id3", "c45", "cart", "bagging", "random-forest", "rotation-forest"],
)
def estimator(request):
    return clone(request.param)
