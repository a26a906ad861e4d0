"""What the default model finds in classes that are not families."""

import json
import logging
import re

import numpy as np
import pytest

import motifier
from motifier.data.batch import reverse_complement
from motifier.models.motif.trainer import MotifTrainer


def first_row(model, label="yes"):
    return model.inspect().query("label == @label").iloc[0]


@pytest.mark.parametrize(
    ("alphabet", "motif", "name"),
    [
        ("protein", "GxxxxGKST", "G-x(4)-G-K-S-T"),
        ("protein", "LxxxAxxxxGxxLxxxxxE", "L-x(3)-A-x(4)-G-x(2)-L-x(5)-E"),
        ("protein", "W?C?H?D?K", "W-x(0,2)-C-x(0,2)-H-x(0,2)-D-x(0,2)-K"),
        ("dna", "GATTxxxACAGC", "G-A-T-T-x(3)-A-C-A-G-C"),
    ],
)
def test_a_planted_motif_is_found_and_listed_first(generator, alphabet, motif, name, monkeypatch):
    monkeypatch.delattr(MotifTrainer, "_pilot")  # Nothing is related, so none is paid for.
    g = generator(alphabet)
    train, test = g.split(lambda: g.plant(motif, g.noise(80, 200)), lambda: g.noise(80, 200))
    model = motifier.AutoClassifier().fit(*train)
    assert model.score(*test) >= 0.97
    row = first_row(model)
    assert (row.pattern, row.start, row.end) == (name, None, None)
    assert row.support > 0.98
    assert row.others < 0.03


def test_a_hundred_examples_are_enough_for_the_whole_motif(generator):
    g = generator()
    train, test = g.split(lambda: g.plant("GxxxxGKST", g.noise(200)), lambda: g.noise(200), 200)
    model = motifier.AutoClassifier().fit(*train)
    assert model.score(*test) >= 0.97
    assert first_row(model).pattern == "G-x(4)-G-K-S-T"


def test_a_retention_signal_counts_only_at_the_end(generator):
    g = generator()
    train, test = g.split(
        lambda: g.noise(80, 200) + "KDEL", lambda: g.plant("KDEL", g.noise(84, 204), (0, 70))
    )
    model = motifier.AutoClassifier().fit(*train)
    assert model.score(*test) >= 0.97
    row, best = first_row(model), model.explain(query := test[0][0]).evidence[0]
    assert (row.pattern, row.start, row.end) == ("K-D-E-L", -4, -1)
    assert (best.pattern, best.positions) == ("K-D-E-L", tuple(len(query) + np.arange(-3, 1)))


def test_each_of_several_classes_gets_its_own_motif(generator):
    g, motifs = generator(), ["CxxCHW", "WNxxxYM", "HxHxDF", "QQxPxxC", "MYxFxK"]
    sequences = [g.plant(motif, g.noise(60, 120)) for motif in motifs * 200]
    model = motifier.DensityClassifier().fit(sequences[:750], motifs * 150)
    assert model.score(sequences[750:], motifs * 50) >= 0.97
    for motif in motifs:
        assert re.sub("[^A-Z]", "", first_row(model, motif).pattern) == motif.replace("x", "")


def test_evidence_without_support_is_left_out_and_noise_gets_no_calls(generator):
    g = generator()
    train, _ = g.split(lambda: g.plant("GxxxxGKST", g.noise(80, 200)), lambda: g.noise(80, 200))
    assert motifier.DensityClassifier().fit(*train).model_.training["evidence"] == "patterns"
    train, test = g.split(lambda: g.noise(80, 200), lambda: g.noise(80, 200))
    model = motifier.DensityClassifier().fit(*train)
    assert model.classify(test[0]).label.notna().mean() < 0.02


def test_confidence_is_calibrated(generator):
    g = generator()

    def sometimes(share):
        sequence = g.noise(50, 100)
        return g.plant("WxCxxHK", sequence) if g.random.random() < share else sequence

    train, (queries, labels) = g.split(lambda: sometimes(0.8), lambda: sometimes(0.2), 2000)
    calls = motifier.DensityClassifier().fit(*train).classify(queries, 0)
    accuracy = (calls.label == labels).mean()
    assert accuracy > 0.7  # No model can pass 0.8.
    assert abs(calls.confidence.mean() - accuracy) < 0.04


def test_a_box_in_windows_is_named_with_its_place(windows, window_model):
    queries, labels = windows[1]
    assert (window_model.predict(queries) == labels).mean() >= 0.97
    row = first_row(window_model)
    assert "T-A-T-A-A-A" in row.pattern
    assert 19 <= row.start < row.end <= 30
    best = window_model.explain(queries[0]).evidence[0]
    assert "TATAAA" in "".join(queries[0][position - 1] for position in best.positions)
    assert 19 <= min(best.positions) < max(best.positions) <= 30


