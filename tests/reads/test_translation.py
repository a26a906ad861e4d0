"""Nucleotides against trained and imported models of proteins."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from Bio.Align import PairwiseAligner
from Bio.Seq import reverse_complement, translate

import motifier
from motifier._core.members import screen
from motifier._core.patterns import Sequences
from motifier.models.members import Members, Queries
from motifier.models.motif import fragments
from motifier.models.motif.orfs import unshadowed


def test_a_contig_has_the_domains_of_its_proteins(model, families, dna):
    contig, expected, proteins = "", [], families.proteins[:8]
    for number, protein in enumerate(proteins):
        gene, [domain] = dna.gene(protein), model.scan(protein).itertuples()
        contig += dna.bases(200 + number)
        first, last = 3 * domain.start - 2, 3 * domain.end
        if number % 2:
            first, last = len(gene) + 1 - last, len(gene) + 1 - first
        shift = len(contig) + 3
        expected.append((domain.label, shift + first, shift + last, "+-"[number % 2]))
        contig += reverse_complement(f"TAA{gene}TAA") if number % 2 else f"TAA{gene}TAA"
    found = model.scan(contig)
    assert [*zip(found.label, found.start, found.end, found.strand, strict=True)] == expected
    offsets = np.where(found.strand == "+", found.start - 1, len(contig) - found.end)
    assert (
        found.frame.tolist() == (np.where(found.strand == "+", 1, -1) * (offsets % 3 + 1)).tolist()
    )

    # Random DNA has about one ORF in 25 bases.
    alone = model.scan(proteins)
    assert found.evalue.tolist() == pytest.approx(alone.evalue * len(contig) / 25, 1e-3, 0)
    mirrored = model.scan(reverse_complement(contig))[::-1]
    assert mirrored.frame.tolist() == (-found.frame).tolist()


def test_reads_are_called_on_either_strand(model, families, dna):
    reads = [dna.gene(protein)[i % 3 :][30:270] for i, protein in enumerate(families.proteins)]
    calls, others = model.classify(reads), model.classify([*map(reverse_complement, reads)])
    assert (calls.label == families.labels).mean() > 0.9 and calls.label.equals(others.label)
    called = calls.dropna(subset="label")
    assert called.frame.tolist() == [-i % 3 + 1 for i in called.index]
    assert set(called.strand) == {"+"} and set(others.strand[called.index]) == {"-"}
    assert (others.start[called.index] == 241 - called.end).all()
    assert (model.predict(reads)[called.index] == called.label).all()
    assert np.allclose(model.predict_proba(reads).sum(axis=1), 1)


def test_random_reads_are_not_called_and_evalues_allow_for_the_frames(model, dna):
    reads = [dna.bases(150) for _ in range(3000)]
    assert model.classify(reads).label.count() <= 1 and len(model.scan(reads)) <= 1
    assert 0 < len(model.scan(reads, evalue=0.05)) < 1.5 * 0.05 * len(reads)


def test_only_a_short_read_is_called_from_even_odds(families, dna):
    proteins = [text for text in families.proteins if len(text) > 110]
    reads = [dna.gene(text[start : start + 22]) for text in proteins for start in range(0, 90, 5)]
    calls, strict = (families.trained.classify(reads, least) for least in (None, 0.8))
    assert calls.label.notna().equals(calls.confidence >= 0.5)
    assert (strict.confidence >= 0.8).sum() == strict.label.count() < calls.label.count()
    ranking = families.trained.rank([reads[0], dna.gene(proteins[0])])
    assert ranking.details["min_confidence"].tolist() == [0.5, 0.8]


def test_odd_records_among_reads_get_a_note(model, families, dna):
    gene, protein = dna.gene(families.proteins[0]), families.proteins[0]
    calls = model.classify([gene, gene.lower().replace("t", "u"), gene, "", "ACGTAC", protein])
    assert calls.label[:3].tolist() == [families.labels[0]] * 3
    notes = "empty sequence", "too short to translate", "looks like a protein sequence"
    assert calls.note[3:].tolist() == [*notes]


def test_another_genetic_code(model, families, dna):
    protein = families.proteins[0]
    gene = "".join("TAA" if letter == "Q" else dna.gene(letter) for letter in protein)
    assert "Q" in protein[20:-20]
    score = model.scan(protein).score[0]
    assert model.scan(gene, genetic_code=6).score.tolist() == [score]
    assert model.scan(gene).score.max() != score
    assert model.classify([gene], genetic_code=6).score[0] == model.classify([protein]).score[0]
    assert model.explain(gene, genetic_code=6).evidence[0].weight == pytest.approx(
        model.explain(protein).evidence[0].weight
    )
    assert pickle.loads(pickle.dumps(model.pack([gene], genetic_code=6)[1])).genetic_code == 6
    with pytest.raises(ValueError, match=r"one of NCBI's.*got 7"):
        model.classify([protein], genetic_code=7)


def test_a_broken_gene_comes_in_parts_and_gets_one_call(model, families, dna):
    gene = dna.gene(max(families.proteins, key=len))
    broken = gene[: len(gene) // 2] + gene[len(gene) // 2 + 1 :]
    parts = model.scan(broken)
    assert parts.label.nunique() == 1 and parts.frame.tolist() == [1, 3]
    assert model.classify([broken]).score[0] > 1.2 * parts.score.max()


def test_a_shadow_is_listed_only_on_request(dna):
    protein = "".join(dna.choices("LAGVEIKRDTPNQFY", k=600))
    gene = dna.gene(protein)
    shadow = max(translate(reverse_complement(gene)[1:-2]).split("*"), key=len)
    model = motifier.MotifClassifier().fit([protein, shadow] * 5, ["gene", "shadow"] * 5)
    assert model.scan(gene).label.tolist() == ["gene"]
    assert set(model.scan(gene, keep_overlaps=True).label) == {"gene", "shadow"}


def test_shadows_against_every_pair():
    random = np.random.default_rng(0)
    start, bits = random.integers(900, size=300), random.random(300)
    end, frame = start + random.integers(10, 200, 300), random.integers(3, size=300)
    sequence = random.integers(20, size=300)
    shared = np.minimum.outer(end, end) - np.maximum.outer(start, start)
    beats = (sequence[:, None] == sequence) & (frame[:, None] != frame) & (bits[:, None] > bits)
    expected = np.flatnonzero(~(beats & (2 * shared >= end - start)).any(axis=0))
    matches = {"sequence": sequence, "start": start, "end": end, "frame": frame}
    assert unshadowed(matches, bits).tolist() == expected.tolist() and 100 < len(expected) < 290


def test_a_read_needs_only_its_share_of_a_gathering_cutoff(families, dna):
    protein = max(families.proteins, key=len)
    whole, read = families.library.scan(protein).score[0], dna.gene(protein)[150:390]
    library = replace(families.library, cutoffs=np.full_like(families.library.cutoffs, 0.7 * whole))
    [score] = library.scan(read).score
    assert score < 0.7 * whole and library.classify([read]).label.count() == 1
    assert library.scan(read, cutoff="ga").empty and library.scan(f"TAA{read}TAA").empty


@pytest.mark.parametrize("is_reverse", [False, True])
def test_an_explanation_marks_the_codons_of_its_residues(model, families, dna, is_reverse):
    protein = families.proteins[1]
    text = f"CTAA{dna.gene(protein)}TAA"
    of_bases = model.explain(reverse_complement(text) if is_reverse else text)
    of_residues = model.explain(protein)
    bases = {1 + 3 * residue + base for residue in of_residues.marked for base in (1, 2, 3)}
    assert bases and of_bases.marked == (
        {len(text) + 1 - b for b in bases} if is_reverse else bases
    )
    assert of_bases.label == of_residues.label and f"frame {'+-'[is_reverse]}2" in of_bases.note


@pytest.mark.parametrize("gap", [-40, 0, 31])
def test_a_pair_has_the_evidence_of_both_mates(model, families, dna, gap):
    genes = [dna.gene(protein)[15:] for protein in families.proteins]
    firsts = [gene[:120] for gene in genes]
    seconds = [reverse_complement(gene[120 + gap : 240 + gap]) for gene in genes]
    pairs, one, other = (
        model.classify(firsts, mates=seconds),
        *map(model.classify, (firsts, seconds)),
    )
    right = [calls.label == families.labels for calls in (pairs, one, other)]
    assert right[0].sum() >= (right[1] | right[2]).sum() > len(genes) / 2
    assert right[0].sum() == pairs.label.count()
    both = right[1] & right[2]
    assert both.any() and (pairs.score > np.maximum(one.score, other.score))[both].all()
    lone = model.classify([dna.bases(120) for _ in genes], mates=seconds)
    assert (lone.label == families.labels)[right[2]].all()


@pytest.mark.parametrize("is_protein", [False, True])
@pytest.mark.parametrize("second", [slice(100, 250), slice(450, 600)])
def test_mates_settle_what_neither_does_alone(dna, is_protein, second):
    def drawn(count):
        return (
            "".join(dna.choices("LAGVEIKRDTPNQFY", k=count // 3))
            if is_protein
            else dna.bases(count)
        )

    heads, tails = [drawn(90), drawn(90)], [drawn(420), drawn(420)]
    middle = drawn(90)
    members = {f"{i}{j}": heads[i] + middle + tails[j] for i in (0, 1) for j in (0, 1)}
    model = motifier.MotifClassifier().fit([*members.values()] * 3, [*members] * 3)
    genes = [dna.gene(text) if is_protein else text for text in members.values()]
    firsts, seconds = [g[:150] for g in genes], [reverse_complement(g[second]) for g in genes]
    assert model.classify(firsts).label.count() == model.classify(seconds).label.count() == 0
    assert model.classify(firsts, mates=seconds).label.tolist() == [*members]


def test_mates_must_be_in_step_and_of_nucleotides(families, dna):
    model, read = families.trained, dna.bases(90)
    calls = model.classify({"a/1": read, "b/1": read}, mates={"a/2": read, "b/2": read})
    assert calls.index.tolist() == ["a", "b"]
    reads = pd.Series([read] * 2, pd.Index([7, 8], name="spot"))
    assert model.classify(reads, mates=reads).index.equals(reads.index)
    with pytest.raises(ValueError, match=r"out of step at record 2: 'b/1'.*'c/2'"):
        model.classify({"a/1": read, "b/1": read}, mates={"a/2": read, "c/2": read})
    with pytest.raises(ValueError, match="2 reads have 1 mates"):
        model.classify([read, read], mates=[read])
    with pytest.raises(ValueError, match="mates are nucleotides"):
        model.classify(families.proteins, mates=families.proteins)


def miseq_calls(data, reference, separator):
    """The calls of the pairs and of either mate, with the number of ranks in each."""
    records = motifier.read_sequences(data / reference)
    model = motifier.HierarchicalClassifier(motifier.MotifClassifier(), separator)
    model.fit(records.sequences, records.labels)
    first, second = (data / f"as-downloaded/miseq_sam1{end}.fastq.gz" for end in "FR")
    calls = model.classify(first, mates=second), model.classify(first), model.classify(second)
    return [c.assign(ranks=c.label.str.count(separator) + 1) for c in calls]


def test_the_miseq_pair_names_more_genera_than_either_mate(data):
    calls = miseq_calls(data, "sequences/rrna16s.train.fasta.gz", "/")
    pair, *alone = ((c.ranks == 6).sum() for c in calls)
    assert pair >= max(alone) > 1400


def test_a_sparse_reference_names_no_genus_of_a_remote_read(data):
    for calls in miseq_calls(data, "as-downloaded/dada2_train_set.fa.gz", ";"):
        remote = calls[calls.identity < 0.85]
        assert (remote.ranks >= 1).sum() > 1000 and not (remote.ranks >= 6).any()


@pytest.mark.parametrize("least_bits", [(0, 99), (0, 0)])
def test_reads_are_called_alike_after_a_look_at_the_members(families, dna, monkeypatch, least_bits):
    reads = [dna.gene(protein[20:90]) for protein in families.proteins]
    model = families.trained
    monkeypatch.setattr(fragments, "_LEAST_BITS", (99, 99))
    searched = model.classify(reads).label
    monkeypatch.setattr(fragments, "_LEAST_BITS", least_bits)
    calls = model.classify(reads).label
    assert (calls == searched).sum() >= 0.9 * searched.count() > 0
    assert (calls == families.labels).sum() == calls.count()
    called = [read for read, label in zip(reads, calls.notna(), strict=True) if label]
    assert [one.label for one in model.explanations(called)] == calls.dropna().tolist()


def test_the_screen_finds_the_member_and_the_score_of_biopython(dna):
    letters, aligner = "ACDEFGHIKLMNPQRSTVWY", PairwiseAligner(scoring="blastp", mode="local")
    texts = ["".join(dna.choices(letters, k=120)) for _ in range(30)]
    members = Members.of(Sequences(texts, "protein"), np.arange(30, dtype=np.uint32), [()] * 30)
    # Some reach past their member, into where the next one lies.
    originals = [(text + text[::-1])[i * 3 : i * 3 + 24 + i] for i, text in enumerate(texts)]
    queries = [text[:14] + "W" + text[15:] for text in originals]
    found = screened(members, queries, words=1).drop_duplicates("row")
    assert found.member.tolist() == [*range(30)]
    best = np.array([*map(aligner.score, queries, texts)])
    assert found.local_bits.to_numpy() == pytest.approx(0.385 * best + 4.6)


def test_similar_words_find_a_member_that_shares_no_word(dna):
    text = "".join(dna.choice("CGHP") + dna.choice("CGHP") + "I" for _ in range(15))
    members = Members.of(Sequences([text], "protein"), np.zeros(1, np.uint32), [()])
    assert members.index.mask == "11011"
    # Every word reads an L, save those that have it in the middle, and those have a W.
    query = "".join(c if i % 6 != 2 else "L" for i, c in enumerate(text))
    query = "".join(c if i % 6 != 0 else "W" for i, c in enumerate(query))
    assert len(screened(members, [query], words=1)) == 0
    assert screened(members, [query], words=2).member.tolist() == [0]


def screened(members, texts, words):
    queries = Queries.of(Sequences(texts, "protein"))
    return pd.DataFrame(screen(members, queries, np.full(len(texts), words, np.uint8), 30, 45))


def test_a_hierarchy_of_proteins_translates(families, dna):
    records = motifier.generate_families(families=8, sequences=900)[:800]
    paths = {label: f"{int(label[-1]) % 2}/{label}" for label in records.labels}
    model = motifier.HierarchicalClassifier(motifier.MotifClassifier(), "/")
    model.fit(records.sequences, [*map(paths.get, records.labels)])
    genes = [dna.gene(protein, table=4) for protein in families.proteins]
    calls = model.classify([*genes, dna.bases(150)], genetic_code=4).label
    assert calls[:-1].tolist() == [*map(paths.get, families.labels)] and calls.count() == len(genes)
    assert model.predict(genes, genetic_code=4).tolist() == calls[:-1].tolist()
    explanation = model.explain(genes[0], genetic_code=4)
    assert ". Confidence by level" in explanation.note
    assert explanation.confidence == model.classify(genes[:1], genetic_code=4).confidence[0]
