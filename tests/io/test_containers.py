"""Sequences in any container give the same results, under the caller's index or ids."""

import gzip
import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyhmmer
import pytest
from Bio import SeqIO

import motifier

RECORDS = motifier.generate_families(families=3, sequences=60, seed=3)
IDS, SEQUENCES, LABELS = RECORDS.ids, RECORDS.sequences, RECORDS.labels
BY_ID = dict(zip(IDS, SEQUENCES, strict=True))
NUCLEOTIDES = "GATTACAGGCTTAACCGTAGCATG" * 5


def easel(path, **options):
    with pyhmmer.easel.SequenceFile(path, **options) as file:
        return file.read_block()


WITH_IDS = {
    "series": lambda path: pd.Series(BY_ID),
    "one column": lambda path: pd.Series(BY_ID).to_frame("protein"),
    "pandas": lambda path: pd.DataFrame({"note": "x", "Sequence": SEQUENCES}, IDS),
    "polars": lambda path: pl.DataFrame({"sequence": SEQUENCES, "id": IDS}),
    "dict": lambda path: BY_ID,
    "records": lambda path: RECORDS,
    "batches": lambda path: motifier.iter_sequences(path, batch_size=7),
    "path": Path,
    "name": str,
    "names": lambda path: [str(path)],
    "biopython": lambda path: SeqIO.parse(path, "fasta"),
    "biopython dict": lambda path: SeqIO.to_dict(SeqIO.parse(path, "fasta")),
    "pyhmmer": easel,
    "pyhmmer digital": lambda path: easel(path, digital=True),
}
WITHOUT_IDS = {
    "array": lambda path: np.array(SEQUENCES),
    "bytes": lambda path: (sequence.encode() for sequence in SEQUENCES),
    "polars series": lambda path: pl.Series(SEQUENCES),
    "values": lambda path: BY_ID.values(),
}
FORMS = WITH_IDS | WITHOUT_IDS


def write(path, records):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
    return path


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("containers") / "proteins.faa", BY_ID.items())


@pytest.fixture(scope="module")
def flat():
    return motifier.MotifClassifier().fit(SEQUENCES, LABELS).model_


@pytest.fixture(scope="module")
def hierarchical():
    estimator = motifier.HierarchicalClassifier(motifier.MotifClassifier(), {"family1": "clan"})
    return estimator.fit(SEQUENCES, LABELS).model_


@pytest.mark.parametrize("kind", ["flat", "hierarchical"])
@pytest.mark.parametrize("form", FORMS)
def test_results_carry_the_ids(kind, form, path, request):
    model, given = request.getfixturevalue(kind), lambda: FORMS[form](path)
    ids = IDS if form in WITH_IDS else list(range(len(IDS)))
    calls, expected = model.classify(given()), model.classify(SEQUENCES)
    assert calls.index.tolist() == ids
    assert calls.reset_index(drop=True).equals(expected)
    assert model.predict(given()).tolist() == model.predict(SEQUENCES).tolist()
    domains, expected = model.scan(given()), model.scan(SEQUENCES)
    assert len(domains) > 50
    assert domains["sequence"].tolist() == [ids[place] for place in expected["sequence"]]
    assert next(model.explanations(given())).id == (ids[0] if form in WITH_IDS else None)
    assert set(motifier.occurrences("L", given())["sequence"]) == set(ids)


@pytest.mark.parametrize("form", FORMS)
def test_any_container_trains_and_is_evaluated(form, path):
    rules = motifier.BSCClassifier(gap=(0, 0), max_length=3, min_density=0)
    for estimator in rules, motifier.HierarchicalClassifier(rules):
        expected = estimator.fit(SEQUENCES, ["", *LABELS[1:]]).inspect()
        assert estimator.fit(FORMS[form](path), ["", *LABELS[1:]]).inspect().equals(expected)
    scores = [motifier.evaluate(rules, X, LABELS, folds=2) for X in (FORMS[form](path), SEQUENCES)]
    assert scores[0] == scores[1]


def test_labels_may_be_a_mapping_from_the_ids(flat):
    labels = dict(zip(IDS[::-1], LABELS[::-1], strict=True))
    assert motifier.MotifClassifier().fit(BY_ID, labels).inspect().equals(flat.inspect())