def test_oriented_windows_are_read_on_the_given_strand(windows, caplog):
    train, (queries, _) = windows
    with caplog.at_level(logging.INFO, "motifier"):
        model = motifier.AutoClassifier().fit(*train)
    assert model.model_.training["strands"] == "given"
    assert "the given strand only" in caplog.text

    model.set_params(both_strands=True).fit(*train)
    assert model.model_.training["strands"] == "both"
    others = list(map(reverse_complement, queries))
    np.testing.assert_array_equal(model.predict_proba(queries), model.predict_proba(others))


def test_the_commands_say_the_strand_and_the_place(cli, windows, tmp_path):
    fasta, model = tmp_path / "windows.fa", tmp_path / "model"
    records = enumerate(zip(*windows[0], strict=True))
    fasta.write_text("".join(f">s{row} {label}\n{text}\n" for row, (text, label) in records))
    assert "given strand" not in cli("train", fasta, "-o", model, "--both-strands").stderr
    assert motifier.load(model).both_strands
    assert "given strand" in cli("train", fasta, "-o", model).stderr
    lines = cli("inspect", model, "--top", 1).stdout.splitlines()
    assert "# strands: given" in lines
    label, pattern, _, start, end, *_ = lines[-1].split("\t")
    assert (label, "T-A-T-A-A-A" in pattern) == ("yes", True)
    assert 19 <= int(start) < int(end) <= 30


def test_a_query_of_another_length_is_not_called(windows, window_model):
    calls = window_model.classify([windows[1][0][0], "ACGT" * 5 + windows[1][0][0]])
    assert calls.label.notna().tolist() == [True, False]
    assert calls.note[1] == "not a window of 60 bases"


def test_reads_of_one_length_keep_the_same_call_from_either_strand(generator):
    g = generator("dna")
    train, (reads, _) = g.split(lambda: g.plant("GATTACAG", g.noise(100)), lambda: g.noise(100))
    model, others = motifier.AutoClassifier().fit(*train), list(map(reverse_complement, reads))
    np.testing.assert_array_equal(model.predict_proba(reads), model.predict_proba(others))
    assert model.classify([reads[0] + "ACGT"]).label[0] == "yes"
    forward, reverse = (model.explain(read[0]).evidence[0] for read in (reads, others))
    assert forward.positions == tuple(101 - position for position in reverse.positions[::-1])


def test_homology_and_patterns_are_combined_where_both_help(generator):
    # Half of the sequences come in small families; the others show their class by a motif.
    g, motifs = generator(), {"a": "CxxCHW", "b": "WNxxYM"}
    labels = ["a", "b"] * 1000
    ancestors = [g.noise(100) for _ in range(250)]
    sequences = [
        "".join(g.noise(1) if g.random.random() < 0.3 else at for at in ancestors[row % 250])
        if row % 500 < 250
        else g.plant(motifs[label], g.noise(100))
        for row, label in enumerate(labels)
    ]
    model = motifier.AutoClassifier().fit(sequences[:1500], labels[:1500])
    assert model.model_.training["chosen"] == "motif"
    assert model.model_.composition.sites
    assert 0 < model.model_.composition_weight <= np.log(2)
    is_right = model.predict(sequences[1500:]) == labels[1500:]
    assert min(is_right[:250].mean(), is_right[250:].mean()) > 0.93


def test_the_model_is_the_same_on_any_threads_and_after_saving(windows, window_model, tmp_path):
    motifier.AutoClassifier(n_jobs=1).fit(*windows[0]).save(tmp_path / "model")
    loaded, queries = motifier.load(tmp_path / "model"), windows[1][0]
    assert loaded.classify(queries).equals(window_model.classify(queries))
    assert loaded.inspect().equals(window_model.inspect())
    assert loaded.explain(queries[0]) == window_model.explain(queries[0])


@pytest.mark.parametrize(
    ("name", "least"),
    [("promoter-tata", 0.97), ("promoter-ecoli", 0.93), ("signal-peptide", 0.96)],
)
def test_accuracy_on_real_traits(data, name, least):
    records = motifier.read_sequences(data / f"traits/{name}.train.fasta.gz")
    is_held = np.random.default_rng(0).random(len(records)) < 0.25
    X, y = np.array(records.sequences, object), np.array(records.labels)
    model = motifier.AutoClassifier().fit(X[~is_held], y[~is_held])
    assert model.model_.training["chosen"] == "density"
    assert model.score(X[is_held], y[is_held]) >= least
    if name == "promoter-tata":
        row = first_row(model, "promoter")
        assert "T-A-[AT]-A" in row.pattern or "T-A-T-A" in row.pattern
        assert 160 < row.start < row.end < 182  # Transcription starts at 201.


