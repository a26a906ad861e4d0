"""Close classes, relatives, repeats and several labels, on generated sequences."""

import json

import numpy as np
import pytest
from Bio.Data.CodonTable import standard_dna_table
from hypothesis import given, settings
from hypothesis import strategies as st

import motifier
from motifier.data.batch import pack, reverse_complement
from motifier.models.holdout import Holdout
from motifier.models.members import near_copies

AMINO_ACIDS, BASES = "ACDEFGHIKLMNPQRSTVWY", "ACGT"
CODONS = standard_dna_table.back_table


class Evolution:
    def __init__(self, letters=AMINO_ACIDS, seed=0):
        self.letters, self.random = list(letters), np.random.default_rng(seed)

    def new(self, length):
        return "".join(self.random.choice(self.letters, length))

    def mutants(self, parent, rate, count):
        changed = self.random.random((count, len(parent))) < rate
        redrawn = self.random.choice(self.letters, changed.shape)
        return [*map("".join, np.where(changed, redrawn, list(parent)))]

    def mutant(self, parent, rate):
        return self.mutants(parent, rate, 1)[0]

    def classes(self, parents, rate, count):
        """Sequences and labels, from each label's ancestor."""
        sequences = [s for parent in parents.values() for s in self.mutants(parent, rate, count)]
        return sequences, [label for label in parents for _ in range(count)]


def fit(sequences, labels, **options):
    return motifier.MotifClassifier().fit(sequences, labels, **options)


@pytest.mark.parametrize("letters", [AMINO_ACIDS, BASES])
@pytest.mark.parametrize(
    ("common", "rate", "place"), [(20, 0.02, 90), (500, 0.02, 0), (99, 0.06, 9)]
)
def test_one_residue_tells_two_alleles_apart(letters, common, rate, place):
    evolution = Evolution(letters)
    gene = evolution.new(230)

    def allele(letter, count):
        return [s[:place] + letter + s[place + 1 :] for s in evolution.mutants(gene, rate, count)]

    model = fit(allele("A", common) + allele("G", 20), ["common"] * common + ["rare"] * 20)
    for letter, label in {"A": "common", "G": "rare"}.items():
        assert (model.classify(allele(letter, 100)).label == label).mean() >= 0.95
    explanation = model.explain(allele("G", 1)[0])
    assert (explanation.evidence[0].pattern, explanation.evidence[0].positions) == (
        "G",
        (place + 1,),
    )
    assert "from common" in explanation.note


def test_a_tight_class_refuses_what_a_diverse_one_accepts():
    evolution = Evolution()
    tight, diverse = evolution.new(250), evolution.new(250)
    sequences = evolution.mutants(tight, 0.005, 30) + evolution.mutants(diverse, 0.4, 30)
    model = fit(sequences, ["tight"] * 30 + ["diverse"] * 30)
    queries = [evolution.mutant(*case) for case in [(tight, 0.02), (tight, 0.4), (diverse, 0.4)]]
    calls = model.classify(queries)
    assert calls.label.fillna("").tolist() == ["tight", "", "diverse"]
    assert calls.note[1] == "a relative of tight, and not a member"
    assert calls.confidence[1] == model.classify(queries[1:2]).confidence[0]


def test_the_nearest_member_can_be_audited():
    evolution = Evolution()
    references = {name: evolution.new(200) for name in ("P1", "P2", "P3")}
    query = list(references["P2"][50:150])
    for place in range(10, 100, 20):
        query[place] = "W" if query[place] != "W" else "F"
    call = fit(references, ["a", "b", "c"]).classify(["".join(query)]).iloc[0]
    assert (call.label, call.nearest) == ("b", "P2")
    assert (call.identity, call.coverage) == pytest.approx((0.95, 0.5))


