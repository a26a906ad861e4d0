import os
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motifier

AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


def noise(random, size, letters=AMINO_ACIDS):
    return "".join(random.choice(list(letters), size))


def other_strand(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def matches(pattern, text):
    expression = pattern.replace("-", "").replace("x", ".").replace("(", "{").replace(")", "}")
    return re.fullmatch(expression, text)


def test_members_are_called_and_non_members_are_not(proteins):
    model, members, labels, non_members = proteins
    calls = model.classify(members)
    assert (calls.label == labels).mean() > 0.95
    assert (calls.label == labels)[calls.label.notna()].mean() > 0.995
    random = np.random.default_rng(0)
    shuffled = ["".join(random.permutation(list(member))) for member in members]
    plain = [noise(random, 200, noise(random, 3)) for _ in range(300)]
    for decoys in (non_members, shuffled, plain):
        assert model.classify(decoys).label.notna().mean() <= 0.01


def test_flanks_and_fragments(proteins):
    model, members, labels, _ = proteins
    random = np.random.default_rng(0)
    assert (
        model.score([noise(random, 700) + m + noise(random, 300) for m in members], labels) > 0.95
    )
    assert model.score([m[len(m) // 4 : -len(m) // 4] for m in members], labels) > 0.9


def test_runners_up_do_not_change_the_call(proteins):
    model, members, _, non_members = proteins
    queries = [*members[:50], *non_members[:50]]
    one, five = (model.classify(queries, min_confidence=0, top=top) for top in (1, 5))
    assert one.label.equals(five.label)
    np.testing.assert_allclose(one.confidence, five.confidence)
    named = five.filter(like="label")
    assert named.nunique(axis=1).equals(named.notna().sum(axis=1))
    assert five.label_2.notna().any()
    assert not (np.diff(five.filter(like="confidence"), axis=1) > 0).any()


def test_a_single_family_and_families_of_one(proteins):
    _, members, labels, non_members = proteins
    commonest = max(set(labels), key=list(labels).count)
    family = members[labels == commonest]
    model = motifier.MotifClassifier().fit(family[10:], labels[labels == commonest][10:])
    assert model.classify(family[:10]).label.notna().sum() >= 9
    assert model.classify(non_members).label.notna().mean() <= 0.01

    names, first = np.unique(labels, return_index=True)
    model.fit(members[first], names)
    assert model.classify(members[first]).label.tolist() == names.tolist()
    assert model.score(members, labels) > 0.7


def test_a_class_of_several_families(proteins):
    _, members, labels, _ = proteins
    halves = np.unique(labels, return_inverse=True)[1] % 2
    assert (
        motifier.MotifClassifier().fit(members[80:], halves[80:]).score(members[:80], halves[:80])
        > 0.9
    )


def test_members_longer_than_any_profile():
    random = np.random.default_rng(0)
    genomes = [noise(random, 9000, "ACGT") for _ in range(3)]
    model = motifier.MotifClassifier().fit(genomes, ["a", "b", "c"])
    assert model.classify([*genomes, genomes[1][7000:7150]]).label.tolist() == list("abcb")


@pytest.mark.parametrize("estimator", [motifier.MotifClassifier, motifier.DensityClassifier])
def test_either_strand_gets_the_same_call(genes, estimator):
    sequences, labels = genes
    model = estimator().fit(sequences[::2], labels[::2])
    random = np.random.default_rng(0)
    queries = [*sequences[1::2], *(noise(random, 150, "ACGT") for _ in range(50))]
    forward, reverse = (model.classify(q, 0) for q in (queries, list(map(other_strand, queries))))
    assert forward.label.equals(reverse.label)
    np.testing.assert_allclose(forward.confidence, reverse.confidence, atol=1e-9)
    assert (forward.label[:90] == labels[1::2]).mean() > 0.95


def test_the_strand_is_reported_for_each_read(genes):
    sequences, labels = genes
    model = motifier.MotifClassifier().fit(sequences[1:], labels[1:])
    reads = [sequences[0], other_strand(sequences[0]), sequences[0].replace("T", "U")]
    assert model.classify(reads).strand.tolist() == ["+", "-", "+"]
    forward, reverse = (model.explain(read, top=99).marked for read in reads[:2])
    assert {201 - position for position in forward} == reverse
    model.set_params(both_strands=False).fit(sequences[1:], labels[1:])
    assert model.classify(reads).label.notna().tolist() == [True, False, True]


def test_evidence_matches_the_sequence_and_makes_up_the_score(proteins):
    model, members, _, _ = proteins
    for member, score in zip(members[:20], model.classify(members[:20]).score, strict=True):
        explanation = model.explain(member, top=999)
        for evidence in explanation.evidence:
            assert matches(
                evidence.pattern, member[evidence.positions[0] - 1 : evidence.positions[-1]]
            )
        assert explanation.note.startswith(f"{score:.1f} bits")
        assert sum(evidence.weight for evidence in explanation.evidence) > 0.8 * (score - 5)


def test_a_batch_is_explained_as_its_records_are(proteins):
    model, members, _, non_members = proteins
    sequences = [*members[:20], "", "MK", *non_members[:5]]
    assert list(model.explanations(sequences, top=3)) == [model.explain(s, 3) for s in sequences]


def test_inspect_finds_a_planted_motif():
    random = np.random.default_rng(0)
    sequences = [
        noise(random, 20) + f"WCH{noise(random, 2)}CWYMH" + noise(random, 20) for _ in range(80)
    ]
    best = motifier.MotifClassifier().fit(sequences, ["a"] * 80).inspect(top=1)
    assert best.pattern[0].endswith("C-W-Y-M-H")


def test_auto_takes_density_only_for_a_trait(proteins):
    random = np.random.default_rng(0)
    traits = [noise(random, 200, AMINO_ACIDS + list(extra)) for extra in ("EEKK", "QQSS") * 100]
    model = motifier.AutoClassifier().fit(traits, ["hot", "cold"] * 100)
    assert model.model_.training["chosen"] == "density"
    assert {e.pattern for e in model.explain(traits[0], top=4).evidence} & {"E", "K"}
    assert model.classify(["PG" * 100]).label.isna().all()
    assert model.fit(*proteins[1:3]).model_.training["chosen"] == "motif"


@settings(max_examples=40)
@given(
    st.lists(st.text("ACGTNW", max_size=40), min_size=1, max_size=8).filter(any),
    st.sampled_from(["protein", "dna"]),
    st.sampled_from([motifier.AutoClassifier, motifier.DensityClassifier]),
)
def test_odd_training_sets_give_probabilities(sequences, alphabet, estimator):
    labels = [len(sequence) % 3 for sequence in sequences]
    model = estimator(alphabet=alphabet).fit(sequences, labels)
    np.testing.assert_allclose(model.predict_proba(sequences).sum(axis=1), 1)
    assert model.classify(sequences).confidence.between(0, 1).all()
    assert str(model.explain(sequences[0]))
    assert set(model.inspect().label) <= set(labels)


def test_the_portable_path_gives_the_same_bytes(tmp_path):
    script = """if True:
        import motifier, sys
        records = motifier.generate_families(8, 400)
        X, y = records.sequences, records.labels
        model = motifier.MotifClassifier().fit(X[:300], y[:300])
        model.save(sys.argv[1])
        print(model.classify(X[300:], top=2).to_csv(), motifier.mine(X[:20]).to_csv())
        print(motifier.DensityClassifier().fit(X[:300], y[:300]).classify(X[300:]).to_csv())
        for table in (motifier.RandomForestClassifier(n_estimators=5), motifier.NaiveBayes()):
            features = motifier.FeatureClassifier(table, n_patterns=200, features="density")
            print(features.fit(X[:300], y[:300]).classify(X[300:]).to_csv())
    """

    def run(**environment):
        command = [sys.executable, "-c", script, tmp_path / "model"]
        output = subprocess.check_output(command, env=os.environ | environment)
        return output, (tmp_path / "model").read_bytes()

    assert run() == run(MOTIFIER_PORTABLE="1")


def test_the_headline_accuracy_on_pfam(data):
    train, test = (
        motifier.read_sequences(data / f"sequences/pfam250.{part}.fasta.gz")
        for part in ("train", "test")
    )
    model = motifier.AutoClassifier().fit(train.sequences, train.labels)
    assert model.score(test.sequences, test.labels) >= 0.995
    calls = model.classify(test.sequences).label
    assert calls.notna().mean() >= 0.96
    assert (calls == test.labels)[calls.notna()].mean() >= 0.998


@pytest.mark.filterwarnings("error")
def test_sequences_too_short_to_match_train_without_a_warning():
    model = motifier.MotifClassifier().fit(["ACGUAC", "GGCAUU"], ["a", "a"])
    assert model.classes_.tolist() == ["a"]


def test_the_index_shrinks_to_fit_the_memory(proteins):
    _, members, labels, _ = proteins

    def indexed(memory):
        model = motifier.MotifClassifier(memory=memory).fit(members, labels)
        assert model.score(members, labels) > 0.99
        return model.model_.training["indexed_patterns"]

    assert indexed("288M") < 0.8 * indexed("4G")
    with pytest.raises(ValueError, match="memory must be more than"):
        indexed("100M")


def test_a_limit_that_the_members_would_pass_is_refused_at_once():
    # Python and the input are reckoned at 322M, and the members at 38M more.
    sequences = ["ACDEFGHIKL" * 100] * 10_000
    with pytest.raises(ValueError, match="memory must be more than"):
        motifier.MotifClassifier(memory="340M").fit(sequences, [0, 1] * 5_000)
