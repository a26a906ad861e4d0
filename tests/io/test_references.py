"""References in the layouts of their sources. The names and sequences are made up."""

import numpy as np
import pandas as pd
import pytest

import motifier
from motifier.base.labels import number_labels

RANKS = "Bacteria;Bacillota;Bacillus"
HEADERS = [
    (
        "SILVA",
        "AB1.1.1490 Bacteria;Bacillota;Bacillus;Bacillus mira K-12",
        f"{RANKS};Bacillus mira",
    ),
    ("SILVA", "AB1.1.1490 Bacteria;Bacillota;Bacillus;Bacillus sp. X7", RANKS),
    ("SILVA", f"AB1.1.1490 {RANKS};uncultured;uncultured bacterium", RANKS),
    ("SILVA", f"AB1.1.1490 {RANKS};soil metagenome", RANKS),
    (
        "GTDB",
        "RS_GCF_1.1~NZ_1 d__B;g__A_X;s__A_X sp012 [location=1..9] [ssu_len=9]",
        "d__B;g__A_X;s__A_X sp012",
    ),
    (
        "UNITE",
        "Mucor_sp|AB1|SH1.10FU|refs|k__Fungi;c__unidentified;g__Mucor;s__Mucor_sp",
        "k__Fungi;g__Mucor",
    ),
    (
        "UNITE",
        "UDB1|k__Fungi;f__Mu_fam_Incertae_sedis;g__Mucor|SH1.10FU",
        "k__Fungi;f__Mu_fam_Incertae_sedis;g__Mucor",
    ),
    (
        "RDP",
        'S01 a strain; X7\tLineage=Root;rootrank;Bacteria;domain;"Bacillota";phylum;Sub;subclass;'
        "Bacillus;genus",
        RANKS,
    ),
    ("RDP", "S01 soil\tLineage=Root;rootrank;Bacteria;domain;unclassified_Bacteria;", "Bacteria"),
    ("an id and a lineage", f"AB1|S01\tRoot;{RANKS}", f"Root;{RANKS}"),
    ("an id and a lineage", f"AB1.Unc\t100\t{RANKS};Bacillus_unclassified;", RANKS),
    ("PR2", "AB1.1.1740_U|18S_rRNA|nucleus||Eukaryota|Dino|Dino_X|Dino_X_sp.", "Eukaryota;Dino"),
    ("PR2", "AB1.1.1740_U|16S_rRNA|plastid|strain 7|Eukaryota:plas|Dino", "Eukaryota:plas;Dino"),
    (
        "Greengenes",
        "14 AB1.1 a clone k__Bacteria; o__[Sapro]; f__; g__; otu_12",
        "k__Bacteria;o__[Sapro]",
    ),
    (
        "MIDORI",
        "AB1.1.<1.>650###root_1;Eukaryota_2759;Gadus mira_80",
        "root_1;Eukaryota_2759;Gadus mira_80",
    ),
    ("MIDORI", "AB1.1.1.650\troot_1;Eukaryota_2759", "root_1;Eukaryota_2759"),
    ("DADA2", f"{RANKS};Bacillus mira;", f"{RANKS};Bacillus mira"),
    ("DADA2", "Eukaryota_2759;Chordata_7711;NA;", "Eukaryota_2759;Chordata_7711"),
    (
        "SINTAX",
        'AB1;size=2;tax=d:Bacteria,p:"Bacillota",s:Bacillus mira;',
        "d:Bacteria,p:Bacillota,s:Bacillus mira",
    ),
    ("CARD", "gb|AB1.1|+|0-861|ARO:3000001|aac(6')-Ib [Alpha mira]", "aac(6')-Ib"),
    ("CARD", "gb|AB1.1|ARO:3000001|Alpha mira gyrA mutant [Alpha mira]", "Alpha mira gyrA mutant"),
    ("an id and a lineage", f"AB1 clone 7 taxonomy={RANKS}", RANKS),
    ("CAZy", "AB1.1|GH5| a cellulase", "GH5"),
    ("CAZy", "AB1.1|CBM2|GH5_4|CBM2|3.2.1.4", "CBM2; GH5_4"),
]


