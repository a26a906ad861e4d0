import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import uniform
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.tree import DecisionTreeClassifier

import motifier
from motifier.base.registry import MODELS
from motifier.evaluation import sample as sample_module
from motifier.evaluation.grids import default_grid, settings_of
from motifier.evaluation.sample import Sample
from motifier.mining.miner import Miner
from motifier.models import features
from motifier.models.pipeline import as_estimator, compose
from motifier.report.pages import write_tuning

WINE = load_wine(return_X_y=True)


@pytest.fixture(scope="module")
def records():
    return motifier.generate_families(families=3, sequences=90)


def test_it_is_a_grid_search_within_each_fold():
    X, y = WINE
    estimator, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3, 5]}
    found, sample = motifier.tune(estimator, X, y, grid, folds=3), Sample.of(X, y)
    plain = GridSearchCV(estimator, grid, cv=sample.splits(3, 1, 0)).fit(X, y)
    assert found.best_params == plain.best_params_
    assert np.allclose(found.candidates["score"], plain.cv_results_["mean_test_score"])
    assert (found.best_estimator.predict(X) == plain.predict(X)).all()

    predicted = np.empty_like(y)
    for training, held_out in sample.splits(3, 1, 0):
        inner = Sample.of(X[training], y[training]).splits(3, 1, 0)
        search = GridSearchCV(estimator, grid, cv=inner).fit(X[training], y[training])
        predicted[held_out] = search.predict(X[held_out])
    assert found.nested.predictions["predicted"].tolist() == predicted.tolist()


@pytest.mark.parametrize(
    ("name", "grid", "miner"),
    [
        ("bsc", {"top_k": [1, 10], "match": ["density", "occurrence"]}, (Miner, "rules")),
        ("c45", {"max_depth": [1, 2, 3, 4]}, (features, "choose_patterns")),
    ],
)
def test_mining_is_reused_exactly(records, monkeypatch, name, grid, miner):
    settings = {"gap": (0, 1), "max_length": 3, "min_density": 0.004}
    estimator = as_estimator(compose(name, settings, holds="sequences"))
    calls, mine = [], getattr(*miner)
    monkeypatch.setattr(*miner, lambda *arguments: calls.append(1) or mine(*arguments))

    def scores(grid):
        found = motifier.tune(estimator, records.sequences, records.labels, grid, folds=2)
        return found.candidates

    together = scores(grid)
    assert len(calls) == 3 * (3 + 1)
    assert together["score"].nunique() > 1
    for _, row in together.iterrows():
        assert scores({key: [row[key]] for key in grid})["score"][0] == row["score"]


def test_a_trainer_is_tuned_as_its_estimator_is():
    trainer = compose("c45", hierarchy="/", select="relieff:5")
    grid = {"max_depth": [1, 3], "min_class_size": [1, 35]}
    plain, full = (motifier.tune(e, *WINE, grid, folds=2) for e in (trainer, as_estimator(trainer)))
    assert plain.candidates["score"].nunique() > 2
    assert plain.candidates["score"].equals(full.candidates["score"])
    assert (plain.best_params, plain.nested) == (full.best_params, full.nested)


def test_a_failing_setting_is_reported_and_passed_over(caplog):
    found = motifier.tune(motifier.TreeClassifier(), *WINE, {"max_depth": [-1, 2]})
    assert found.best_params == {"max_depth": 2}
    assert "max_depth=-1 failed" in caplog.text
    with pytest.raises(ValueError, match=r"every setting failed.*max_depth"):
        motifier.tune(motifier.TreeClassifier(), *WINE, {"max_depth": [-1]})
    with pytest.raises(ValueError, match="no parameter depth"):
        motifier.tune(motifier.TreeClassifier(), *WINE, {"depth": [1]})


def test_candidates_are_drawn_from_the_grid():
    found = motifier.tune("cart", *WINE, {"max_depth": range(1, 50)}, candidates=3)
    assert found.curve("max_depth")["max_depth"].is_monotonic_increasing
    assert len(found.candidates) == 3


