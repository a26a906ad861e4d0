import os
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motifier
from motifier.base import modelfile

MAPS = Path("/proc/self/maps")


@pytest.fixture(scope="module")
def model():
    estimator = motifier.BSCClassifier(gap=(0, 1), max_length=2, min_density=0)
    return estimator.fit(["MKWW", "WWLE", "MKHH", "HHLE"], [1, 1, 2, 2]).model_


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.motifier"
    model.save(path)
    return path.read_bytes()


@given(st.data())
def test_any_damage_is_refused(saved, tmp_path_factory, data):
    damaged, where = bytearray(saved), data.draw(st.integers(0, len(saved) - 1))
    if data.draw(st.booleans()):
        del damaged[where:]
    else:
        damaged[where] ^= data.draw(st.sampled_from([0x04, 0x40, 0x80]))
    path = tmp_path_factory.getbasetemp() / "bad.motifier"
    path.write_bytes(damaged)
    with pytest.raises(ValueError, match=r"damaged|not a motifier model|newer"):
        motifier.load(path)


def test_a_pickle_is_foreign(model, tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    with pytest.raises(ValueError, match="not a motifier model"):
        motifier.load(tmp_path / "model")


def test_a_newer_format_says_so(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(modelfile, "VERSION", modelfile.VERSION + 1)
        model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="newer motifier"):
        motifier.load(tmp_path / "model")


def test_an_open_model_survives_being_overwritten(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = motifier.load(tmp_path / "model")
    loaded.save(tmp_path / "model")
    assert loaded.predict(["AHHA", "AWWA"]).tolist() == [2, 1]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_pipe_gets_the_model_and_stays_a_pipe(tmp_path):
    model = motifier.NaiveBayes().fit([[0], [1]], ["a", "b"])
    model.save(tmp_path / "file")
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        model.save(pipe)
        assert reader.read() == (tmp_path / "file").read_bytes()
    assert pipe.is_fifo()


def test_labels_may_outgrow_the_header_of_the_container(tmp_path):
    labels = [letter * 30_000_000 for letter in "abcd"]
    motifier.TreeClassifier().fit([[0], [1], [2], [3]], labels).save(tmp_path / "model")
    assert motifier.load(tmp_path / "model").classes.tolist() == labels


@pytest.mark.skipif(not MAPS.exists(), reason="the system does not list what is mapped")
@pytest.mark.parametrize("saves_itself", [True, False])
@pytest.mark.parametrize("kind", ["calibrated", "bsc", "selection", "pattern-features"])
def test_saving_where_a_mapped_file_cannot_be_replaced(
    model, kind, saves_itself, tmp_path, monkeypatch
):
    def replace(draft, target):
        if str(target) in MAPS.read_text():
            raise PermissionError("the file is in use")
        os.replace(draft, target)  # noqa: PTH105

    path = shutil.copy(Path(__file__).parents[1] / "saved" / f"{kind}.motifier", tmp_path / "model")
    loaded = motifier.load(path)
    X = np.zeros((1, loaded.schema.width)) if loaded.takes == "table" else ["ACGTTGCAAC"]
    before = loaded.classify(X)
    assert str(path) in MAPS.read_text()
    monkeypatch.setattr(Path, "replace", replace)
    (loaded if saves_itself else model).save(path)
    assert loaded.classify(X).equals(before)


def test_on_windows_a_model_is_not_mapped(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    monkeypatch.setattr(modelfile, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.delattr(modelfile, "mmap")
    assert motifier.load(tmp_path / "model").predict(["AHHA", "AWWA"]).tolist() == [2, 1]
