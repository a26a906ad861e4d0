"""Tables, label tables and tables of parents that are damaged, or easy to misread."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motifier
from motifier.io.labels.parents import read_parents

CSV = b'id,size,colour,class\na,1.5,"dark, red",x\nb,2,blue,y\nc,?,blue,x\n'
HEAD = b"@relation r\n@attribute size numeric\n@attribute 'a b' {red,blue}\n@attribute class "
ARFF = HEAD + b"{x,y}\n@data\n1.5,red,x\n% note\n?,'blue',y\n"
SPARSE = HEAD + b"hierarchical x/p,x/q\n@data\n{0 1.5,2 x/p}\n{1 blue,2 x/p@x/q}\n"
PIECES = [b"", b"1e999", b"4294967296", b"@data\n", b"id", b"class", b"\xff\xfe", b"\r\n"]
PIECES += [bytes([byte]) for byte in b",;\t\n\"'\\{}%?#@/ \0\xe9"]
GENES = "gene,s1,s2,s3\ng1,1,2,3\ng2,2,3,4\n"


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untidy")

    def write(content, name="table"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


def damaged(clean):
    """Some bytes of a file, cut out or replaced."""

    def apply(edits):
        text = bytearray(clean)
        for start, length, piece in edits:
            text[start : start + length] = piece
        return text

    places = st.integers(0, len(clean)), st.sampled_from([0, 1, 5, 99])
    return st.lists(st.tuples(*places, st.sampled_from(PIECES)), min_size=1, max_size=3).map(apply)


@pytest.mark.parametrize("clean", [CSV, ARFF, SPARSE], ids=["csv", "arff", "sparse"])
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_table_is_read_or_refused(write, clean, data):
    text = data.draw(damaged(clean))
    transpose = clean is CSV and data.draw(st.booleans())
    with suppress(ValueError):
        table = motifier.read_table(write(text), transpose=transpose)
        assert len(table.X) == len(table.y) == len(table.ids)
        assert np.isfinite(motifier.NaiveBayes().fit(table.X, table.y).predict_proba(table.X)).all()


@settings(max_examples=300)
@given(damaged(b'id,label\ns1,"x, y"\ns2,K;P\ns3,\n'))
def test_a_damaged_table_of_labels_or_parents_is_read_or_refused(write, text):
    path = write(text, "pairs")
    with suppress(ValueError):
        assert all(read_parents(path).values())
    with suppress(ValueError):
        assert len(motifier.read_table(write(GENES), transpose=True, labels=path).y) == 3


def test_a_table_of_baskets_has_a_header(write):
    table = motifier.read_table(write("tea,milk,class\ntea,,x\ntea,milk,y\n"))
    assert table.y.tolist() == ["x", "y"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_few_accents_keep_their_letters(write, encoding):
    table = motifier.read_table(write("é,class\n1,µ²\n2,\xa0x\n".encode(encoding)))
    assert (list(table.X), table.y.tolist()) == (["é"], ["µ²", "x"])


@pytest.mark.parametrize(
    "above", ["# made by x, on y, with z\n", "# made by x, on y\n", "##a,b\n##c,d\n", "#", "# "]
)
def test_a_comment_is_not_the_header(write, above):
    table = motifier.read_table(write(above + "a,b,class\n1,2,x\n3,4,y\n5,6,x\n"))
    assert table.X.to_numpy().tolist() == [[1, 2], [3, 4], [5, 6]]


def test_a_failed_lookup_is_no_label(write):
    table = motifier.read_table(write("a,class\n1,x\n2,#N/A\n3,NA\n"))
    assert table.y.tolist() == ["x", None, "NA"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,class\np,q,x\na,b,class\nr,q,y\n", "line 3: this repeats the header"),
        ("a,b,class\n1,0,x\n2,#DIV/0!,y\n", "line 3: '#DIV/0!'"),
        ("a,b,class\n1,0,x\n2,-Inf,y\n", "line 3: '-Inf'"),
        ("a,class\n1.1,x\n2.7,y\n3.2,y\nn.d.,x\n", "line 5: 'n.d.'"),
        ("a;b;class\n1,5;516;x\n2,5;3.109;y\n", "line 3: '3.109' is ambiguous"),
        ("red,1.5,x\nblue,2,y\nred,3,x\n", "add a header"),
        pytest.param("a," * 9000 + "class\n" + "1,\n" * 9000, "far fewer cells", id="padding"),
    ],
)
def test_what_would_be_misread_is_refused(write, content, message):
    with pytest.raises(ValueError, match=message):
        motifier.read_table(write(content))


def test_a_column_of_descriptions_is_not_a_sample(write):
    with pytest.raises(ValueError, match="'actin'"):
        motifier.read_table(
            write("gene,about,s1,s2\ng1,actin,1,2\ng2,myosin,3,4\n"), transpose=True
        )


def test_the_label_column_of_a_sample_sheet(write):
    def labels(content, **options):
        sheet = write(content, "sheet")
        return motifier.read_table(write(GENES), transpose=True, labels=sheet, **options).y.tolist()

    sheet = "sample,batch,diagnosis\ns1,b1,x\ns2,b1,y\ns3,b2,x\n"
    with pytest.raises(ValueError, match="--label-column"):
        labels(sheet)
    assert labels(sheet, label_column="diagnosis") == ["x", "y", "x"]
    assert labels("class,patient\nx,s1\ny,s2\nx,s3\n") == ["x", "y", "x"]


@pytest.mark.parametrize(
    "content",
    [
        "a,P\nb,Q\nc,\n",
        "a,P\nb,Q\nc,NA\n",
        "a\tP\nb\tQ\nc\t\\N\n",
        "Parent,Child\nP,a\nQ,b\n,c\n",
        "Our classes\nclass,name,parent\na,Alpha,P\nb,Beta,Q\nc,Gamma,-\n",
        "a\t|\tP\t|\tgenus\t|\nb\t|\tQ\t|\tgenus\t|\n",
    ],
)
def test_tables_of_parents(write, content):
    assert read_parents(write(content)) == {"a": "P", "b": "Q"}


@pytest.mark.parametrize(("setting", "count"), [("sqrt", 5), ("log2", 4), (0.5, 15), (1.0, 30)])
def test_max_features_as_scikit_learn_takes_it(setting, count):
    X, y = np.random.default_rng(0).random((40, 30)), np.arange(40) % 2
    named, counted = (
        motifier.RandomForestClassifier(3, max_features=value).fit(X, y).model_.to_text()
        for value in (setting, count)
    )
    assert named == counted


@pytest.mark.parametrize(
    ("table", "heading"),
    [
        ("patient,g\n4,1\n3,2\n2,8\n1,9\n", "patient,class\n"),
        ("patient,g\n4,1\n3,2\n2,8\n1,9\n", ""),
        ("g,patient\n1,4\n2,3\n8,2\n9,1\n", "patient,class\n"),
        (",patient,g\n0,4,1\n1,3,2\n2,2,8\n3,1,9\n", "patient,class\n"),
    ],
)
def test_numbers_are_ids_if_the_labels_are_listed_under_them(write, table, heading):
    labels = write(heading + "4,low\n3,low\n2,high\n1,high\n", "labels")
    read = motifier.read_table(write(table), labels=labels)
    assert (read.ids, list(read.X)) == ([*"4321"], ["g"])
    assert read.y.tolist() == ["low", "low", "high", "high"]


@pytest.mark.parametrize("heading", [",id", '"","sample"', "Unnamed: 0,patient_id"])
def test_neither_a_row_index_nor_the_ids_beside_it_are_features(write, heading):
    table = motifier.read_table(write(heading + ",g,class\n0,r0,1,x\n1,r1,2,y\n"))
    assert (table.ids, list(table.X)) == (["r0", "r1"], ["g"])


def test_prediction_keeps_numbered_ids(cli, write):
    table, model = write("patient,g\n40,1\n30,2\n20,8\n10,9\n"), write("", "model")
    labels = write("patient,class\n40,low\n30,low\n20,high\n10,high\n", "labels")
    cli("train", table, "--labels", labels, "-o", model, "--model", "cart")
    rows = [row.split("\t")[:2] for row in cli("predict", model, table).stdout.splitlines()[1:]]
    assert rows == [["40", "low"], ["30", "low"], ["20", "high"], ["10", "high"]]
    error = cli("predict", model, table, "--transpose", status=1).stderr
    assert "has none of the model's columns, such as 'g'" in error


@pytest.mark.parametrize(("cells", "categories"), [(("yes", "no"), {1: ["no", "yes"]}), ("12", {})])
def test_a_blank_column_takes_its_type_from_later_files(cli, write, cells, categories):
    blank, model = write("id,a,b,class\n1,1,,x\n2,2,,y\n", "blank"), write("", "model")
    filled = write("id,a,b,class\n3,1,{},x\n4,2,{},y\n".format(*cells))
    for name in ("cart", "naive-bayes", "cba", "bayes-net", "rotation-forest"):
        cli("train", blank, "-o", model, "--model", name)
        calls = [cli("predict", model, table).stdout.splitlines() for table in (blank, filled)]
        assert [row[1:] for row in calls[0]] == [row[1:] for row in calls[1]]
    cli("train", blank, filled, "-o", model)
    assert motifier.load(model).schema.categories == categories
