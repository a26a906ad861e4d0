"""Every table whose columns have names is matched by them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import motifier

RANDOM = np.random.default_rng(0)
LABELS = np.array(["low", "high"] * 30)
COLUMNS = {
    "signal": (LABELS == "high") + RANDOM.normal(0, 0.1, 60),
    "noise": RANDOM.normal(0.5, 0.5, 60),
    "colour": RANDOM.choice(["red", "blue"], 60).tolist(),
}
SWAPPED = {name: COLUMNS[name] for name in ("noise", "signal", "colour")}

FORMS = {
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "columns": dict,
    "rows": lambda columns: pd.DataFrame(columns).to_dict("records"),
    "structured": lambda columns: pd.DataFrame(columns).to_records(index=False),
    "numbered": lambda columns: pd.DataFrame(columns).rename(columns=list(COLUMNS).index),
    "two levels": lambda columns: pd.DataFrame({("a", name): columns[name] for name in columns}),
}
ESTIMATORS = [
    motifier.NaiveBayes(),
    motifier.TreeClassifier(),
    motifier.RotationForestClassifier(),
    motifier.SelectingClassifier(motifier.NaiveBayes(), motifier.ReliefF(2)),
    motifier.HierarchicalClassifier(motifier.NaiveBayes()),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_swapped_columns_give_the_results_of_pandas(estimator, form, tmp_path):
    expected = estimator.fit(pd.DataFrame(COLUMNS), LABELS).predict_proba(pd.DataFrame(COLUMNS))
    estimator.fit(form(COLUMNS), LABELS).save(tmp_path / "model")
    model = motifier.load(tmp_path / "model")
    assert model.predict_proba(form(SWAPPED)) == pytest.approx(expected)
    assert [reason.label for reason in model.explanations(form(SWAPPED))] == LABELS.tolist()


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_missing_column_is_named(form):
    estimator = motifier.NaiveBayes().fit(form(COLUMNS), LABELS)
    with pytest.raises(ValueError, match="lacks the model's column"):
        estimator.predict(form({name: COLUMNS[name] for name in ("noise", "colour")}))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_folds_are_cut_from_any_form(form):
    expected = motifier.evaluate("c45", pd.DataFrame(COLUMNS), LABELS, folds=2)
    assert motifier.evaluate("c45", form(COLUMNS), LABELS, folds=2) == expected


def test_a_table_without_names_goes_by_position():
    frame = pd.DataFrame(COLUMNS)
    for trained in frame, frame.set_axis([2, 0, 1], axis=1):
        estimator = motifier.NaiveBayes().fit(trained, LABELS)
        assert estimator.score(frame.to_numpy(), LABELS) == 1
    assert estimator.fit(frame, LABELS).score(pd.DataFrame(frame.to_numpy()), LABELS) == 1


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame])
def test_a_selector_takes_its_columns_by_name(form):
    kept = motifier.ReliefF(1).fit(form(COLUMNS), LABELS).transform(form(SWAPPED))
    assert isinstance(kept, form)
    assert list(kept.columns) == ["signal"]


def test_missing_cells_of_polars_are_those_of_pandas():
    columns = {"a": [1, None, 3, 4], "b": ["x", None, "y", "y"], "c": [True, None, False, False]}
    polars = pl.DataFrame(columns).with_columns(pl.col("b").cast(pl.Categorical))
    first, second = (
        motifier.NaiveBayes().fit(X, [*"ppqq"]).predict_proba(X)
        for X in (polars, pd.DataFrame(columns))
    )
    assert first == pytest.approx(second)
