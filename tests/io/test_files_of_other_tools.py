"""Small files in the layouts that other programs write: those we read, and those we name."""

import io
import tarfile
import zipfile

import pytest

import motifier

ROWS = "g1\t1.5\t2\t3\ng2\t4\t5\t6\n"
MATRICES = {
    "GEO series matrix": '!Series_title\t"A study"\n'
    + '!Series_summary\t"More, of it"\n' * 60
    + '\n!Sample_title\t"ill"\t"well"\t"ill"\n!series_matrix_table_begin\n'
    + f'"ID_REF"\t"s1"\t"s2"\t"s3"\n{ROWS}!series_matrix_table_end\n',
    "GCT": "#1.2\n2\t3\nName\tDescription\ts1\ts2\ts3\ng1\tna\t1.5\t2\t3\ng2\tactin\t4\t5\t6\n",
    "GCT 1.3": "#1.3\n2\t3\t2\t2\nid\tsymbol\tlength\ts1\ts2\ts3\n"
    + "dose\tna\tna\t1\t1\t2\nwell\tna\tna\ts1\ts2\ts3\n"
    + "g1\tACTB\t375\t1.5\t2\t3\ng2\tMYC\t439\t4\t5\t6\n",
    "GCT 1.3 without fields": f"#1.3\n2\t3\t0\t0\nid\ts1\ts2\ts3\n{ROWS}",
    "featureCounts": '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf"\n'
    + "Geneid\tChr\tStart\tEnd\tStrand\tLength\ts1\ts2\ts3\n"
    + "g1\t1;1\t5;9\t7;11\t+;+\t6\t1.5\t2\t3\ng2\tX\t1\t9\t-\t9\t4\t5\t6\n",
    "write.table": '"s1"\t"s2"\t"s3"\n"g1"\t1.5\t2\t3\n"g2"\t4\t5\t6\n',
    "write.csv2": '"";"s1";"s2";"s3"\n"g1";1,5;2;3\n"g2";4;5;6\n',
    "BIOM": f"# Constructed from biom file\n#OTU ID\ts1\ts2\ts3\n{ROWS}",
    "many comments": "# one, two\n" * 60 + f"gene\ts1\ts2\ts3\n{ROWS}",
}


