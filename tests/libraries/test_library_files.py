"""Libraries as people have them, the wrong files that they give in their place, and `export`."""

import bz2
import gzip
import re

import numpy as np
import pyhmmer
import pytest
from hmmer_oracle import are_close, paired, parsed, read_profiles, text_of, written
from pyhmmer import easel, plan7

import motifier
from motifier.models.motif import hmmfiles


@pytest.fixture(scope="module")
def text(library):
    return text_of(*library.profiles[:3])


@pytest.fixture
def imported(tmp_path):
    def run(content, **options):
        (tmp_path / "library").write_bytes(content)
        return motifier.import_hmms(tmp_path / "library", **options)

    return run


def without(tags, text):
    return re.sub(rb"(?m)^(%s) .*\n" % tags.encode(), b"", text)


def in_format(version, text):
    """What `hmmconvert --outfmt` makes of format 3/f."""
    text = text.replace(b"HMMER3/f", b"HMMER3/" + version.encode())
    # A column's line ends in its MAP, CONS, RF, MM and CS. Format 3/e brought CONS, and 3/f MM.
    kept = {"f": rb"\1\2\3\4\5", "e": rb"\1\2\3\5"}.get(version, rb"\1\3\5")
    text = re.sub(rb"(?m)( \d+)( \w)( -)( -)( -)$", kept, text)
    text = without({"f": "none", "e": "MM"}.get(version, "MM|CONS"), text)
    if version == "a":
        lines = rb"STATS LOCAL MSV +(\S+) +(\S+)\n.*\nSTATS LOCAL FORWARD +(\S+).*"
        text = re.sub(
            lines, rb"STATS LOCAL VLAMBDA \2\nSTATS LOCAL VMU \1\nSTATS LOCAL FTAU \3", text
        )
    return text


@pytest.mark.parametrize("version", "abcdef")
def test_every_format_of_hmmer3(version, text, imported, proteins, tmp_path):
    expected = imported(text).scan(proteins)
    assert len(expected) and imported(in_format(version, text)).scan(proteins).equals(expected)
    assert len(read_profiles(tmp_path / "library")) == 3


SAVED_AS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "joined gzip": lambda text: gzip.compress(text[:40_000]) + gzip.compress(text[40_000:]),
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "byte order marks": lambda text: text.replace(b"HMMER3/", b"\xef\xbb\xbfHMMER3/"),
    "no final newlines": lambda text: text.replace(b"\n//\n", b"\n//"),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b" \n\n"),
    "comments": lambda text: b"# Release 1\n" + text.replace(b"\n//\n", b"\n//\n# The end\n"),
    "Pfam's semicolons": lambda text: re.sub(rb"(?m)^((GA|TC|NC) .*)", rb"\1;", text),
    "Latin-1": lambda text: text.replace(b"The generated", b"The g\xe9n\xe9rated"),
    "no composition": lambda text: without("  COMPO", text),
    "tabs": lambda text: re.sub(rb" +", b"\t", text),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_library_as_people_save_it(how, text, imported, proteins):
    assert SAVED_AS[how](text) != text
    assert imported(SAVED_AS[how](text)).scan(proteins).equals(imported(text).scan(proteins))


def test_several_files_in_small_blocks_are_one_library(library, tmp_path, monkeypatch):
    paths = [tmp_path / "first.hmm", tmp_path / "second.hmm"]
    for path, some in zip(paths, (library.profiles[:7], library.profiles[7:]), strict=True):
        path.write_bytes(text_of(*some))

    def in_small_blocks(path):
        text = path.read_bytes()
        return (text[start : start + 9_973] for start in range(0, len(text), 9_973))

    monkeypatch.setattr(hmmfiles, "read_blocks", in_small_blocks)
    motifier.import_hmms(paths).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == library.imported.read_bytes()


def test_labels_are_accessions_or_else_names(text, imported):
    assert imported(text).class_names == {f"GF0000{n}": f"family{n}" for n in range(3)}
    assert imported(without("ACC|DESC", text)).classes.tolist() == [f"family{n}" for n in range(3)]


def test_without_cutoffs_the_evalue_decides(text, imported, proteins):
    bare = imported(without("GA|TC|NC", text))
    assert bare.scan(proteins).equals(imported(text).scan(proteins, evalue=0.001))
    with pytest.raises(ValueError, match="family0 has no GA cut-off: give an E-value"):
        bare.scan(proteins, cutoff="ga")


def test_without_statistics_they_are_estimated(text, imported, proteins):
    found, expected = (imported(t).scan(proteins) for t in (without("STATS", text), text))
    assert found.score.equals(expected.score)
    np.testing.assert_allclose(np.log2(found.evalue), np.log2(expected.evalue), rtol=0.03, atol=2)


def in_second(pattern, replacement):
    """Spoils the second profile."""

    def spoil(text):
        start = text.index(b"NAME  family1")
        return text[:start] + re.sub(pattern, replacement, text[start:], count=1)

    return spoil


