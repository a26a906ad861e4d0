import numpy as np
import pytest

import motifier


def build(domains, letters, linker=60):
    """A sequence of domains between random linkers, and the 1-based span of each."""
    random, sequence, spans = np.random.default_rng(1), "", []
    for domain in domains:
        sequence += "".join(random.choice(list(letters), linker))
        spans.append((len(sequence) + 1, len(sequence) + len(domain)))
        sequence += domain
    return sequence, np.array(spans)


def assert_found(found, labels, spans):
    assert found.label.tolist() == list(labels)
    shared = np.minimum(found.end, spans[:, 1]) - np.maximum(found.start, spans[:, 0])
    assert (shared > np.diff(spans).ravel() / 2).all()
    assert (found.start.to_numpy()[1:] > found.end.to_numpy()[:-1]).all()


@pytest.fixture(scope="module")
def clear(proteins):
    """Members whose score leaves no doubt in a sequence of any length."""
    model, members, labels, _ = proteins
    strong = model.classify(members).score.to_numpy() > 70
    return members[strong], labels[strong]


@pytest.mark.parametrize("linker", [0, 60])
def test_every_domain_of_a_giant_protein_is_found_once(proteins, clear, linker):
    chosen = np.r_[np.arange(200), [7] * 30]
    sequence, spans = build(clear[0][chosen], "ACDEFGHIKLMNPQRSTVWY", linker)
    assert len(sequence) > 25_000
    assert_found(proteins[0].scan(sequence), clear[1][chosen], spans)


def test_genes_on_both_strands(genes):
    sequences, labels = genes
    model = motifier.MotifClassifier().fit(sequences[::2], labels[::2])
    flipped = sequences[31][::-1].translate(str.maketrans("ACGT", "TGCA"))
    chromosome, spans = build([sequences[1], flipped, sequences[61]], "ACGT", linker=100_000)
    found = model.scan(["", chromosome])
    assert_found(found, "abc", spans)
    assert (found.sequence.tolist(), found.strand.tolist()) == ([1] * 3, ["+", "-", "+"])


def test_the_command_writes_tsv_and_gff3(cli, proteins, clear, tmp_path):
    proteins[0].save(tmp_path / "model")
    sequence, _ = build(clear[0][:2], "ACDEFGHIKLMNPQRSTVWY")
    fasta, found = f">none\nMKV\n>p;1\n{sequence}\n".encode(), proteins[0].scan(sequence)
    expected = found[["label", "start", "end"]].astype(str).to_numpy().tolist()
    header, *rows = (
        r.split("\t") for r in cli("scan", tmp_path / "model", "-", stdin=fasta).stdout.splitlines()
    )
    assert header[:5] == ["id", "label", "start", "end", "confidence"]
    assert [row[:4] for row in rows] == [["p;1", *cells] for cells in expected]

    version, region, *lines = cli(
        "scan", tmp_path / "model", "-", "--format", "gff3", stdin=fasta
    ).stdout.splitlines()
    assert version == "##gff-version 3"
    assert region == f"##sequence-region p%3B1 1 {len(sequence)}"
    for cells, (label, start, end) in zip(
        (line.split("\t") for line in lines), expected, strict=True
    ):
        assert (len(cells), cells[0], cells[3:5]) == (9, "p%3B1", [start, end])
        assert f";Name={label};" in cells[8]


def test_other_models_say_how_to_get_one_that_scans(cli, tmp_path):
    motifier.BSCClassifier().fit(["MKWW", "MKHH"], ["w", "h"]).save(tmp_path / "model")
    assert "--model motif" in cli("scan", tmp_path / "model", "-", status=1).stderr