@pytest.fixture
def write(tmp_path):
    def write(content, name="input"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    def read(headers, table=None, **options):
        fasta = write("".join(f">{header}\nACGT\n" for header in headers))
        labels = table and write(table, "labels")
        return motifier.read_sequences(fasta, labels=labels, **options).labels

    return read


@pytest.mark.parametrize(("source", "header", "label"), HEADERS)
def test_headers_of_known_sources(read, write, source, header, label):
    labels = read([header])
    assert (labels, labels.origin, labels.problem) == (
        [label],
        f"the headers, read as {source}",
        None,
    )
    [batch] = motifier.iter_sequences(write(f">{header}\nACGT\n"))
    assert (batch.labels, batch.ids) == ([label], header.split()[:1])


@pytest.mark.parametrize("name", ["seq1;size=3", "gb|AA123456|x", "a.1.2", "x|GH5"])
def test_ids_that_resemble_a_layout_keep_their_label(read, name):
    assert read([f"{name} famA"] * 2) == ["famA"] * 2


def test_a_record_added_to_a_reference_is_read_in_its_own_layout(read):
    labels = read([HEADERS[1][1]] * 3 + ["mine Bacteria;Nova", "odd one"])
    assert labels == [RANKS] * 3 + ["Bacteria;Nova", ""]


@pytest.mark.parametrize("separator", ";/")
def test_lineages_that_end_in_a_strain_are_no_descriptions(read, separator):
    assert read([f"r{i} Alpha{separator}strain {i}" for i in range(5)]).problem is None


@pytest.mark.parametrize(
    "header",
    [
        "WP_1.1 beta-lactamase [Alpha mira]",
        "sp|P1|A_B Kinase OS=Alpha mira OX=1",
        "A0A1|reviewed|Cysteine protease|taxID:58",
        "c_1 # 3 # 98 # 1 # ID=1_1;partial=00",
        "M01:7:1 1:N:0:12",
    ],
)
def test_descriptions_are_not_trained_on_even_if_they_recur(read, header):
    assert "descriptions" in read([header] * 4).problem


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["PF00001;", "PF00001.3;PF00002;"], ["PF00001", "PF00001; PF00002"]),
        (["1.1.1.1,EC:2.7.-.-", "1.1.1.1 2.7.1.2"], ["1.1.1.1; 2.7", "1.1.1.1; 2.7.1.2"]),
        (["GH5+CBM2", "ko:K00001,ko:K00002"], ["GH5; CBM2", "ko:K00001; ko:K00002"]),
        (["kinase, lyase", "lyase"], ["kinase; lyase", "lyase"]),
        (["kinase|lyase", "lyase|kinase"], ["kinase; lyase", "lyase; kinase"]),
        (["kinase, putative", "kinase"], ["kinase, putative", "kinase"]),
        (["A; uncultured;", "B; uncultured", "A"], ["A;uncultured", "B;uncultured", "A"]),
        (["1;2", "2;1", "1.5,2.5"], ["1;2", "2;1", "1.5,2.5"]),
        (["k__A; p__B; c__", "Unassigned"], ["k__A;p__B", ""]),
    ],
)
def test_lists_and_paths(read, written, expected):
    table = "".join(f"r{i}\t{label}\n" for i, label in enumerate(written))
    labels = read([f"r{i}" for i in range(len(written))], table)
    assert labels == expected
    classes = {part for label in filter(None, expected) for part in label.split("; ")}
    assert set(number_labels(labels).classes) == classes


def test_fit_tells_lists_from_lineages():
    assert list(number_labels(["a; b", "b"]).classes) == ["a", "b"]
    assert list(number_labels(["k__a; p__b", "k__a"]).classes) == ["k__a", "k__a; p__b"]


@pytest.mark.parametrize(
    ("table", "column", "expected"),
    [
        ("id\tGenus\tKingdom\tClass\na\tG\tK\tC\nb\tNA\tK\tD\n", None, ["K;C;G", "K;D"]),
        ('"","Rank1","Rank2"\n"a","K","P"\n"b","K",NA\n', None, ["K;P", "K"]),
        ("id\tKingdom\tClass\tGenus\na\tK\tC\tG\nb\tK\tD\n", "class", ["C", "D"]),
        ("id\tKingdom\tClass\tGenus\na\tK\tC\tG\nb\tK\tD\n", "kingdom,genus", ["K;G", "K"]),
        ("id\tclass\tspecies\na\tx\tcoli\nb\ty\tcoli\n", None, ["x", "y"]),
        ("accession\taccession.version\ttaxid\tgi\nA\ta\t9\t0\nB\tb\t8\t0\n", None, ["9", "8"]),
        ("accession\taccession.version\ttaxid\tgi\na\ta.1\t9\t0\nb\tb.1\t8\t0\n", None, ["9", "8"]),
        ("sample-id\tentry\tsite\na\tb\tgut\nb\ta\tskin\n", "site", ["gut", "skin"]),
        (
            "# Made in May\n#SampleID\tsite\tlab\n#q2:missing\tINSDC:missing\tblank\n"
            "#a\tremark\tthat\tis\twide\na\tnot collected\tx\nb\tgut\tx\n",
            "site",
            ["", "gut"],
        ),
        ("id\tsite\n#q2:missing\tblank\na\tmissing\nb\tgut\n", None, ["missing", "gut"]),
        ("a\tPF00001\nb\tPF00002\na\tPF00003\n", None, ["PF00001; PF00003", "PF00002"]),
    ],
)
def test_tables_of_labels(read, table, column, expected):
    assert read(["a", "b"], table, label_column=column) == expected