def test_settings_are_listed_and_drawn_without_repeats():
    grid = [{"b": [1, 2, 3], "a": ["x", "y"]}, {}, {"c": range(4)}]
    every = settings_of(grid)
    assert every == list(ParameterGrid(grid)) == settings_of(grid, candidates=99)
    draws = [[*map(every.index, settings_of(grid, 5, seed))] for seed in range(20)]
    assert {len(set(drawn)) for drawn in draws} == {5}
    assert {index for drawn in draws for index in drawn} == set(range(len(every)))
    assert len(settings_of(dict.fromkeys("abc", range(10**5)), candidates=2)) == 2


def test_candidates_may_come_from_a_distribution():
    grid = {"min_gain": uniform(0, 0.1), "max_depth": [2, 3]}
    drawn = settings_of(grid, candidates=20, seed=1)
    assert drawn == settings_of(grid, candidates=20, seed=1)
    assert len({setting["min_gain"] for setting in drawn}) == 20
    assert {setting["max_depth"] for setting in drawn} == {2, 3}
    with pytest.raises(TypeError, match="list of values for min_gain"):
        settings_of(grid)


@pytest.mark.parametrize("sequences", [["ACGTTGCAACGT", "GGCATTACGATC"], ["MKVLEEIF", "MPQWYHEL"]])
def test_the_density_grid_holds_the_default_of_each_alphabet(sequences):
    model, labels = motifier.DensityClassifier(), ["a", "b"]
    lengths = [grid["max_length"][0] for grid in default_grid(model, sequences)]
    assert model.fit(sequences, labels).model_.training["max_length"] in lengths
    for length in lengths:
        model.set_params(max_length=length).fit(sequences, labels)


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"auto", "motif"}))
def test_default_grids_leave_set_parameters_alone(records, name):
    estimator = as_estimator(compose(name, holds="sequences"))
    [key, *_] = default_grid(estimator, records.sequences)[0]
    assert all(key not in rest for rest in default_grid(estimator, records.sequences, fixed=[key]))


def test_a_model_without_parameters_is_scored_as_it_is(records, tmp_path, caplog):
    data = motifier.AutoClassifier(), records.sequences, records.labels
    found = motifier.tune(*data, folds=2, inner_folds=2)
    assert found.nested == motifier.evaluate(*data, folds=2) and "as it is" in caplog.text
    write_tuning(tmp_path / "page.html", found)
    assert "no parameter changed" in (tmp_path / "page.html").read_text()


def test_folds_survive_the_journey_to_a_cluster(records, monkeypatch):
    def run():
        data = as_estimator(compose("knn", holds="sequences")), records.sequences, records.labels
        return motifier.tune(*data, {"n_neighbors": [1, 9]}, folds=2).nested.predictions

    def spread(function, shared, items):
        work = (pickle.loads(pickle.dumps((function, shared, item))) for item in items)
        return (pickle.loads(pickle.dumps(task(*rest))) for task, *rest in work)

    here = run()
    monkeypatch.setattr(sample_module, "on_cluster", lambda: True)
    monkeypatch.setattr(sample_module, "spread", spread)
    pd.testing.assert_frame_equal(run(), here)


def test_the_command_saves_the_best_model(cli, records, tmp_path):
    fasta, model = tmp_path / "a.fasta", tmp_path / "m"
    rows = zip(records.labels, records.sequences, strict=True)
    fasta.write_text("".join(">s {}\n{}\n".format(*row) for row in rows))
    options = "--model", "bsc", "--min-density", 0, "--folds", 2, "--json", "-o", model
    grid = "--grid", "gap=0:0,0:1", "--grid", "max-length=1,5"
    found = json.loads(cli("tune", fasta, *options, *grid).stdout)
    assert found["best_params"]["max_length"] == 5 and len(found["candidates"]) == 4
    training = motifier.load(model).training
    assert training["max_length"] == 5
    assert training["nested_accuracy"] == pytest.approx(found["nested"]["accuracy"], abs=1e-4)
    assert "it has gap" in cli("tune", fasta, *options, "--grid", "gaps=1", status=2).stderr
