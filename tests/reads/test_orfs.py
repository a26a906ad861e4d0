"""The translator against Biopython's, and the joining of mates."""

import re

import numpy as np
import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import reverse_complement, translate
from hypothesis import given
from hypothesis import strategies as st

import motifier
from motifier._core.patterns import Sequences
from motifier._core.reads import MIN_CODONS, Translator, join_mates
from motifier.models.motif import orfs


def plain_orfs(text, table=11):
    codons = unambiguous_dna_by_id[table].forward_table
    found = set()
    for sign, strand in [(1, text), (-1, reverse_complement(text))]:
        for frame in range(3):
            protein = "".join(codons.get(codon, "*") for codon in re.findall("...", strand[frame:]))
            for orf in re.finditer(rf"[^*]{{{MIN_CODONS},}}", protein):
                ends = [frame + 3 * at for at in orf.span()]
                start, end = sorted(ends if sign > 0 else [len(text) - at for at in ends])
                found.add((start, end, sign * (frame + 1), orf[0]))
    return found


def listed(text, table=11, shadow_codons=0):
    parts = orfs.Orfs.in_windows(Sequences([text], "dna").with_genetic_code(table), shadow_codons)
    rows = (zip(p["start"], p["end"], p["frame"], p.proteins.texts(), strict=True) for p in parts)
    return sorted(row for part in rows for row in part)


@given(st.text("ACGT", max_size=300))
def test_six_frames_from_stop_to_stop(text):
    assert listed(text) == sorted(plain_orfs(text))


@pytest.mark.parametrize("table", unambiguous_dna_by_id)
def test_every_genetic_code(table, dna):
    text = dna.bases(4000)
    assert listed(text, table) == sorted(plain_orfs(text, table))


def test_chunks_and_windows_do_not_cut_an_orf(dna, monkeypatch):
    monkeypatch.setattr(orfs, "_WINDOW", 50_000)
    text = dna.bases(60_000) + "GCA" * 30_000 + dna.bases(50_001)
    with motifier.threads(2):
        assert listed(text) == sorted(plain_orfs(text))


def test_an_unknown_base_is_translated_where_it_makes_no_difference_and_a_gap_ends_an_orf():
    head, tail = "GCNAAN" + "ATG" * 20, "TGG" * 20
    batch = Sequences([f"{head}NNN{tail}TAA"], "dna")
    found, proteins = Translator(11).translate(batch, (0, 999), 0)
    own = np.flatnonzero(~found["reverse"] & (found["start"] % 3 == 0))
    assert [proteins.texts()[row] for row in own] == [translate(head), translate(tail)]
    assert found["is_cut_before"][own].tolist() == [True, True]
    assert found["is_cut_after"][own].tolist() == [True, False]


def test_most_shadows_of_a_gene_are_left_out_and_the_gene_is_not(dna):
    letters = "LLLAAAGGVVEESSIIKKRRDDTTPNQFYMHCW"
    protein = "".join(dna.choices(letters, k=2000))
    text = reverse_complement(f"TAA{dna.gene(protein)}TAA")
    kept = listed(text, shadow_codons=9999)
    assert protein in [row[3] for row in kept] and len(kept) < len(listed(text)) / 10


def joined(first, second):
    return join_mates(Sequences([first], "dna"), Sequences([second], "dna")).texts()[0]


@pytest.mark.parametrize("length", [40, 100, 101, 150, 188])
def test_mates_that_overlap_give_their_fragment_without_adapters(length, dna):
    fragment = dna.bases(length)
    reads = ((s + dna.bases(100))[:100] for s in (fragment, reverse_complement(fragment)))
    assert joined(*reads) == fragment


def test_each_mate_mends_the_end_of_the_other(dna):
    fragment = dna.bases(120)

    def spoilt(read):
        return read[:30] + "N" + read[31:95] + read[95].translate({65: 67, 67: 71, 71: 84, 84: 65})

    assert joined(spoilt(fragment), spoilt(reverse_complement(fragment))) == fragment


def test_other_mates_are_kept_apart(dna):
    first, second = dna.bases(150), dna.bases(70)
    assert joined(first, second) == first + "X" * 10 + reverse_complement(second)
    assert (joined(first, ""), joined("", "")) == (first, "")


@given(st.text("ACN", max_size=80), st.text("GTN", max_size=80))
def test_mates_of_any_length_are_joined(first, second):
    assert len(joined(first, second)) <= len(first) + 10 + len(second)
