import pytest

import motifier


def test_a_pattern_can_be_denser_than_its_prefix():
    mined = motifier.mine(["AC"], gap=(0, 0), max_length=2, min_density=0.9)
    assert mined.pattern.tolist() == ["A-C"]


def test_counts_pass_64_bits():
    assert motifier.density("A" * 30, "A" * 2000, gap=(0, 20)) == pytest.approx(1)


def test_patterns_can_be_as_long_as_the_sequences():
    sequence = motifier.generate_families(1, 1).sequences[0]
    mined = motifier.mine([sequence] * 2, gap=(0, 0), max_length=10**9, min_density=1e-9)
    assert "-".join(sequence) in set(mined.pattern)


def test_a_gap_can_be_wider_than_any_sequence():
    mined = motifier.mine(["AXXXXXXC"], gap=(0, 10**9), min_density=0.01, alphabet="protein")
    assert mined.pattern.tolist() == ["A", "A-x(0,1000000000)-C", "C"]


def test_too_many_patterns_is_an_error_that_names_the_settings():
    sequences = motifier.generate_families(2, 4).sequences
    with pytest.raises(ValueError, match=r"max_patterns.*min_support.*max_length"):
        motifier.mine(sequences, gap=(0, 5), max_length=30, max_patterns=100_000)


@pytest.mark.parametrize(
    "setting",
    [{"gap": (2, 1)}, {"gap": 3}, {"max_length": 0}, {"min_support": 5}, {"min_density": -1.0}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        motifier.mine(["ACGT"], **setting)


def test_max_features_lets_every_class_pick():
    sequences, labels = ["WWW", "WWW", "HKH", "HKH", "MKM", "MMM"], list("aabbcc")
    vectorizer = motifier.PatternVectorizer(gap=(0, 0), max_features=3).fit(sequences, labels)
    assert vectorizer.get_feature_names_out().tolist() == ["H", "M", "W"]


def test_the_thermophilic_proteins_have_as_many_patterns_as_spmf_finds(data):
    records = motifier.read_sequences(data / "sequences/thermophilic.fasta.gz")
    mined = motifier.mine(records.sequences, records.labels)
    assert (mined.label == "thermophilic").sum() == 48_380


@pytest.mark.parametrize(
    ("length", "gap", "rules", "accuracy"),
    [(4, (0, 0), 2272, 0.553), (5, (0, 0), 3987, 0.700), (5, (0, 1), 4387, 0.644)],
)
def test_bsc_equals_an_independent_prototype_on_pfam(data, length, gap, rules, accuracy):
    train, test = (
        motifier.read_sequences(data / f"sequences/pfam250.{part}.fasta.gz")
        for part in ("train", "test")
    )
    model = motifier.BSCClassifier(gap=gap, max_length=length, min_density=1e-4)
    model.fit(train.sequences, train.labels)
    assert len(model.inspect()) == rules
    assert model.score(test.sequences, test.labels) == pytest.approx(accuracy, abs=0.001)


def test_occurrences_are_listed_under_the_labels_that_mining_uses(cli, tmp_path):
    (path := tmp_path / "enzymes.tsv").write_text(
        "id\tlabel\tsequence\nblank\t\tWW\na\t1.1.-.-\tMW\nb\t1.1; 2.7.1.2\tWKW\n"
    )
    options = "--max-length", 1, "--min-support", 1, "--occurrences"
    assert [line.split("\t")[:4] for line in cli("mine", path, *options).stdout.splitlines()] == [
        ["label", "pattern", "id", "start"],
        ["1.1", "W", "a", "2"],
        ["1.1", "W", "b", "1"],
        ["1.1", "W", "b", "3"],
        ["2.7.1.2", "K", "b", "2"],
        ["2.7.1.2", "W", "b", "1"],
        ["2.7.1.2", "W", "b", "3"],
    ]