def test_identity_and_coverage_agree_with_biopython():
    align = pytest.importorskip("Bio.Align")
    aligner, evolution = align.PairwiseAligner("blastp", mode="local"), Evolution()
    references = [evolution.new(300) for _ in range(20)]
    queries = [
        evolution.mutant(s[20:100] + s[104:200] + "WWW" + s[200:280], 0.3) for s in references
    ]
    queries = [evolution.new(30) + query + evolution.new(30) for query in queries]
    calls = fit(references, range(20)).classify(queries)
    for call, query, reference in zip(calls.itertuples(), queries, references, strict=True):
        best = aligner.align(reference, query)[0]
        assert call.identity == pytest.approx(best.counts().identities / best.length, abs=0.02)
        assert call.coverage == pytest.approx(np.ptp(best.coordinates[0]) / 300, abs=0.02)


def test_genomes_that_share_a_region_are_told_apart():
    evolution = Evolution(BASES)
    first = evolution.new(12_000)
    second = first[:4000] + evolution.mutant(first[4000:], 0.25)
    model = fit(*evolution.classes({"A": first, "B": second}, 0.01, 3))
    genome = evolution.mutant(second, 0.01)
    calls = model.classify([genome, genome[7000:] + genome[:7000], genome[500:3500]])
    assert calls.label[:2].tolist() == ["B", "B"]
    assert calls.coverage[:2].min() > 0.98
    assert calls.identity[2] > 0.97


def test_a_scan_finds_genomes_beside_genes():
    evolution = Evolution(BASES)
    first, gene = evolution.new(12_000), evolution.new(300)
    second = first[:4000] + evolution.mutant(first[4000:], 0.25)
    model = fit(*evolution.classes({"A": first, "B": second, "gene": gene}, 0.01, 3))
    parts = reverse_complement(second), gene, first[3000:], first[:900]
    contig = "".join(evolution.new(5100) + evolution.mutant(part, 0.02) for part in parts)
    found = model.scan([evolution.new(9000), "", contig])
    assert found.sequence.tolist() == [2] * 3 and found.label.tolist() == ["B", "gene", "A"]
    assert found.strand.tolist() == ["-", "+", "+"] and found.evalue.max() < 1e-20
    places = found[["start", "end", "profile_start", "profile_end", "profile_length"]].to_numpy()
    expected = [
        [5101, 17_100, 1, 12_000, 12_000],
        [22_201, 22_500, 1, 300, 300],
        [27_601, 36_600, 3001, 12_000, 12_000],
    ]
    np.testing.assert_allclose(places, expected, atol=15)
    assert len(model.scan([evolution.new(500)])) == len(model.scan([""])) == 0


def test_a_trait_is_called_without_a_relative():
    """Some training sequences have relatives, and the classes lean a little in composition."""
    sequences, labels, queries = [], [], []
    for label, leaning in enumerate(["KEKE", "QSQS"]):
        evolution = Evolution(AMINO_ACIDS + leaning, seed=label)
        families = [evolution.mutants(evolution.new(80), 0.4, 3) for _ in range(40)]
        own = [text for family in families for text in family]
        sequences += own + [evolution.new(80) for _ in range(200)]
        labels += [label] * 320
        queries += [evolution.new(80) for _ in range(100)]
    model = fit(sequences, labels).model_
    as_families = model.classify(queries).label.count()
    model.is_trait = True
    calls = model.classify(queries).label
    assert calls.count() > 150 > 2 * as_families
    assert (calls == np.repeat([0, 1], 100)).sum() > 0.95 * calls.count()
    assert model.classify(["W" * 40 + "C" * 40]).label.count() == 0


@pytest.mark.parametrize("estimator", [motifier.MotifClassifier, motifier.DensityClassifier])
def test_simple_repeats_are_not_called(estimator):
    evolution = Evolution(BASES)
    units = ["A", "AC", "CAG", "GATA", "TTAGGG"]
    genes = {unit: evolution.new(60) + (unit * 70)[:70] + evolution.new(60) for unit in units}
    model = estimator().fit(*evolution.classes(genes, 0.05, 12))
    repeats = [evolution.mutant((unit * 150)[:150], rate) for unit in units for rate in (0, 0.05)]
    assert model.classify(repeats).note.tolist() == ["a simple repeat"] * 10
    assert model.classify(list(genes.values())).label.tolist() == units


