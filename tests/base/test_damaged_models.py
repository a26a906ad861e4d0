"""Model files that are wrong inside, though their checksum is right."""

import copy
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import motifier
from motifier.base import modelfile
from motifier.models.motif.search import ProfileModel

SAVED = sorted((Path(__file__).parents[1] / "saved").glob("*.motifier"))
SEQUENCES = [*motifier.generate_families(3, 4).sequences, "AWCHWA"]


def damaged(value):
    """Each way to spoil one part of a value: where and how, and the result."""
    yield " is None", None
    yield " is text", "x"
    if isinstance(value, modelfile.Saved):
        for name in (field.name for field in fields(value) if field.name != "training"):
            for how, part in damaged(getattr(value, name)):
                spoilt = copy.copy(value)
                setattr(spoilt, name, part)
                yield f".{name}{how}", spoilt
    elif isinstance(value, dict):
        for key in value:
            yield f" lacks {key}", {other: value[other] for other in value if other != key}
            yield from ((f"[{key}]{how}", value | {key: part}) for how, part in damaged(value[key]))
    elif isinstance(value, list | np.ndarray):
        yield from (
            (" is empty", value[:0]),
            (" is short", value[:-1]),
            (" is reversed", value[::-1]),
        )
        if isinstance(value, np.ndarray):
            yield from damaged_array(value)
        elif value:
            yield from ((f"[0]{how}", [part, *value[1:]]) for how, part in damaged(value[0]))
    elif isinstance(value, int | float):
        yield from ((f" is {number}", number) for number in (0, -1, 2**31 - 1, 2**70, np.nan))


def damaged_array(array):
    yield " has an extra dimension", array[..., None]
    yield " is long", np.concatenate([array, array])
    if array.dtype.kind in "iuf" and array.size:
        yield " is float16", array.astype(np.float16)
        for extreme in (
            (0, np.nan, -1) if array.dtype.kind == "f" else (0, np.iinfo(array.dtype).max)
        ):
            yield f" is all {extreme}", np.full_like(array, extreme)
            spoilt = array.copy()
            spoilt.flat[-1] = extreme
            yield f" ends in {extreme}", spoilt


def queries(model):
    if model.takes == "sequences":
        return SEQUENCES
    schema = getattr(model, "flat", model).schema
    cells = {column: [values[0], values[-1], None] for column, values in schema.categories.items()}
    return pd.DataFrame({schema.name(i): cells.get(i, [0, 5, np.nan]) for i in range(schema.width)})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_damaged_model_predicts_or_is_refused(path, tmp_path):
    assert_survives_damage(motifier.load(path), tmp_path / "model")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["trained", "imported"])
def test_damaged_profiles_scan_or_are_refused(kind, tmp_path, monkeypatch):
    for module in "library", "search":  # So small a model would go without its index.
        monkeypatch.setattr(f"motifier.models.motif.{module}.MIN_INDEXED_COLUMNS", 0)
    records = motifier.generate_families(3, 12)
    model = motifier.MotifClassifier().fit(records.sequences, records.labels).model_
    if kind == "imported":
        motifier.export_hmms(model, tmp_path / "library")
        (tmp_path / "clans").write_text("family1\tclan\n")
        model = motifier.import_hmms(tmp_path / "library", tmp_path / "clans")
    X = [records.sequences[0], "".join(records.sequences[1:3]), "MKV"]
    assert model.index is not None and len(model.scan(X)) == 3
    assert_survives_damage(model, tmp_path / "model", X)


def assert_survives_damage(whole, path, X=None):
    X, faults = X or queries(whole), []
    assert len(whole.classify(X)) == len(X)
    for how, spoilt in damaged(whole):
        with patch("os.fsync"):
            modelfile.write(spoilt, path)
        try:
            with suppress(ValueError):
                model = motifier.load(path)
                model.predict(X), model.classify(X), list(model.explanations(X)), model.inspect()
                if isinstance(model, ProfileModel):
                    model.scan(X), motifier.export_hmms(model, path.with_suffix(".hmm"))
        except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError) as error:
            faults.append(f"{how}: {error!r}")
    assert not faults, "\n".join(faults)


def test_a_foreign_part_inside_another_model_is_not_saved(tmp_path):
    forest = motifier.RotationForestClassifier(2, estimator=SVC())
    model = motifier.HierarchicalClassifier(forest).fit(np.eye(8), ["a/x", "a/y", "b", "b"] * 2)
    with pytest.raises(ValueError, match="cannot be saved: pickle it"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
