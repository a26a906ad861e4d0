"""Adding to a model, against training on everything at once, on generated sequences."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import motifier
from motifier.data.batch import pack
from motifier.models.holdout import Holdout
from motifier.models.motif import growth
from motifier.models.motif.profiles import Profiles

SAVED = Path(__file__).parents[2] / "saved"
AMINO_ACIDS, BASES = "ACDEFGHIKLMNPQRSTVWY", "ACGT"


def family(name, count, draw=0, letters=AMINO_ACIDS):
    """Mutants of an ancestor that follows from the name."""
    seed = list(name.encode())
    ancestor = np.random.default_rng(seed).choice(list(letters), 120)
    random = np.random.default_rng([*seed, draw + 1])
    redrawn = random.choice(list(letters), (count, 120))
    return [*map("".join, np.where(random.random((count, 120)) < 0.15, redrawn, ancestor))]


def families(*labels, count=10, draw=0, letters=AMINO_ACIDS):
    sequences = [s for label in labels for s in family(str(label), count, draw, letters)]
    return sequences, [label for label in labels for _ in range(count)]


def called(model, *names):
    return model.classify([family(str(name), 1, draw=9)[0] for name in names]).label.tolist()


def fasta(path, sequences, labels):
    rows = enumerate(zip(labels, sequences, strict=True))
    path.write_text("".join(f">{path.stem}{n} {label}\n{text}\n" for n, (label, text) in rows))
    return path


def flat():
    return motifier.MotifClassifier()


def tree(**parameters):
    return motifier.HierarchicalClassifier(motifier.MotifClassifier(), **parameters)


def assert_alike(grown, whole, queries):
    assert grown.classes_.tolist() == whole.classes_.tolist()
    pd.testing.assert_frame_equal(grown.classify(queries, top=2), whole.classify(queries, top=2))


@pytest.fixture
def aligned_counts(monkeypatch):
    """How many sequences each alignment of classes took, apart from a pilot's."""
    counts = []

    class Counting(Profiles):
        @classmethod
        def train(cls, batch, codes):
            counts.append(len(batch))
            return Profiles.train(batch, codes)

    monkeypatch.setattr(growth, "Profiles", Counting)
    return counts


@pytest.mark.parametrize("letters", [AMINO_ACIDS, BASES])
@pytest.mark.parametrize("new", [flat, tree])
def test_a_small_model_grows_into_the_one_trained_at_once(new, letters, aligned_counts):
    X, y = families("R/b/1", "R/b/2", "R/d/1", letters=letters)
    more_X, more_y = families("R/b/2", "R/a/1/x", "S/c", count=6, draw=1, letters=letters)
    grown = new().fit(X, y).partial_fit(more_X, more_y)
    assert aligned_counts == [10 + 18]
    queries = families(*sorted({*y, *more_y}), "other", count=3, draw=2, letters=letters)[0]
    assert_alike(grown, new().fit(X + more_X, y + more_y), queries)
    assert grown.model_.training["records"] == 48


def test_several_labels_and_negatives_are_kept_and_added():
    X, y = families("a", "b", "c")
    fusions = [a + b for a, b in zip(family("a", 8, 1), family("b", 8, 1), strict=True)]
    first, second = family("n", 6), family("m", 6)
    grown = flat().fit(X + fusions[:4], y + [("a", "b")] * 4, negatives=first)
    grown.partial_fit(fusions[4:], ["a; b"] * 4).partial_fit([], [], negatives=second)
    whole = flat().fit(X + fusions, y + [("a", "b")] * 8, negatives=first + second)
    assert_alike(grown, whole, [*fusions, *families("a", "c", "n", "m", count=2, draw=2)[0]])


def test_sequences_that_a_model_has_change_nothing(aligned_counts):
    X, y = families("a", "b")
    X[0] = X[0][:50] + "B" + X[0][51:]
    grown = flat().fit(X, y).partial_fit([text.lower() for text in X], y)
    assert aligned_counts == []
    assert_alike(grown, flat().fit(X, y), X)