def test_a_repeat_within_a_decoy_is_no_match():
    evolution = Evolution(BASES)
    genes = {unit: evolution.new(60) + unit * 35 + evolution.new(60) for unit in ("AC", "CAG")}
    model = fit(*evolution.classes(genes, 0.2, 20))
    decoys = [evolution.new(50) + "AC" * 35 + evolution.new(50) for _ in range(20)]
    assert model.classify(decoys).label.isna().all()


def test_a_second_domain_has_its_own_confidence():
    evolution = Evolution()
    domains = {
        name: evolution.new(length) for name, length in zip("ABC", (200, 70, 90), strict=True)
    }
    model = fit(*evolution.classes(domains, 0.15, 6))
    query = evolution.mutant(domains["A"] + domains["B"], 0.15)
    call = model.classify([query], top=3).iloc[0]
    assert (call.label, call.label_2) == ("A", "B")
    assert call.confidence_2 > 0.9
    assert call.note.startswith("another domain: B at 20")


def test_predict_does_without_the_members_only_among_distant_classes(proteins):
    model, members, labels, non_members = proteins
    queries = [*members, *non_members[:50], ""]
    assert model.model_.has_distant_classes
    assert (model.predict(queries)[:-1] == model.classify(queries, 0).label[:-1]).all()
    allele = members[0][:20] + "WW" + members[0][22:]
    close = fit([*members, allele], [*labels, "allele"])
    assert not close.model_.has_distant_classes
    assert close.predict([allele, members[0]]).tolist() == ["allele", labels[0]]