@pytest.fixture
def write(tmp_path):
    def write(content, name="input"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("tool", MATRICES)
def test_expression_matrices(write, tool):
    table = motifier.read_table(write(MATRICES[tool]), transpose=True, label_column=False)
    assert table.ids == ["s1", "s2", "s3"]
    assert table.X.to_dict("list") == {"g1": [1.5, 2, 3], "g2": [4, 5, 6]}


def test_a_series_matrix_without_values_says_so(write):
    with pytest.raises(ValueError, match="no rows of features"):
        motifier.read_table(write(MATRICES["GEO series matrix"].replace(ROWS, "")), transpose=True)


def test_columns_of_annotation_that_outnumber_the_samples_are_named(write):
    with pytest.raises(ValueError, match="'symbol' holds text, such as 'ACTB'"):
        motifier.read_table(write("gene\tsymbol\tkind\ts1\ng1\tACTB\tmRNA\t1\n"), transpose=True)


@pytest.mark.parametrize(
    "labels",
    [
        "a,K;P;C\nb,K;Q;D\n",
        "```\na,K;P;C\nb,K;Q;D\n```\n",
        "a\tK;P;C\nb\tK;Q;D\n",
        'a;"K;P;C"\nb;"K;Q;D"\n',
        "Feature ID\tTaxon\tConfidence\na\tK;P;C\t0.9\nb\tK;Q;D\t1\n",
        "#SampleID\tday\tclass\n#q2:types\tnumeric\tcategorical\na\t1\tK;P;C\nb\t2\tK;Q;D\n",
        '"day"\t"class"\n"a"\t1\t"K;P;C"\n"b"\t2\t"K;Q;D"\n',
    ],
)
def test_tables_of_labels(write, labels):
    records = motifier.read_sequences(write(">a\nAC\n>b\nGU\n"), labels=write(labels, "labels"))
    assert records.labels == ["K;P;C", "K;Q;D"]


def test_labels_separated_by_spaces_are_refused(write):
    with pytest.raises(ValueError, match=r"one column: .*separated by"):
        motifier.read_sequences(write(">a\nAC\n"), labels=write("a x\nb y\n", "labels"))


def test_a_silva_header_is_a_path(write):
    records = motifier.read_sequences(write(">AB1.1.9 Bacteria;Bacillota;Bacillus sp.\n..AC-GU\n"))
    assert (records.sequences, records.labels) == (["ACGU"], ["Bacteria;Bacillota"])


def archive(kind):
    content = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(content, "w") as file:
            file.writestr("xl/workbook.xml", "")
    else:
        with tarfile.open(fileobj=content, mode="w:gz") as file:
            file.addfile(tarfile.TarInfo("a.fasta"))
    return content.getvalue()


FOREIGN = {
    "spreadsheet": archive("zip"),
    "tar archive": archive("tar"),
    "GenBank": "LOCUS       X1     3 bp    DNA\nORIGIN\n        1 acg\n//\n",
    "UniProt": "ID   X_HUMAN   Reviewed;   3 AA.\nSQ   SEQUENCE   3 AA;\n     MKV\n//\n",
    "Clustal": "CLUSTAL W (1.83) multiple sequence alignment\n\na   MKV\n",
    "HMMER": "HMMER3/f [3.3 | Nov 2019]\nNAME  x\n",
    "SAM": "@HD\tVN:1.6\n",
    "VCF": "##fileformat=VCFv4.2\n",
    "web page": "\n<!doctype html>\n<title>404, not found</title>\n",
}


@pytest.mark.parametrize("read", [motifier.read_sequences, motifier.read_table])
@pytest.mark.parametrize("kind", FOREIGN)
def test_a_file_given_by_mistake_is_named(write, read, kind):
    with pytest.raises(ValueError, match=f"input is an? .*{kind}"):
        read(write(FOREIGN[kind]))


def test_a_model_given_as_data_is_named(tmp_path):
    motifier.NaiveBayes().fit([[0], [1]], ["a", "b"]).save(tmp_path / "model")
    with pytest.raises(ValueError, match="is a model file"):
        motifier.read_table(tmp_path / "model")


def test_a_field_of_gct_may_give_the_labels_and_is_never_a_feature(write):
    path = write(MATRICES["GCT 1.3"])
    table = motifier.read_table(path, transpose=True, label_column="dose")
    assert (list(table.X), table.y.tolist()) == (["g1", "g2"], ["1", "1", "2"])
    with pytest.raises(ValueError, match=r"GCT file.*--transpose"):
        motifier.read_table(path)


def test_silvas_taxmap_gives_the_labels_of_its_headers(write):
    rows = [
        ("AB01", 1, 1490, "Bacteria;Firmicutes;Bacillus;", "Bacillus cereus E33L", 7),
        ("AB01", 2001, 3490, "Bacteria;Firmicutes;", "uncultured bacterium", 5),
    ]
    taxmap = "primaryAccession\tstart\tstop\tpath\torganism_name\ttaxid\n"
    taxmap = write(taxmap + "".join("\t".join(map(str, row)) + "\n" for row in rows), "taxmap")
    fasta = write("".join(">{}.{}.{} {}{}\nACGU\n".format(*row) for row in rows))
    expected = ["Bacteria;Firmicutes;Bacillus;Bacillus cereus", "Bacteria;Firmicutes"]
    assert motifier.read_sequences(fasta, labels=taxmap).labels == expected
    assert motifier.read_sequences(fasta).labels == expected
    assert motifier.read_sequences(fasta, labels=taxmap, label_column="taxid").labels == ["7", "5"]


def test_numbers_that_qiime_declares_categorical_are_categories(write):
    rows = "a\t1\t1\tx\nb\t10\t10\ty\nc\t\t2\ty\n"
    header = "sample-id\tcage\tday\tclass\n"
    table = motifier.read_table(write(f"{header}#q2:types\tCategorical\tnumeric\t\n{rows}"))
    assert table.X.cage.cat.codes.tolist() == [0, 1, -1] and table.X.day.tolist() == [1, 10, 2]
    model = motifier.NaiveBayes().fit(table.X, table.y)
    model.save(saved := write("", "model"))
    plain = motifier.read_table(write(header + rows), like=motifier.load(saved).schema)
    assert plain.X.equals(table.X)
