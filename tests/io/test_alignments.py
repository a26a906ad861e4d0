"""Alignments reach the trainers, and what is not sequence stays out of them."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

import motifier
from motifier.data.batch import pack
from motifier.io.formats import Stream
from motifier.io.streams import BLOCK_SIZE


def read(text, format="fasta"):
    return motifier.read_sequences(Stream("input", format, b"", iter([text.encode()])))


def fasta(*rows):
    return read("".join(f">s{number} x\n{row}\n" for number, row in enumerate(rows)))


def stockholm(*lines):
    return read("\n".join(["# STOCKHOLM 1.0", *lines, "//"]), "stockholm")


def a3m(records):
    return [row and row[1] for row in pack(records.sequences, "protein").alignment_rows()]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["MK-V", "M--V", "M-WV", "MK-."], ["MKV", "M-V", "M-wV", "MK-"]),
        (["ac-t", "a-gt", "ac-t"], ["ACT", "A-gT", "ACT"]),
        (["MK..V", "M-ggV", "MKg.-"], ["MKV", "M-ggV", "MKg-"]),
        (["MKV", "M-ggV", "MKg-"], ["MKV", "M-ggV", "MKg-"]),
        (["MKV", "MKggV"], ["MKV", "MKggV"]),
        (["M*K-*", "M?KV-"], ["MXK--", "MXKV-"]),
        (["MKV", "MKW"], [None, None]),
        (["MK-V", "MKVWW"], [None, None]),
        (["acGt", "aCgt"], [None, None]),
        (["MK-V"], [None]),
    ],
)
def test_the_match_columns_of_fasta(rows, expected):
    assert a3m(fasta(*rows)) == expected


@given(st.integers(1, 30).flatmap(lambda n: st.lists(st.text("MKX-.", min_size=n, max_size=n))))
def test_half_filled_columns_match_those_counted_plainly(rows):
    filled = [2 * sum(map(str.isalpha, column)) >= len(rows) for column in zip(*rows, strict=True)]

    def spelled(cell, is_match):
        return (cell if is_match else cell.lower()) if cell.isalpha() else "-" * is_match

    expected = ["".join(map(spelled, row, filled)) if any(filled) else None for row in rows]
    assert a3m(stockholm(*(f"s{i} {row}" for i, row in enumerate(rows)))) == expected


def test_a_reference_line_decides_over_blocks():
    records = stockholm("a MK_", "b M-W", "#=GC RF x.x", "", "a Vg", "b V.", "#=GC RF ~x")
    assert (records.sequences, a3m(records)) == (["MKVG", "MWV"], ["Mk-vG", "MWv-"])


def test_a_nested_domain_is_an_insertion_by_its_location_or_its_mask():
    rows = "#=GS a/11-16 AC P1.2", "a/11-16 MK.GHEV", "b/1-7 MKWGHEV"
    assert a3m(stockholm("#=GF NE PF1;", "#=GF NL P1.2/13-15", *rows)) == ["MK-gheV", "MKWgheV"]
    masked = f"a MK{'X' * 10}VX", f"b MK{'X' * 10}VW"
    assert a3m(stockholm("#=GF NE PF1;", *masked))[0] == f"MK{'x' * 10}VX"
    assert a3m(stockholm(*masked))[0] == f"MK{'X' * 10}VX"


def test_rows_survive_slices_sums_batches_and_pickles():
    first, second = fasta("MK-V", "MKWV"), fasta("GH-E", "G-WE")
    mixed = pickle.loads(pickle.dumps([*second[1:].sequences, "MKV", *first.sequences]))
    batch = pickle.loads(pickle.dumps(pack(mixed, "protein")))
    assert batch.alignment_rows() == [(0, "G-WE"), None, (1, "MK-V"), (1, "MKWV")]
    assert batch.take(np.array([3, 1], np.uint32)).alignment_rows() == [(1, "MKWV"), None]


def test_rows_reach_the_trainer_of_every_fold(monkeypatch):
    seen, train = [], motifier.BSCClassifier._train

    def spy(self, batch, *rest):
        seen.append(all(batch.alignment_rows()))
        return train(self, batch, *rest)

    monkeypatch.setattr(motifier.BSCClassifier, "_train", spy)
    sequences = fasta(
        "MKVW-", "MKV-W", "MK-VW", "M-KVV", "GHEE-", "GHE-D", "GH-DE", "G-HHE"
    ).sequences
    labels, flat = ["a/x"] * 4 + ["b/y"] * 4, motifier.BSCClassifier()
    cross_val_score(flat, sequences, labels, cv=2)
    motifier.evaluate(motifier.HierarchicalClassifier(flat), sequences, labels, folds=2)
    assert len(seen) >= 4 and all(seen)


def test_pfams_marks_of_a_nested_domain_agree(data):
    text = (data / "as-downloaded" / "Pfam-A.seed.9families.sto").read_text(errors="replace")
    for kept in (text, text.replace("#=GC RF", "#=GC no")):
        records = read(kept, "stockholm")
        row = records.sequences[records.ids.index("SERA_YEAST/61-381")].a3m.replace("-", "")
        nested = row[164 - 61 : 350 - 61]
        assert nested.islower() and row[163 - 61].isupper() and row[350 - 61].isupper()


@pytest.mark.parametrize(
    "text",
    [
        ">ss_pred PSIPRED\nCCHE\n>ss_conf\n9876\n>sa_dssp\nAB-C\n>a x\nMKVW\n\0",
        "#4\t1\n>a x\nMKVW\n\0>ss_dssp\nCCHH\n#\n\x1a",
        ">a x\nORIGIN\n        1 mk v\n        4 w\n//\n",
        ">a x\n     mk v     3\n     w        4\n",
        ">a x\n    2    4\n   MK   VW\n",
        ">P1;a\nx\nMK\nVW*\nC;Species: Homo sapiens\n",
    ],
)
def test_what_is_not_sequence_is_left_out(text):
    records = read(text)
    assert (records.ids, records.sequences, records.labels) == (["a"], ["MKVW"], ["x"])


def test_a_header_that_only_starts_as_pirs_does_keeps_its_first_line():
    assert read(">N1;size=2\nMK\nVW*\n>P1;b\nMK\nVW\n").sequences == ["MKVW", "MKVW"]


def test_frameshift_marks_keep_a_position():
    assert read(">a\nMK#V$W\n#GH/E\\D!\n#A remark\n").sequences == ["MKXVXWXGHXEXDX"]


def test_sequences_on_header_lines():
    records = read(f">a x\t{'MKVW' * 5}\n>b\tGH\n>c y\nEE\n>d methylenetetrahydrofolate\n")
    assert records.sequences == ["MKVW" * 5, "GH", "EE", ""]
    assert records.labels == ["x", "", "y", "methylenetetrahydrofolate"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\n40 40 38\n", "line 2: .*numbers and no residues"),
        (f">a\t{'MKVW' * 5}\tfamA\n", "line 1: .*on the header line"),
        (">a MKVWG\n>b GHEEDW\n", "stand on the header lines"),
        (">a\nMKV # a remark\n", "line 2: '#' is not a residue$"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_rows_longer_than_a_run_keep_their_columns():
    rows = "A" * 9000 + "-" * 9000 + "C", "A" * 8191 + "-" + "G" * 9809, "-" * 18_000 + "C"
    first, second, third = a3m(fasta(*rows))
    assert first == "A" * 8191 + "a" + "A" * 808 + "C"
    assert (second, third) == ("A" * 8191 + "G" * 808 + "g" * 9000 + "G", "-" * 8999 + "C")


@pytest.mark.parametrize("threads", [1, 2])
def test_alignments_are_told_apart_by_their_residues_across_blocks_of_a_file(threads):
    texts = [f"# STOCKHOLM 1.0\na M{letter}V\nb MKV\n//\n".encode() for letter in "KWK"]
    stream = Stream("input", "stockholm", bytes(BLOCK_SIZE), iter(texts))
    with motifier.threads(threads):
        rows = pack(motifier.read_sequences(stream).sequences, "protein").alignment_rows()
    assert rows == [(0, "MKV"), (0, "MKV"), (1, "MWV"), (1, "MKV"), (0, "MKV"), (0, "MKV")]