def test_a_part_of_a_domain_counts_for_less_inside_a_protein(proteins):
    model, members, _, _ = proteins
    parts, flank = [text[len(text) // 3 : -len(text) // 3] for text in members[:40]], "GSEKP" * 20
    alone, inside = (
        model.scan([ends + part + ends for part in parts], 0).fit.mean() for ends in ("", flank)
    )
    assert inside < 0.6 * alone


def test_hairpins_are_told_from_other_decoys():
    evolution = Evolution(BASES)

    def made(count):
        stems = [evolution.new(40) for _ in range(count)]
        folded = [
            s + evolution.new(8) + evolution.mutant(reverse_complement(s), 0.1) for s in stems
        ]
        return folded + [evolution.new(88) for _ in stems], ["hairpin"] * count + ["other"] * count

    assert fit(*made(100)).score(*made(100)) > 0.95


def test_runners_up_are_never_padding(proteins):
    model, members, _, _ = proteins
    calls = model.classify(members[:50], top=20)
    assert calls.label_20.isna().all()
    assert calls.confidence_20.isna().all()
    assert (model.predict_proba(members[:50]) > 0).all()


@pytest.mark.parametrize("hierarchical", [False, True])
@pytest.mark.parametrize("both", ["1.1.1.3; 2.7.2.4", ("1.1.1.3", "2.7.2.4")])
def test_several_labels_are_trained_called_and_scored(hierarchical, both):
    evolution = Evolution()
    first, second = evolution.new(200), evolution.new(200)
    enzymes = {"1.1.1.3": first, "2.7.2.4": second, both: evolution.mutant(first + second, 0.3)}
    enzymes["1.1.1.1"] = evolution.new(200)
    estimator = motifier.MotifClassifier()
    estimator = motifier.HierarchicalClassifier(estimator, ".") if hierarchical else estimator
    sequences, labels = evolution.classes(enzymes, 0.15, 12)
    queries = [evolution.mutant(enzyme, 0.15) for enzyme in enzymes.values()]
    calls = estimator.fit(sequences, labels).classify(queries)
    assert calls.label.tolist() == ["1.1.1.3", "2.7.2.4", "1.1.1.3; 2.7.2.4", "1.1.1.1"]
    assert estimator.classes_.tolist() == ["1.1.1.1", "1.1.1.3", "2.7.2.4"]
    scores = motifier.evaluate(estimator, sequences, labels, test=(queries, [*enzymes][::-1]))
    assert (scores["exact_match"], scores["label_recall"]) == (0, pytest.approx(2 / 5))
    assert motifier.evaluate(estimator, sequences, labels, folds=3)["label_f1"] > 0.95


def test_labels_of_any_kind_come_together():
    evolution = Evolution()
    parents = {labels: evolution.new(150) for labels in [(1,), (1, 2), (3, 2)]}
    calls = fit(*evolution.classes(parents, 0.1, 5)).classify(list(parents.values()))
    assert calls.label.tolist() == [1, "1; 2", "2; 3"]


def test_one_sequence_under_two_labels_in_turn_is_a_doubt():
    sequence = Evolution().new(100)
    call = fit([sequence, sequence], ["a", "b"]).classify([sequence]).iloc[0]
    assert call.confidence == pytest.approx(0.5, abs=0.01)


@pytest.fixture(scope="module")
def with_relatives():
    """A diverse class, another, and a subfamily of the first that is not to be called."""
    evolution = Evolution()
    parents = {name: evolution.new(200) for name in ("a", "b")}
    relative = evolution.mutant(parents["a"], 0.15)
    return *evolution.classes(parents, 0.25, 30), evolution.mutants(relative, 0.1, 40)


def test_negatives_are_refused_after_training_on_others(with_relatives):
    sequences, labels, negatives = with_relatives
    assert fit(sequences, labels).classify(negatives[20:]).label.notna().mean() > 0.8
    model = fit(sequences[5:], labels[5:], negatives=negatives[:20])
    assert model.classify(negatives[20:]).note.tolist() == ["like the known non-members"] * 20
    assert model.classify(sequences[:5]).label.tolist() == labels[:5]
    with pytest.raises(ValueError, match="this model cannot learn from negatives"):
        motifier.BSCClassifier().fit(sequences, labels, negatives=negatives)
    with pytest.raises(ValueError, match="negatives look like nucleotide"):
        fit(sequences, labels, negatives=[Evolution(BASES).new(200)])


def test_the_commands_take_negatives(with_relatives, cli, tmp_path):
    sequences, labels, negatives = with_relatives
    reference, others, model = (tmp_path / name for name in ("ref.fa", "others.fa", "model"))
    reference.write_text("".join(f">s{i} {labels[i]}\n{s}\n" for i, s in enumerate(sequences)))
    others.write_text("".join(f">n{i}\n{s}\n" for i, s in enumerate(negatives)))
    cli("train", reference, "--negatives", others, "-o", model)
    calls = motifier.load(model).classify([sequences[7], negatives[3]])
    assert (calls.nearest[0], calls.note[1]) == ("s7", "like the known non-members")

    def scores(*options):
        return json.loads(cli("evaluate", reference, "--folds", 2, "--json", *options).stdout)

    assert scores("--negatives", others)["false_calls"] == 0
    assert scores("--negatives", others, "--model", "bsc")["false_calls"] > 0.5
    assert "false_calls" not in (plain := scores())
    assert plain["left_out_called"] == 0


def test_left_out_classes_that_would_be_called_are_counted():
    evolution = Evolution()
    sequences = evolution.mutants(evolution.new(200), 0.01, 60)
    scores = motifier.evaluate("motif", sequences, ["a"] * 30 + ["b"] * 30, folds=2)
    assert scores["left_out_called"] > 0.5


@settings(max_examples=20, deadline=None)
@given(st.sampled_from([AMINO_ACIDS, BASES]), st.lists(st.integers(1, 40), min_size=1, max_size=8))
def test_near_copies_are_the_clusters_that_were_made(letters, sizes):
    evolution = Evolution(letters, sum(sizes))
    ancestor = evolution.new(200)
    copies = [evolution.mutants(evolution.mutant(ancestor, 0.3), 0.005, size) for size in sizes]
    found = near_copies(pack([text for cluster in copies for text in cluster], None))
    assert found.tolist() == np.repeat(np.cumsum(sizes) - sizes, sizes).tolist()


def test_near_copies_stay_on_one_side_of_the_split():
    evolution = Evolution()
    originals = [evolution.new(150) for _ in range(40)]
    sequences = [text for original in originals for text in evolution.mutants(original, 0.02, 5)]
    codes = np.repeat(np.arange(40, dtype=np.uint32) % 2, 5)
    holdout = Holdout(pack(sequences, None), codes, 0, size=1000, per_class=1000)
    kept, held = (
        [sequences.index(text) // 5 for text in side.texts()]
        for side in (holdout.batch, holdout.queries)
    )
    assert len(held) == len(set(held)) == 10
    assert sorted({*kept, *held}) == list(range(40))
    assert set(kept).isdisjoint(held)


def test_duplicates_change_nothing(proteins):
    _, members, labels, non_members = proteins
    queries = [*members[200:260], *non_members[:60]]
    once, thrice = (fit(np.tile(members[:200], n), np.tile(labels[:200], n)) for n in (1, 3))
    assert once.classify(queries).equals(thrice.classify(queries))


def test_a_model_is_in_proportion_to_its_data(tmp_path):
    evolution = Evolution()
    unrelated = [evolution.new(300) for _ in range(1000)]
    fit(unrelated, np.arange(1000) // 2).save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size <= 16 * 2**20 + 64 * 300_000


def test_lactamases_and_their_relatives(data):
    train, test, relatives = (
        motifier.read_sequences(data / f"sequences/lactamases.{part}.fasta.gz")
        for part in ("train", "test", "relatives")
    )
    model = motifier.AutoClassifier().fit(train, train.labels)
    assert (model.classify(test).label == test.labels).sum() >= 149
    assert model.classify(relatives).label.notna().sum() <= 10


def test_chance_alignments_to_members_get_no_small_evalue():
    evolution = Evolution()  # Far richer in W and C than real proteins, which inflates scores.
    model = fit(*evolution.classes({label: evolution.new(300) for label in "abcdef"}, 0.2, 10))
    calls = model.classify([evolution.new(800) for _ in range(500)])
    assert not (calls.evalue < 1e-6).any()
    assert (calls.evalue < 0.01).sum() <= 15 and not calls.note.str.contains("relative").any()


@pytest.mark.parametrize(
    "letters", ["QQQQQPPSN", "LLLIIVVAAFFGMWST", "KKNNIIFFYYLLS", "AAAGGGPPPRRRVL"]
)
def test_members_of_the_same_unusual_composition_are_no_relatives(letters):
    """Low complexity, a membrane's helices, and the proteins of AT-rich and of GC-rich genomes."""
    usual, biased = Evolution(), Evolution(letters, seed=1)
    founders = {label: usual.new(100) + biased.new(150) + usual.new(50) for label in "abcdef"}
    model = fit(*usual.classes(founders, 0.2, 10))
    proteins = model.classify([biased.new(300) for _ in range(300)])
    reads = model.classify(["".join(map(CODONS.get, biased.new(50))) for _ in range(300)])
    for calls in proteins, reads:
        assert calls.label.count() == 0 and not calls.note.str.contains("relative").any()
        assert (calls.evalue < 0.01).sum() <= 9 and not (calls.evalue < 1e-5).any()
    members = [usual.mutant(founder, 0.2) for founder in founders.values()]
    assert model.classify(members).label.tolist() == [*founders]
