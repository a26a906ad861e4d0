"""`motifier hmmsearch` and `motifier hmmscan` in HMMER's place."""

import gzip
import io

import click
import numpy as np
import pytest
from Bio import SearchIO
from hmmer_oracle import are_close, fasta, paired, parsed, written

PROGRAMS = ["hmmsearch", "hmmscan"]
PAIR = ["target", "query"]

# Each set of flags, and pyhmmer's arguments for it.
THRESHOLDS = {
    "": {},
    "-E 1e-20 --domE 1e-25": {"E": 1e-20, "domE": 1e-25},
    "-T 45 --domT 70": {"T": 45, "domT": 70},
    "--incE 1e-30 --incdomE 1e-12": {"incE": 1e-30, "incdomE": 1e-12},
    "--incT 120 --incdomT 60": {"incT": 120, "incdomT": 60},
    "--cut_ga": {"bit_cutoffs": "gathering"},
    "--cut_tc": {"bit_cutoffs": "trusted"},
    "--cut_nc": {"bit_cutoffs": "noise"},
    "-Z 1e12 --domZ 1e6 --acc --noali --notextw --cpu 0": {"Z": 1e12, "domZ": 1e6},
    "--max": {"F1": 1, "F2": 1, "F3": 1, "bias_filter": False},
}


def assert_same_evalues(ours, theirs, scores):
    """They may differ by as much as the scores do, and by the rounding of both."""
    assert (abs(np.log2(ours / theirs)) < abs(scores) * 1.1 + 0.3).all()