def test_columns_that_may_or_may_not_be_ranks_are_asked_about(read, write):
    with pytest.raises(ValueError, match="--label-column"):
        read(["a"], "id\tclass\tgenus\tspecies\na\tx\tG\ts\n")
    table = write("size,phylum,genus\n1,P,G\n2,P,\n")
    with pytest.raises(ValueError, match="as the lineage phylum,genus"):
        motifier.read_table(table)
    found = motifier.read_table(table, label_column="phylum,genus")
    assert (list(found.X), list(found.y)) == (["size"], ["P;G", "P"])


def test_a_table_of_sequences_with_a_column_for_each_rank(write):
    records = motifier.read_sequences(write("Phylum,Class,Order,sequence\nP,C,O,ACGT\nP,,,AC\n"))
    assert records.labels == ["P;C;O", "P"]


def test_a_table_of_labels_is_read_in_batches(read, monkeypatch):
    monkeypatch.setattr("motifier.io.delimited.BATCH_BYTES", 1)
    rows = "".join(f'XY{i:06},"{i % 7}\n"\n' for i in range(200_000))
    assert read(["XY000008.2", "gi|1|gb|XY199999.1|"], rows) == ["1", "2"]
    with pytest.raises(ValueError, match="line 400001: a quotation mark"):
        read(["XY000008"], rows + 'a,"b\n')


@pytest.mark.parametrize("container", [list, np.array, pd.DataFrame])
def test_y_may_have_a_column_for_each_rank(container):
    X = np.repeat(np.eye(3), 5, axis=0)
    y = container([["A", "x/1", "s__"]] * 5 + [["A", "y", "y/2"]] * 5 + [["B", "", ""]] * 5)
    model = motifier.HierarchicalClassifier(motifier.NaiveBayes()).fit(X, y)
    assert list(model.classify(np.eye(3)).label) == ["A;x/1", "A;y;y/2", "B"]
    assert list(model.model_.hierarchy.labels) == ["A", "A;x/1", "A;y", "A;y;y/2", "B"]
    assert model.score(X, y) == motifier.HierarchicalScorer()(model, X, y) == 1


def test_blank_ranks_are_no_nodes_of_a_hierarchy():
    tree = motifier.Hierarchy.of(["k__A;p__B;c__", "k__A;p__C;c__D", "k__E;p__;c__"])
    assert tree.depths[tree.nodes(["k__A;p__B", "k__A;p__C;c__D", "k__E"])].tolist() == [2, 3, 1]
    assert motifier.Hierarchy.of(["d:A,g:B/C", "d:E,g:F"]).separator == ","


def test_train_says_where_its_labels_came_from(cli, write, tmp_path):
    families = motifier.generate_families(2, 12)
    fasta = write(
        "".join(
            f">r{i}|18S|nucleus||Eukaryota|{label}|sub{label}\n{sequence}\n"
            for i, (sequence, label) in enumerate(
                zip(families.sequences, families.labels, strict=True)
            )
        )
    )
    label, model = families.labels[0], tmp_path / "model"
    said = cli("train", fasta, "-o", model, "--model", "bsc").stderr
    assert "Labels from the headers, read as PR2: r0|" in said
    assert f"is 'Eukaryota;{label};sub{label}'" in said and "--hierarchy ';'" in said
    cli("train", fasta, "-o", model, "--model", "bsc", "--hierarchy", "|")
    assert motifier.load(model).hierarchy.height == 2


def test_dada2s_training_set(data):
    labels = motifier.read_sequences(data / "as-downloaded" / "dada2_train_set.fa.gz").labels
    assert labels.problem is None and labels[1].endswith(";Vibrionaceae;Vibrio")


def test_enzyme_classes_in_a_list_stay_several_labels(read):
    labels = read(["a 1.-.-.-;2.-.-.-", "b 1.-.-.-;2.7.1.2", "c 2.7.1.2"])
    assert list(number_labels(labels).classes) == ["1", "2", "2.7.1.2"]


@pytest.mark.parametrize(
    "y", [[("a", "b"), ("b", "c")], [{"a", "b"}, "c"], [["a", "b"], ["b", "c"]]]
)
def test_y_may_hold_several_labels_for_each_record(y):
    assert list(number_labels(y).classes) == ["a", "b", "c"]