def test_a_class_keeps_the_alignment_that_it_was_trained_from(tmp_path):
    rows = "".join(f"s{n} {text}\n" for n, text in enumerate(family("a", 10)))
    path = tmp_path / "a.sto"
    path.write_text(f"# STOCKHOLM 1.0\n#=GF ID Alpha\n#=GF AC PF99999.1\n{rows}")
    path.write_text(f"{path.read_text()}#=GC RF {'.' * 30}{'x' * 90}\n//\n")
    seed = motifier.read_sequences(path)
    flat().fit(seed, seed.labels).save(tmp_path / "a.motifier")
    more = family("a", 5, draw=1)
    grown = motifier.load(tmp_path / "a.motifier").partial_fit(more, [seed.labels[0]] * 5)
    whole = flat().fit(seed.sequences + more, [seed.labels[0]] * 15).model_
    assert 90 in grown.profiles.columns
    assert np.array_equal(grown.profiles.scores, whole.profiles.scores)
    assert grown.class_names == {seed.labels[0]: "Alpha"}


@pytest.mark.parametrize(
    ("new", "old", "given"),
    [
        (flat, "1.1.1.1", "EC:1.1.1.1"),
        (flat, "EC:1.1.1.-", "1.1.1"),
        (flat, 7, "7"),
        (tree, "k__A; p__B", "k__A;p__B"),
    ],
)
def test_a_label_takes_the_spelling_that_the_model_has(new, old, given):
    model = new().fit(*families(old, 8 if old == 7 else "k__C; p__D"))
    classes = model.classes_.tolist()
    assert model.partial_fit(family(str(old), 3, 1), [given] * 3).classes_.tolist() == classes


@pytest.mark.parametrize("new", [flat, tree])
def test_a_small_addition_to_a_large_model_moves_its_confidence_little(new, monkeypatch):
    monkeypatch.setattr(growth, "_FEW_MEMBERS", 10)
    labels = [f"{number % 5}/{number}" for number in range(60)]
    X, y = families(*labels, count=8)
    model = new().fit(X[8:], y[8:])
    before = getattr(model.model_, "flat", model.model_).weights
    model.partial_fit(X[:8], y[:8])
    after = getattr(model.model_, "flat", model.model_).weights
    assert after.beyond_kinship != before.beyond_kinship and after.remote == before.remote
    queries = families(*labels, "other", count=1, draw=1)[0]
    grown, whole = model.classify(queries), new().fit(X, y).classify(queries)
    assert grown.label[:60].tolist() == labels
    assert np.abs(grown.confidence - whole.confidence).max() < 0.05


def test_small_additions_add_up_to_a_full_fit(monkeypatch):
    monkeypatch.setattr(growth, "_FEW_MEMBERS", 10)
    X, y = families(*map(str, range(60)), count=8)
    queries = families(*map(str, range(61)), count=1, draw=1)[0]
    model = flat().fit(X[:-16], y[:-16]).partial_fit(X[-16:-8], y[-16:-8])
    assert model.model_.training["added_since_full_fit"] == 8
    assert_alike(model.partial_fit(X[-8:], y[-8:]), flat().fit(X, y), queries)


def test_the_held_out_split_outlasts_an_addition():
    X, y = families(*map(str, range(200)), count=8)

    def held_out(first):
        codes = np.unique(y[first:], return_inverse=True)[1].astype(np.uint32)
        return set(Holdout(pack(X[first:], "protein"), codes, 0, 400, 8).queries.texts())

    assert len(held_out(0)) == 100 and len(held_out(0) - held_out(8)) <= 2


def test_a_small_addition_measures_its_classes_as_training_would(monkeypatch):
    monkeypatch.setattr(growth, "_LARGE_SHARE", 0.25)
    monkeypatch.setattr(growth, "_FEW_MEMBERS", 10)
    X, y = families(*"abc", *map(str, range(40)), count=8)
    X, y = [*X, X[0][1:], X[8][1:], X[8][2:]], [*y, "a", "b", ("a", "c")]
    more_X, more_y = [X[0][2:], X[1][1:], *family("a", 2, 1), *family("d", 3)], [*"aaaaddd"]
    first, second = family("n", 3), [family("n", 3)[0][1:]]
    model = flat().fit(X, y, negatives=first).partial_fit(more_X, more_y, negatives=second)
    grown = model.model_.reference
    whole = flat().fit(X + more_X, y + more_y, negatives=first + second).model_.reference
    assert len(set(whole.clusters)) <= len(whole.clusters) - 6
    assert grown.clusters.tolist() == whole.clusters.tolist()
    np.testing.assert_allclose([grown.usual, grown.radius], [whole.usual, whole.radius], atol=5e-3)
    assert model.partial_fit(X[:1], y[:1]).model_.reference.usual.tolist() == grown.usual.tolist()


