import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import motifier
from motifier import ReliefF, TreeClassifier
from motifier.estimators.selection import SelectingClassifier


def differences(column):
    """Between every two rows."""
    if column.dtype == "category":
        codes = column.cat.codes.to_numpy()
        a, b = codes[:, None], codes
        return np.where((a < 0) | (b < 0), 1 - 1 / len(column.cat.categories), a != b)
    values = ((column - column.min()) / (column.max() - column.min())).to_numpy()
    a, b = values[:, None], values
    farthest = np.nan_to_num(np.fmax(np.fmax(a, 1 - a), np.fmax(b, 1 - b)), nan=1)
    return np.where(np.isnan(a - b), farthest, abs(a - b))


def naive_relieff(X, y, neighbours):
    gaps = np.stack([differences(column) for _, column in X.items()], axis=2)
    weights = np.zeros(X.shape[1])
    for row, own in enumerate(y):
        order = np.argsort(gaps[row].sum(axis=1), kind="stable")
        for label in set(y):
            nearest = order[(y[order] == label) & (order != row)][:neighbours]
            pull = -1 if label == own else (y == label).sum() / (y != own).sum()
            if len(nearest):
                weights += pull * gaps[row, nearest].mean(axis=0)
    return weights / len(y)


@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(12, 80),
    numeric=st.integers(3, 40),
    nominal=st.integers(0, 20),
    classes=st.integers(1, 5),
    neighbours=st.integers(1, 12),
    missing=st.sampled_from([0, 0.02, 0.2]),
)
def test_against_the_definition(seed, rows, numeric, nominal, classes, neighbours, missing):
    rng = np.random.default_rng(seed)
    columns = [pd.Series(rng.normal(size=rows) * 10**i) for i in range(numeric)]
    columns += [
        pd.Series(rng.integers(2 + i % 4, size=rows), dtype="category") for i in range(nominal)
    ]
    X = pd.concat(columns, axis=1).sample(frac=1, axis=1, random_state=0)
    # The first column stays whole, so that no two distances are equal.
    X = X.mask((rng.random(X.shape) < missing) & (X.columns > 1))
    y = rng.integers(classes, size=rows)
    weights = ReliefF(n_neighbors=neighbours).fit(X, y).feature_importances_
    assert weights == pytest.approx(naive_relieff(X, y, neighbours), abs=1e-5)


def test_rows_that_take_several_bands():
    rng = np.random.default_rng(0)
    X = rng.integers(1025, size=(4500, 2)) / 1024  # Exact in single precision, so ties are too.
    X[:2] = [[0, 0], [1, 1]]
    y = X[:, 0] > 0.5
    expected = np.zeros(2)
    for row, gaps in enumerate(abs(X - values) for values in X):
        distances = gaps.sum(axis=1)
        distances[row] = np.inf
        hit, miss = (
            np.where(same, distances, np.inf).argmin() for same in (y == y[row], y != y[row])
        )
        expected += (gaps[miss] - gaps[hit]) / len(X)
    one, three = (ReliefF(n_neighbors=1, n_jobs=n).fit(X, y).feature_importances_ for n in (1, 3))
    assert one == pytest.approx(expected, abs=1e-6)
    assert (one == three).all()


def test_weka_s_weights_for_leukemia(data):
    table = motifier.read_table(data / "tables" / "leukemia.arff.gz")
    expected = np.loadtxt(data / "tables" / "leukemia.relieff-weights.txt")
    assert ReliefF().fit(table.X, table.y).feature_importances_ == pytest.approx(expected, abs=1e-6)


def test_scikit_learn_checks():
    check_estimator(ReliefF(2), on_skip=None)
    check_estimator(SelectingClassifier(TreeClassifier(), ReliefF(2)), on_skip=None)


def test_keeps_a_frame_s_names_and_types(mixed):
    X, y = mixed
    pd.testing.assert_frame_equal(ReliefF(3).fit_transform(X, y), X[["length", "tissue", "signal"]])


def test_a_selecting_model_needs_only_its_columns(mixed, tmp_path):
    X, y = mixed
    SelectingClassifier(TreeClassifier(), ReliefF(3)).fit(X, y).save(tmp_path / "model")
    model, kept = motifier.load(tmp_path / "model"), X[["signal", "tissue", "length"]]
    plain = TreeClassifier().fit(X[["length", "tissue", "signal"]], y)
    for table in (X, kept, X.to_numpy()):
        assert (model.predict_proba(table) == plain.predict_proba(kept)).all()
    assert (
        model.explain(kept.iloc[0]) == model.explain(X.iloc[0].tolist()) == plain.explain(kept[:1])
    )
    assert model.to_text() == plain.to_text()


def test_unnamed_columns_keep_their_numbers():
    X = np.random.default_rng(0).random((60, 8))
    selecting = SelectingClassifier(TreeClassifier(), ReliefF(1))
    assert selecting.fit(sparse.csr_array(X), X[:, 5] > 0.5).model_.to_text().startswith("x5 <=")


def test_selection_inside_the_fold_finds_nothing_in_noise():
    X, y = np.random.default_rng(0).normal(size=(60, 4000)), np.arange(60) % 2
    forest = motifier.RandomForestClassifier()
    leaked = cross_val_score(forest, ReliefF(40).fit_transform(X, y), y).mean()
    assert cross_val_score(SelectingClassifier(forest, ReliefF(40)), X, y).mean() < 0.65 < leaked
