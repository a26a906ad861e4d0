"""Model files that are wrong inside, though their checksum is right."""

import copy
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import motifier
from motifier.base import modelfile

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
def test_a_damaged_model_predicts_or_is_refused(path, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    X, faults = queries(motifier.load(path)), []
    assert len(motifier.load(path).classify(X)) == len(X)
    for how, spoilt in damaged(motifier.load(path)):
        modelfile.write(spoilt, tmp_path / "model")
        try:
            with suppress(ValueError):
                model = motifier.load(tmp_path / "model")
                model.predict(X), model.classify(X), list(model.explanations(X)), model.inspect()
        except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError) as error:
            faults.append(f"{how}: {error!r}")
    assert not faults, "\n".join(faults)


def test_a_foreign_part_inside_another_model_is_not_saved(tmp_path):
    forest = motifier.RotationForestClassifier(2, estimator=SVC())
    model = motifier.HierarchicalClassifier(forest).fit(np.eye(8), ["a/x", "a/y", "b", "b"] * 2)
    with pytest.raises(ValueError, match="cannot be saved: pickle it"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