def test_a_table_of_parents_places_new_classes():
    model = tree(hierarchy={"a": "P", "b": "P", "c": "Q"}).fit(*families("a", "b", "c")).model_
    with pytest.raises(ValueError, match="no place for the class d"):
        model.partial_fit(*families("d"))
    model.partial_fit(*families("a", draw=1)).partial_fit(*families("d"), hierarchy={"d": "Q"})
    assert [model.hierarchy.path(label) for label in "ad"] == [("P", "a"), ("Q", "d")]
    assert called(model, "a", "d") == ["a", "d"]


def test_only_new_classes_are_merged_for_being_small():
    X, y = families("A/x", "B/y", count=3)
    model = tree(min_class_size=5).fit(X * 2, y * 2)
    with pytest.raises(ValueError, match="needs 5 sequences"):
        model.partial_fit(*families("C/z", count=2))
    model.partial_fit(*families("A/v", "A/w", count=3))
    assert model.classes_.tolist() == ["A", "A/x", "B/y"]


@pytest.mark.parametrize("wrap", [lambda auto: auto, motifier.HierarchicalClassifier])
def test_a_first_call_fits_a_model_that_can_grow_after_pickling(wrap):
    random = np.random.default_rng(0)
    pools = [AMINO_ACIDS + "DEDEDE", AMINO_ACIDS + "KRKRKR"]
    traits = ["".join(random.choice(list(pool), 60)) for pool in pools * 60]
    labels = ["T/x", "T/y"] * 60
    with pytest.raises(ValueError, match="auto chose the density model"):
        wrap(motifier.AutoClassifier()).fit(traits, labels).partial_fit(*families("F/a"))
    model = wrap(motifier.AutoClassifier()).partial_fit(traits, labels, classes=["T/x", "T/y"])
    model = pickle.loads(pickle.dumps(model)).partial_fit(*families("F/a"))
    assert called(pickle.loads(pickle.dumps(model)), "F/a") == ["F/a"]
    assert getattr(model, "estimator_", model).classes_.tolist() == ["F/a", "T/x", "T/y"]


def test_a_hierarchy_over_another_model_has_no_partial_fit():
    assert not hasattr(motifier.HierarchicalClassifier(motifier.NaiveBayes()), "partial_fit")


def test_a_refused_addition_leaves_the_model_as_it_was():
    model = flat().fit(*families("a", "b")).model_
    with pytest.raises(ValueError, match="look like nucleotide sequences"):
        model.partial_fit(*families("c", letters=BASES))
    with pytest.raises(ValueError, match="no sequences to add"):
        model.partial_fit([], [])
    with pytest.raises(ValueError, match="form no hierarchy"):
        model.partial_fit(*families("c"), hierarchy="/")
    assert called(model, "a", "b") == model.classes.tolist()


@pytest.mark.parametrize(("name", "label"), [("motif", "a"), ("calibrated", "C/y/z")])
def test_a_model_of_format_1_takes_only_new_classes(name, label, tmp_path):
    old, model = (motifier.load(SAVED / f"{name}.motifier") for _ in range(2))
    with pytest.raises(ValueError, match=r"format 1.*holds no sequences"):
        model.partial_fit(family("a", 3), [old.classes[0]] * 3)
    with pytest.raises(ValueError, match="cannot add negatives"):
        model.partial_fit(*families(label), negatives=family("n", 3))
    model.partial_fit(*families(label)).save(tmp_path / "grown.motifier")
    grown = motifier.load(tmp_path / "grown.motifier")
    assert called(grown, label) == [label]
    profiles = getattr(old, "flat", old).profiles
    consensus = [
        "".join(profile.letters[letter] for letter in profile.probability.argmax(axis=1))
        for profile in profiles.consensus(profiles.largest())
    ]
    assert grown.classify(consensus).label.tolist() == old.classes.tolist()