@pytest.mark.parametrize("flags", THRESHOLDS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_tables_are_those_of_hmmer(program, flags, library, proteins, tables, tmp_path):
    some = dict(list(proteins.items())[: 16 if flags == "--max" else 40])
    (tmp_path / "some.faa").write_text(fasta(some))
    hits, domains = tables(program, *flags.split(), library.path, tmp_path / "some.faa")
    expected, expected_domains = parsed(
        *written(program, library.profiles, some, **THRESHOLDS[flags])
    )

    # Below 20 bits, the filters of either program let chance decide.
    both = hits.merge(expected, "outer", PAIR, suffixes=("", "_hmmer"), indicator="found")
    assert not (both[both.found != "both"][["score", "score_hmmer"]] > 20).any(axis=None)
    both = both[both.found == "both"]
    assert len(both) >= max(20, 0.9 * max(len(hits), len(expected)))
    assert are_close(both.score, both.score_hmmer).mean() >= 0.98
    assert_same_evalues(both.evalue, both.evalue_hmmer, both.score - both.score_hmmer)
    for name in ("target_accession", "query_accession", "description"):
        assert both[name].equals(both[f"{name}_hmmer"])
    sure = both[both.score > 20]
    for name, least in ("inc", 1), ("rep", 0.9), ("dom", 0.9), ("reg", 1), ("clu", 1):
        assert (sure[name] == sure[f"{name}_hmmer"]).mean() >= least, name
    in_order = [table[table.score > 25][PAIR].to_numpy().tolist() for table in (hits, expected)]
    assert in_order[0] == in_order[1]

    strong = [table[table.score > 25] for table in (domains, expected_domains)]
    both = paired(*strong)
    assert len(both) == len(strong[0]) == len(strong[1]) > 10
    assert both.tlen.equals(both.tlen_hmmer) and both.qlen.equals(both.qlen_hmmer)
    assert_same_evalues(both.evalue, both.evalue_hmmer, both.score - both.score_hmmer)
    if "--" in flags and "inc" not in flags and flags != "--max":
        assert_same_evalues(both.c_evalue, both.c_evalue_hmmer, both.score - both.score_hmmer)
    assert (domains.number <= domains.of).all()


@pytest.mark.parametrize("program", PROGRAMS)
def test_biopython_reads_the_tables(program, library, proteins, proteome, tables, tmp_path):
    tables(program, "--cut_ga", library.imported, proteome)
    theirs = written(program, library.profiles, proteins, bit_cutoffs="gathering")

    def read(file, style):
        return [
            (query.id, query.accession, hit.id, hit.accession, hit.description, len(hit))
            for query in SearchIO.parse(file, style)
            for hit in query
        ]

    styles = {"hits.tbl": "hmmer3-tab", "domains.tbl": f"{program}3-domtab"}
    for (name, style), expected in zip(styles.items(), theirs, strict=True):
        text = (tmp_path / name).read_text()
        assert text.endswith("\n# [ok]\n")
        assert text.splitlines()[1].split() == expected.splitlines()[1].split()
        assert read(io.StringIO(text), style) == read(io.StringIO(expected), style) != []


@pytest.mark.parametrize("text", ["", ">none\nMKV\n>empty\n"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_no_hits_leave_complete_tables(program, text, library, tables, tmp_path):
    (tmp_path / "in.faa").write_text(text)
    assert all(table.empty for table in tables(program, library.path, tmp_path / "in.faa"))
    for name, style in ("hits.tbl", "hmmer3-tab"), ("domains.tbl", f"{program}3-domtab"):
        assert (tmp_path / name).read_text().endswith("\n# [ok]\n")
        assert not list(SearchIO.parse(tmp_path / name, style))


@pytest.mark.parametrize("program", PROGRAMS)
def test_batches_do_not_change_the_tables(program, library, proteins, tables, tmp_path):
    some = dict(list(proteins.items())[:24])
    padding = "".join(f">short{number}\nMKV\n" for number in range(30_000))
    text = fasta(some)
    middle = text.index(">protein12 ")
    (tmp_path / "apart.faa").write_text(text[:middle] + padding + text[middle:])
    (tmp_path / "together.faa").write_text(text + padding)
    apart, together = (
        tables(program, "-E", 1e-3, library.imported, tmp_path / name)
        for name in ("apart.faa", "together.faa")
    )
    assert len(apart[0]) > 20 and all(a.equals(b) for a, b in zip(apart, together, strict=True))


def test_either_input_may_be_piped(cli, library, proteome, tables):
    expected = tables("hmmsearch", "--cut_ga", library.path, proteome)[1]
    for files, piped in (("-", proteome), library.path), ((library.path, "-"), proteome):
        run = cli("hmmsearch", "--cut_ga", *files, stdin=gzip.compress(piped.read_bytes(), 1))
        assert "not its long report" in run.stderr
        assert parsed("", run.stdout)[1].equals(expected)


def test_the_main_output_holds_the_domains_unless_a_table_is_named(
    command, library, proteome, tables, tmp_path
):
    expected = tables("hmmscan", library.imported, proteome)[1]
    assert "not its long report" in (tmp_path / "out").read_text()
    command("hmmscan", "-o", tmp_path / "out", library.imported, proteome)
    assert parsed("", (tmp_path / "out").read_text())[1].equals(expected)


@pytest.mark.parametrize(
    "flags",
    ["--F1 0.1", "--nobias", "--nonull2", "--seed 1", "-A out.sto", "--pfamtblout t", "--tbl t"],
)
@pytest.mark.parametrize("program", PROGRAMS)
def test_other_flags_are_refused_by_name(program, flags, command, library, proteome):
    with pytest.raises(click.UsageError, match=flags.split()[0]):
        command(program, *flags.split(), library.path, proteome)


@pytest.mark.parametrize("flags", ["-E 1 -T 20", "--cut_ga --cut_tc", "--cut_ga --domE 1"])
def test_rival_thresholds_are_refused(flags, command, library, proteome):
    with pytest.raises(click.UsageError, match="not several"):
        command("hmmsearch", *flags.split(), library.path, proteome)


def test_nucleotides_are_refused(command, library, tmp_path):
    (tmp_path / "genes.fna").write_text(">gene\n" + "ACGTTGCA" * 20)
    with pytest.raises(ValueError, match="nucleotide"):
        command("hmmsearch", library.path, tmp_path / "genes.fna")