def test_calls_can_be_assigned_to_the_frame_that_they_came_from(flat):
    frame = pd.DataFrame({"sequence": SEQUENCES, "size": range(60)}, [9, 9, 4] * 20)
    frame["call"] = flat.classify(frame["sequence"], min_confidence=0)["label"]
    assert frame["call"].tolist() == flat.predict(SEQUENCES).tolist()
    table = motifier.NaiveBayes().fit(frame[["size"]], LABELS)
    assert table.classify(frame[["size"]]).index.equals(frame.index)


def test_one_record_is_not_taken_for_its_letters(flat, path):
    record = next(SeqIO.parse(path, "fasta"))
    assert flat.classify(record).index.tolist() == [IDS[0]]
    assert len(flat.classify(record.seq)) == 1
    assert flat.explain(record) == flat.explain(SEQUENCES[0])


def test_the_name_of_a_file_is_never_taken_for_residues(flat, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ecoli.faa", "proteins", "ecoli.mine":
        os.link(path, name)
        assert flat.scan(name).equals(flat.scan(RECORDS))
    for name in "ecolli.faa", "ECOLI.FASTA.GZ":
        with pytest.raises(FileNotFoundError, match=name):
            flat.scan(name)
    for mixed in [SEQUENCES[0], "ecoli.mine"], {"a": "proteins"}, pd.Series(["ecoli.faa"]):
        with pytest.raises(ValueError, match="names a file"):
            flat.classify(mixed)
    with pytest.raises(ValueError, match="expected one sequence; got 60"):
        flat.explain("ecoli.faa")
    assert flat.explain("MKV..w.he").sequence == "MKVWHE"


@pytest.mark.parametrize("place", ["first", "last"])
def test_a_stray_record_gets_a_note_wherever_it_stands(cli, flat, place, tmp_path):
    flat.save(tmp_path / "model")
    # So long that it is alone in its batch.
    records = [("stray", NUCLEOTIDES * 20_000), *list(BY_ID.items())[:3]]
    path = write(tmp_path / "queries", records if place == "first" else records[::-1])
    rows = cli("predict", tmp_path / "model", path).stdout.splitlines()[1:]
    assert [row.split("\t")[0] for row in rows if "like a nucleotide" in row] == ["stray"]
    assert len(rows) == 4
    for given in lambda batch: batch, lambda batch: batch.sequences:
        calls = pd.concat(flat.classify(given(b)) for b in motifier.iter_sequences(path, 1))
        assert (calls["note"] == "looks like a nucleotide sequence").sum() == 1


@pytest.mark.parametrize("reads", [[NUCLEOTIDES], [NUCLEOTIDES[:30]] * 9])
def test_an_input_of_the_other_alphabet_is_refused(reads):
    model = motifier.BSCClassifier(gap=(0, 0), max_length=2, min_density=0).fit(SEQUENCES, LABELS)
    with pytest.raises(ValueError, match="look like nucleotide sequences"):
        model.classify(reads)


def test_a_stray_record_neither_decides_nor_stops_training():
    estimator = motifier.HierarchicalClassifier(motifier.MotifClassifier())
    estimator.fit([*SEQUENCES[:9], NUCLEOTIDES * 200], [*LABELS[:9], "stray"])
    assert estimator.model_.training["alphabet"] == "protein"


def test_names_stay_under_a_hierarchy(cli, tmp_path):
    (seed := tmp_path / "seed.sto").write_text(
        "".join(
            f"# STOCKHOLM 1.0\n#=GF ID {name}\n#=GF AC PF0000{number}\nrow {sequence}\n//\n"
            for number, (name, sequence) in enumerate(list(BY_ID.items())[:2])
        )
    )
    (parents := tmp_path / "clans.tsv").write_text("PF00000\tCL1\n")
    cli("train", seed, "--parents", parents, "--model", "motif", "-o", tmp_path / "model")
    model = motifier.load(tmp_path / "model")
    assert model.scan(seed)["name"].tolist() == IDS[:2]
    assert set(model.inspect()["name"]) == set(IDS[:2])
    assert "name" in cli("scan", tmp_path / "model", seed).stdout.splitlines()[0].split("\t")


def test_an_open_file_is_read_and_not_taken_for_a_list_of_paths(tmp_path):
    (path := tmp_path / "a.fa.gz").write_bytes(gzip.compress(b">a x\nMKV\n"))
    with gzip.open(path, "rt") as text, gzip.open(path) as binary:
        assert motifier.read_sequences(text).sequences == ["MKV"]
        assert motifier.read_sequences([binary, io.StringIO(">b\nGH")]).ids == ["a", "b"]
    assert motifier.read_table(io.StringIO("x,class\n1,a\n2,b\n")).y.tolist() == ["a", "b"]