def test_twenty_sequences_are_told_apart_as_a_trait_or_as_families(generator):
    g = generator()
    train, test = g.split(lambda: g.noise(150) + "EK" * 3, lambda: g.noise(150) + "QS" * 3, 20)
    shuffled = ["".join(g.random.permutation(list(text))) for text in train[0]]
    assert motifier.AutoClassifier().fit(shuffled, train[1]).model_.training["chosen"] == "density"
    families = motifier.generate_families(families=2, sequences=20)
    assert motifier.AutoClassifier().fit(families).model_.training["chosen"] == "motif"
    # One sequence to a class is a reference to search, however unrelated they are.
    assert motifier.AutoClassifier().fit(test[0], range(20)).model_.training["chosen"] == "motif"


def test_many_classes_each_get_their_motif(generator):
    g = generator()
    motifs = [g.noise(5) for _ in range(40)]
    sequences = [g.plant(motif, g.noise(80)) for motif in motifs * 40]
    model = motifier.AutoClassifier().fit(sequences[:1200], motifs * 30)
    assert model.model_.training["chosen"] == "density"
    assert model.score(sequences[1200:], motifs * 10) >= 0.97


def test_a_rare_class_of_windows_is_read_on_the_given_strand(generator):
    g, labels = generator("dna"), ["yes"] * 100 + ["no"] * 7900

    def window(label):
        text = g.noise(40)
        return g.plant("AGGAGG", text, (10, 11)) if label == "yes" else text

    sequences = list(map(window, labels))
    sequences[100:160] = map(reverse_complement, sequences[:60])
    assert motifier.DensityClassifier().fit(sequences, labels).model_.training["strands"] == "given"


def test_confidence_is_calibrated_where_the_pilot_sees_little(generator, monkeypatch):
    monkeypatch.setattr("motifier.models.density.trainer._PILOT_SIZE", 1200)
    g = generator("dna")
    chances = {"yes": [0.33, 0.17, 0.17, 0.33], "no": [0.25] * 4}
    labels = ["yes", "no"] * 8000
    sequences = ["".join(g.random.choice(g.letters, 20, p=chances[label])) for label in labels]
    calls = motifier.DensityClassifier().fit(sequences[:12_000], labels[:12_000])
    calls = calls.classify(sequences[12_000:], 0)
    assert abs(calls.confidence.mean() - (calls.label == labels[12_000:]).mean()) < 0.03


@pytest.mark.parametrize("estimator", [motifier.AutoClassifier, motifier.DensityClassifier])
def test_positives_and_negatives_are_a_trait(estimator, windows, window_model, tmp_path):
    (sequences, _), (queries, labels) = windows
    estimator().fit(sequences[::2], ["yes"] * 300, negatives=sequences[1::2]).save(tmp_path / "m")
    model, is_positive = motifier.load(tmp_path / "m"), np.array(labels) == "yes"
    calls = model.classify(queries)
    assert model.classes.tolist() == model.inspect().label.unique().tolist() == ["yes"]
    assert (calls.label.notna() == is_positive).mean() >= 0.97
    assert calls.note[~is_positive].mode().tolist() == ["like the known non-members"]
    assert abs(calls.confidence - window_model.predict_proba(queries)[:, 1]).mean() < 0.03
    assert "T-A-T-A-A-A" in first_row(model).pattern
    assert "TATAAA" in model.explain(queries[0]).evidence[0].pattern.replace("-", "")


def test_the_commands_take_the_negatives_of_a_trait(cli, generator, tmp_path):
    g, motifs, model = generator(), ["CxxCHW", "WNxxYM"] * 150, tmp_path / "model"
    positives, negatives = tmp_path / "positives.fa", tmp_path / "negatives.fa"
    records = (f">p{row} {m}\n{g.plant(m, g.noise(60, 90))}\n" for row, m in enumerate(motifs))
    positives.write_text("".join(records))
    negatives.write_text("".join(f">n{row}\n{g.noise(60, 90)}\n" for row in range(300)))
    assert (
        "--model density" in cli("train", positives, "--negatives", negatives, "-o", model).stderr
    )
    cli("inspect", model, "--report", tmp_path / "page.html")
    for name in ("auto", "density"):
        options = "--negatives", negatives, "--folds", 3, "--model", name, "--json"
        scores = json.loads(cli("evaluate", positives, *options).stdout)
        assert scores["called"] > 0.85
        assert scores["false_calls"] < 0.03


@pytest.mark.parametrize("first", ["M", ""])
def test_a_model_of_the_starts_of_proteins_reads_the_start_of_a_whole_one(generator, first):
    g = generator()
    train, (starts, labels) = g.split(
        lambda: first + g.plant("WCHK", g.noise(40), (2, 5)),
        lambda: first + g.plant("WCHK", g.noise(40), (20, 30)),
    )
    model, whole = motifier.AutoClassifier().fit(*train), [s + g.noise(300) for s in starts]
    assert model.score(starts, labels) >= 0.97
    assert model.classify(whole).equals(model.classify(starts)) == bool(first)
    assert (model.explain(whole[0]).evidence == model.explain(starts[0]).evidence) == bool(first)