def test_the_composition_of_format_1_is_neutral_to_new_classes():
    X, y = families("b", "d")
    model = flat().fit(X, y).model_
    model.reference, model.composition_weight = None, 1.0
    model.composition = motifier.DensityClassifier().fit(X, y).model_
    assert called(model.partial_fit(*families("a", "c")), *"abcd") == [*"abcd"]


def test_a_library_takes_trained_families(cli, tmp_path):
    hmm, clans, saved = (tmp_path / name for name in ("old.hmm", "clans.tsv", "grown.motifier"))
    motifier.export_hmms(flat().fit(*families("b", "d")), hmm)
    hmm.write_text(hmm.read_text().replace("\nSTATS LOCAL MSV", "\nGA    25 25;\nSTATS LOCAL MSV"))
    clans.write_text("b\tCL1\nd\tCL1\n")
    old, grown = motifier.import_hmms(hmm, clans), motifier.import_hmms(hmm, clans)
    with pytest.raises(ValueError, match=r"the class b.*a library holds profiles and no sequences"):
        grown.partial_fit(*families("b"))
    grown.partial_fit(*families("a", "c"))
    protein = "".join(family(name, 1, draw=1)[0] for name in "abcd")
    found = grown.scan(protein)
    assert found.label.tolist() == found.name.tolist() == [*"abcd"]
    assert found.score[1::2].tolist() == old.scan(protein).score.tolist()
    assert grown.curated("ga")[:2].tolist() == [[25, 25]] * 2
    motifier.export_hmms(grown, tmp_path / "grown.hmm")
    assert motifier.load(tmp_path / "grown.hmm").names == [*"bdac"]

    more = fasta(tmp_path / "more.fasta", *families("a"))
    assert "named twice" in cli("train", more, "--add-to", hmm, "-o", hmm, status=2).stderr
    cli("train", more, "--add-to", hmm, "-o", saved)
    assert called(motifier.load(saved), *"abd") == [*"abd"]


def test_the_command_replaces_the_old_file_only_if_told_to(cli, tmp_path):
    old, new = tmp_path / "old.motifier", tmp_path / "new.motifier"
    first = fasta(tmp_path / "first.fasta", *families("A;x", "B;y"))
    # In so small a file, each label occurs once.
    more = fasta(tmp_path / "more.fasta", *families("A;x", "C;z", count=1, draw=1))
    cli("train", first, "--hierarchy", ";", "-o", old)
    before = old.read_bytes()
    assert "3 classes, 1 of them new" in cli("train", more, "--add-to", old, "-o", new).stderr
    dna = fasta(tmp_path / "dna.fasta", *families("D;w", letters=BASES))
    for arguments, status, message in [
        ([more], 2, "Missing option '-o'"),
        ([more, "-o", more], 2, "named twice"),
        ([more, "-o", old, "--model", "density"], 2, "leave out --model"),
        ([more, "-o", old, "--hierarchy", "/"], 1, "whose separator is ';'"),
        ([dna, "-o", old], 1, "look like nucleotide"),
    ]:
        assert message in cli("train", "--add-to", old, *arguments, status=status).stderr
    assert old.read_bytes() == before

    opened = motifier.load(old)
    cli("train", more, "--add-to", old, "-o", old)
    assert old.read_bytes() == new.read_bytes()
    assert called(opened, "A;x", "B;y") == ["A;x", "B;y"]
    assert motifier.load(old).classify(motifier.read_sequences(more)).nearest.tolist() == [
        "more0",
        "more1",
    ]

    negatives = fasta(tmp_path / "negatives.fasta", *families("n"))
    cli("train", "--add-to", old, "--negatives", negatives, "-o", old)
    assert motifier.load(old).training["members"] == 32


def test_the_command_says_why_another_model_cannot_grow(cli, tmp_path):
    more, path = fasta(tmp_path / "more.fasta", *families("a")), tmp_path / "bsc.motifier"
    shutil.copy(SAVED / "bsc.motifier", path)
    assert "--model motif" in cli("train", more, "--add-to", path, "-o", path, status=1).stderr
