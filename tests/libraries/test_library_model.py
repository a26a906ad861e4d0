"""An imported library is a model like any other."""

import pickle
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from hmmer_oracle import parsed, text_of

import motifier


def read(path):
    return pd.read_csv(path, sep="\t")


def test_a_protein_is_called_by_its_best_hit(library, proteins):
    calls, found = library.model.classify(proteins, top=2), library.model.scan(proteins)
    best = found.sort_values("sequence_score").groupby("sequence").last()
    called = calls[calls.label.notna()]
    assert called.label.to_dict() == best.label.to_dict()
    assert called.name.to_dict() == best.name.to_dict()
    np.testing.assert_allclose(called.score[best.index], best.sequence_score, rtol=1e-5)
    assert (called.evalue < 1e-6).all() and called.confidence.between(0.99, 1).all()
    assert set(calls.note[calls.label.isna()]) == {"no hit in the library"}
    assert library.model.predict_proba(proteins).shape == (len(proteins), len(library.profiles))


def test_an_explanation_shows_residues_of_the_domain(library):
    query = "MKV" * 10 + library.ancestors[5]
    explanation = library.model.explain(query)
    assert explanation.label == "GF00005" and explanation.evidence
    for item in explanation.evidence:
        assert item.weight > 0 and all(30 <= place <= len(query) for place in item.positions)
    assert not library.model.explain("MKV").evidence


def test_inspect_shows_each_familys_patterns(library):
    patterns = library.model.inspect(2)
    assert patterns.groupby("name").size().to_dict() == {p.name: 2 for p in library.profiles}
    for row in patterns.itertuples():
        assert library.ancestors[int(row.label[2:])][row.column - 1] in row.pattern.split("-")[0]


def test_pickles_and_threads_change_nothing(library, proteins):
    with motifier.threads(1):
        expected = library.model.scan(proteins), library.model.classify(proteins)
    with motifier.threads(3):
        copy = pickle.loads(pickle.dumps(library.model))
        assert copy.scan(proteins).equals(expected[0])
        assert copy.classify(proteins).equals(expected[1])


@pytest.mark.parametrize("source", ["path", "imported"])
def test_the_commands_take_the_library_or_its_model(
    source, library, proteins, proteome, command, tmp_path
):
    path, out, page = getattr(library, source), tmp_path / "out", tmp_path / "page.html"
    model = motifier.load(path)
    command("predict", path, proteome, "-o", out, "--report", page)
    assert read(out).label.fillna("").tolist() == model.classify(proteins).label.fillna("").tolist()
    assert read(out).label.mode()[0] in page.read_text()

    command("scan", path, proteome, "-o", out, "--report", page, "--cut-tc", "--keep-overlaps")
    expected = model.scan(proteins, cutoff="tc", keep_overlaps=True)
    pd.testing.assert_frame_equal(
        read(out), expected.rename(columns={"sequence": "id"}), check_dtype=False, rtol=1e-4
    )
    assert expected.label.mode()[0] in page.read_text()


@pytest.mark.parametrize("name", ["explain", "inspect"])
def test_explain_and_inspect_with_their_pages(name, library, command, capfd, tmp_path):
    (tmp_path / "library").write_bytes(text_of(library.profiles[5]))
    (tmp_path / "in.faa").write_text(f">one\n{library.ancestors[5]}\n>none\nMKV\n")
    inputs = [tmp_path / "in.faa"] if name == "explain" else []
    command(name, tmp_path / "library", *inputs, "--report", tmp_path / "page.html")
    assert "GF00005" in capfd.readouterr().out
    assert "GF00005" in (tmp_path / "page.html").read_text()


def test_scan_writes_hmmscans_domain_table(library, proteome, command, tables, tmp_path):
    expected = tables("hmmscan", "--cut_ga", library.imported, proteome)[1]
    flags = "--format", "domtblout", "--keep-overlaps", "-o", tmp_path / "scan"
    command("scan", library.imported, proteome, *flags)
    assert parsed("", (tmp_path / "scan").read_text())[1].equals(expected)


def test_gff3(library, proteins, command, tmp_path):
    text = text_of(*library.profiles).replace(b"GF000", b"a;b=c,d%")
    (tmp_path / "library").write_bytes(text)
    proteins = {f"sp|{name};>%": text for name, text in list(proteins.items())[:20]}
    (tmp_path / "in").write_text("".join(f">{name}\n{text}\n" for name, text in proteins.items()))
    command(
        "scan", tmp_path / "library", tmp_path / "in", "--format", "gff3", "-o", tmp_path / "out"
    )
    version, *lines = (tmp_path / "out").read_text().splitlines()
    assert version == "##gff-version 3"

    expected, regions, ids = motifier.load(tmp_path / "library").scan(proteins), {}, set()
    rows = expected.itertuples()
    for line in lines:
        if line.startswith("##sequence-region"):
            _, name, first, last = line.split(" ")
            assert name not in regions
            regions[name] = int(first), int(last)
            continue
        row, (name, _, kind, start, end, score, *_, attributes) = next(rows), line.split("\t")
        assert (unquote(name), int(start), int(end)) == (row.sequence, row.start, row.end)
        assert regions[name] == (1, len(proteins[row.sequence])) and kind == "protein_match"
        named = dict(pair.split("=") for pair in attributes.split(";"))
        assert (unquote(named["Name"]), named["Alias"]) == (row.label, row.name)
        target = [*map(unquote, named["Target"].split(" "))]
        assert target == [row.label, str(row.profile_start), str(row.profile_end)]
        assert float(score) == pytest.approx(row.score, abs=0.051)
        assert float(named["evalue"]) == pytest.approx(row.evalue, rel=0.01, abs=0)
        ids.add(named["ID"])
    assert len(ids) == len(expected) > 20


@pytest.mark.parametrize("style", ["tsv", "gff3", "domtblout"])
def test_an_empty_input_gives_only_the_heading(style, library, command, tmp_path):
    (tmp_path / "in").touch()
    command("scan", library.imported, tmp_path / "in", "--format", style, "-o", tmp_path / "out")
    lines = (tmp_path / "out").read_text().splitlines()
    assert lines and all(line.startswith(("#", "id\t")) for line in lines)


@pytest.mark.parametrize(
    "options", [{"cutoff": "GA1"}, {"evalue": 0}, {"evalue": np.nan}, {"cutoff": "ga", "evalue": 1}]
)
def test_bad_options_are_refused(options, library):
    with pytest.raises(ValueError, match=r"must be|not both"):
        library.model.scan("MKV", **options)


def test_a_cluster_gives_the_same_bytes(
    library, proteins, proteome, command, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    monkeypatch.setattr("motifier.data.shards.SHARD_RESIDUES", 8_000)

    def results(*cluster):
        for name in "scan", "predict":
            command(name, library.imported, proteome, "-o", tmp_path / name, *cluster)
        return [(tmp_path / name).read_bytes() for name in ("scan", "predict")]

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **loopback) as cluster:
        assert results("--cluster", cluster.scheduler_address) == results()
        with motifier.use_cluster(cluster.scheduler_address):
            remote = library.model.scan(proteins)
    assert remote.equals(library.model.scan(proteins))