DAMAGE = {
    "cut short": in_second(rb"(?s)\n +20 .*", b"\n"),
    "cut within its heading": in_second(rb"(?s)LENG.*", b""),
    "without its end": in_second(rb"//\n", b""),
    "a column lost": in_second(rb"\n +20 .*\n.*\n.*", b""),
    "a line lost": in_second(rb"\n +20 .*", b""),
    "too long": in_second(rb"LENG .*", b"LENG  151"),
    "too short": in_second(rb"LENG .*", b"LENG  149"),
    "a vast length": in_second(rb"LENG .*", b"LENG  4000000000"),
    "no alphabet": in_second(rb"ALPH .*\n", b""),
    "a word for a number": in_second(rb"(\n +20 +)\S+", rb"\1nan"),
    "a wrong number": in_second(rb"(\n +20 +)\S+", rb"\g<1>0.00001"),
    "a word for a cut-off": in_second(rb"GA .*", b"GA    high"),
    "a negative slope": in_second(rb"FORWARD .*", b"FORWARD -4.0 -0.7"),
    "a vast origin": in_second(rb"FORWARD .*", b"FORWARD 3e38 0.7"),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_profile_is_named_with_the_remedy(how, text, imported):
    with pytest.raises(ValueError, match=r"library: profile 2 \(family1\) is damaged: .*Download"):
        imported(DAMAGE[how](text))


def test_binary_files_are_refused(library, imported, tmp_path):
    pyhmmer.hmmpress(library.profiles[:2], tmp_path / "pressed")
    pressed = [path.read_bytes() for path in tmp_path.glob("pressed.h3?")]
    assert len(pressed) == 4
    for content in [*pressed, text_of(library.profiles[0], binary=True)]:
        with pytest.raises(ValueError, match=r"binary format: give the \.hmm text file"):
            imported(content)


def test_hmmer2_is_refused(text, imported):
    old = b"HMMER2.0  [2.3.2]\nNAME  old\nLENG  1\nALPH  Amino\nHMM        A      C\n//\n"
    with pytest.raises(ValueError, match=r"profile 4 \(old\) is in HMMER2's format: .*hmmconvert"):
        imported(text + old)


def test_nucleotide_profiles_are_refused(text, imported):
    dna = easel.Alphabet.dna()
    gene = easel.TextSequence(name="gene", sequence="ACGTTGCAGGATCCAT").digitize(dna)
    profile = plan7.Builder(dna).build(gene, plan7.Background(dna))[0]
    with pytest.raises(ValueError, match=r"profile 4 \(gene\) is of nucleotides.*nhmmer"):
        imported(text + text_of(profile))


@pytest.mark.parametrize("content", [b"", b"# A comment\n", b">a\nMKV\n", b"<html>" * 100])
def test_other_files_are_no_library(content, imported):
    with pytest.raises(ValueError, match="nor a library"):
        imported(content)


def test_a_failed_import_is_one_line_and_leaves_no_file(cli, text, tmp_path):
    run = cli("import", "-", "-o", tmp_path / "model", stdin=text[:-500], status=1)
    assert re.fullmatch(r"Error: .*\(family2\) is damaged.*\n", run.stderr)
    assert not list(tmp_path.iterdir())


def test_an_exported_library_is_the_same_to_hmmer_and_to_us(library, proteins, command, tmp_path):
    command("export", library.imported, "-o", tmp_path / "copy.hmm.gz")
    for copy, profile in zip(
        read_profiles(tmp_path / "copy.hmm.gz"), library.profiles, strict=True
    ):
        copy.validate(1e-3)
        for name in ("name", "accession", "description", "cutoffs"):
            assert getattr(copy, name) == getattr(profile, name)
        for name, rows in ("match_emissions", np.s_[1:]), ("transition_probabilities", np.s_[:-1]):
            ours, theirs = (np.array(getattr(side, name))[rows] for side in (copy, profile))
            np.testing.assert_allclose(ours, theirs, atol=1e-3)
    found, expected = motifier.load(tmp_path / "copy.hmm.gz"), library.model
    found, expected = (model.scan(proteins, exhaustive=True) for model in (found, expected))
    assert found.label.equals(expected.label)
    np.testing.assert_allclose(found.score, expected.score, atol=0.05)


def test_hmmer_scores_trained_profiles_as_we_do(tables, tmp_path):
    records = motifier.generate_families(families=6, sequences=200)
    labels = [label.replace("family", "my family ") for label in records.labels]
    model = motifier.MotifClassifier().fit(records.sequences[:150], labels[:150])
    model.save(tmp_path / "model")
    motifier.export_hmms(model, tmp_path / "trained.hmm")
    profiles = read_profiles(tmp_path / "trained.hmm")
    pyhmmer.hmmpress(profiles, tmp_path / "pressed")
    assert {p.name.split("#")[0] for p in profiles} == {x.replace(" ", "_") for x in labels[:150]}

    queries = dict(zip(records.ids[150:], records.sequences[150:], strict=True))
    (tmp_path / "in.faa").write_text("".join(f">{i}\n{text}\n" for i, text in queries.items()))
    expected = parsed(*written("hmmsearch", profiles, queries, T=25, domT=25))[1]
    for source in "model", "trained.hmm":
        found = tables("hmmsearch", "-T", 25, "--domT", 25, tmp_path / source, tmp_path / "in.faa")
        both = paired(found[1], expected)
        assert len(both) == len(expected) > 40 and are_close(both.score, both.score_hmmer).all()


def test_only_protein_profiles_are_exported(tmp_path):
    genes = ["ACGTTGCAGGATCCATTACG" * 3, "GGCATTAGCCGATAGCTTAA" * 3]
    for estimator in motifier.MotifClassifier(), motifier.BSCClassifier():
        with pytest.raises(ValueError, match="needs protein profiles"):
            motifier.export_hmms(estimator.fit(genes, ["a", "b"]), tmp_path / "out.hmm")
    assert not list(tmp_path.iterdir())
