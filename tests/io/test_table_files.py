import csv
import gzip
import io
import re
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import arff

from motifier import read_table
from motifier._core.table import Grid, parse_numbers, split_rows
from motifier.data.schema import Schema
from motifier.io.formats import open_stream
from motifier.io.tables import reader as tables

CLEAN = "id,size,colour,class\n001,1.5,red,1.1\nNA,,blue,1.10\nc,-2,,\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def cells(table):
    return table.X.astype(object).where(table.X.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", " , ").replace("red", '"red"'),
        CLEAN.replace("\n", ",,\n").replace("NA,,", "NA,N/A,").replace("-2,,", "\u22122,?,?"),
        "\ufeffMy results\n\n" + CLEAN.replace("\nc", "\n,,,\n\nc"),
        CLEAN.removeprefix("id"),
        "class,size,colour,id\n1.1,1.5,red,001\n1.10,,blue,NA\n,-2,,c",
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_a_spreadsheet_reads_as_the_clean_file(read, content):
    table = read(content)
    assert cells(table) == {"size": [1.5, None, -2], "colour": ["red", "blue", None]}
    assert (table.ids, table.y.tolist()) == (["001", "NA", "c"], ["1.1", "1.10", None])


@given(
    st.lists(st.lists(st.text('ab, "\n1', max_size=40), min_size=3, max_size=3), max_size=5),
    st.sampled_from([1, 3000]),
)
def test_cells_split_as_in_the_standard_library(rows, copies):
    """Many copies make several parts, which may end within quotation marks."""
    csv.writer(written := io.StringIO(), lineterminator="\n").writerows(rows)
    text = written.getvalue().encode()
    expected = [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]
    assert [cells for _, cells in split_rows(text, 0, 1, ord(","), 9)] == expected
    grid = Grid(text * copies, 0, 1, ord(","), 3, b"")
    assert list(map(list, zip(*map(grid.column, range(3)), strict=True))) == expected * copies


@given(st.lists(st.from_regex(r"[-+]?[0-9]{0,17}\.?[0-9]{1,17}(e-?[0-9]{1,2})?", fullmatch=True)))
def test_numbers_are_those_of_python(texts):
    grid = Grid("\n".join(texts).encode(), 0, 1, ord(","), 1, b"")
    numbers = grid.numbers(np.arange(len(texts), dtype=np.uintp), np.zeros(1, np.uintp), False)
    with_commas = parse_numbers([text.replace(".", ",") for text in texts], True)
    assert numbers.ravel().tolist() == with_commas == list(map(float, texts))


def test_genes_in_rows_with_labels_in_a_second_file(read, tmp_path):
    (labels := tmp_path / "labels.csv").write_text("sample,kind\n02,AML\n01,ALL\n")
    table = read("gene\t01\t02\nTP53\t1\t2\nMYC\t3\tNA\nMYC\t5\t6\n", transpose=True, labels=labels)
    assert cells(table) == {"TP53": [1, 2], "MYC": [3, None], "MYC.1": [5, 6]}
    assert (table.ids, table.y.tolist()) == (["01", "02"], ["ALL", "AML"])
    with pytest.raises(ValueError, match="--transpose"):
        read("gene\ta\tb\nTP53\t1\t2\n", labels=labels)


def test_the_label_column_is_chosen_by_name(read):
    content = "Label,a,b\nx,1,2\n"
    assert read(content).y.tolist() == ["x"]
    assert read(content, label_column="a").y.tolist() == ["1"]
    assert cells(read("a,b\n1,2\n", label_column=False)) == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (">a\nMKV\n", "holds sequences"),
        ("5.1,3.5,1.4,setosa\n4.9,3.0,1.4,setosa\n", "add a header"),
        ("a,c\n" + "1,x\n" * 60 + "1,2,x\n", "line 62: 3 cells under 2 headings"),
        ("a,c\n" + "".join(f"{i}.5,x\n" for i in range(12)) + "n.d.,x\n", "line 14: 'n.d.'"),
        ("a\tc\n" + "".join(f"{i},000\tx\n" for i in range(1, 13)), "'1,000'.* not a plain number"),
        ("@relation r\n@attribute a {x}\n@data\ny\n", 'line 4: "y" is not a declared value'),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1\n", "line 5: there are 1"),
        ("@relation r\n@attribute a real\n@data\n{1 2}\n", "line 4: expected a rising index"),
        ("@relation r\n@attribute a real\n@data\n{0 2\n", "line 4"),
        ("@relation r\n@attribute a relational\n", "unknown type"),
        ("@relation r\n@attribute a real\n", "no @data line"),
        ("@relation r\n@attribute c hierarchical a/b\n@data\nb\n", "not a declared path"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_arff_as_people_write_it(read):
    table = read(
        "% A comment\n@RELATION 'a b'\n@Attribute\t'it\\'s'\tREAL\n"
        "@attribute \"two words\" { 'x, y' , '?', z}% here too\n@attribute class{no,yes}\n"
        "@DATA\n1e2, 'x, y', yes\n% among the data\n\n?,'?',no % after a row\n"
        "{0 3, 1 z}\n{ }\n{1 ?,2 yes}"
    )
    assert cells(table) == {
        "it's": [100, None, 3, 0, 0],
        "two words": ["x, y", "?", "z", "x, y", None],
    }
    assert table.y.tolist() == ["yes", "no", "no", "no", "yes"]


def test_sparse_arff_stays_sparse(read):
    table = read("@relation r\n@attribute a real\n@attribute c {x,y}\n@data\n{0 2}\n{1 y}\n{0 ?}")
    matrix = Schema.of(table.X).encode(table.X).matrix
    assert_array_equal(matrix.toarray().ravel(), [2, 0, np.nan])


def test_a_hierarchical_class(read):
    table = read(
        "@relation r\n@attribute c hierarchical a/b,d\n@attribute x real\n@data\na,1\nd@a/b,2"
    )
    assert (table.hierarchy, table.y.tolist()) == ("/", ["a", ("d", "a/b")])


@pytest.mark.parametrize("name", ["segment", "hypothyroid", "leukemia"])
def test_arff_agrees_with_scipy(data, name):
    path = data / "tables" / f"{name}.arff.gz"
    with gzip.open(path, "rt") as file:
        rows, _ = arff.loadarff(file)
    table = read_table(path)
    for column, field in list(zip(table.X, rows.dtype.names, strict=False))[:50]:
        expected = rows[field]
        if expected.dtype.kind == "S":
            assert table.X[column].astype(object).fillna("?").tolist() == list(expected.astype(str))
        else:
            assert_array_equal(table.X[column], expected)


def test_queries_come_in_batches_with_their_training_types(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_BYTES", 1)
    (path := tmp_path / "q.csv").write_text("size,remark,code\n" + '2,"a\nb",1.10\n' * 400_000)
    schema = Schema.of(pd.DataFrame({"code": ["1.1", "1.10"], "size": [1, 2]}))
    ids, frames = zip(*tables.iter_rows_for(schema, open_stream(path), False), strict=True)
    assert len(frames) > 1 and [*chain(*ids)] == list(map(str, range(1, 400_001)))
    assert (np.concatenate([schema.encode(frame).matrix for frame in frames]) == [1, 2]).all()


def test_columns_are_matched_by_name():
    schema = Schema.of(pd.DataFrame({"a": [1.0], "b": ["1"], "c": ["TRUE"]}))
    queries = pd.DataFrame({"c": [True, False], "extra": 0, "b": [1.0, 2.0], "a": [5, None]})
    assert_array_equal(schema.encode(queries).matrix, [[5, 0, 0], [np.nan] * 3])
    with pytest.raises(ValueError, match="lacks the model's column 'b'"):
        schema.encode(queries.drop(columns="b"))
    with pytest.raises(ValueError, match="column 'a' must be numeric"):
        schema.encode(queries.assign(a="high"))
    with pytest.raises(ValueError, match="column 'a' holds infinity"):
        schema.encode(queries.assign(a=np.inf))


@pytest.mark.parametrize("X", [np.eye(3), np.eye(3, dtype="f4").T, sparse.csr_array(np.eye(3))])
def test_floats_are_not_copied(X):
    stored = X.data if sparse.issparse(X) else X
    assert np.shares_memory(Schema.of(X).encode(X).cells, stored)


@pytest.mark.parametrize(
    "rows", ["red 1 'a, b'\n'dark blue'  2.5 c % one, two\n", "{1 1}\n{0 'dark blue' 1 2.5 2 c}\n"]
)
def test_arff_values_may_be_separated_by_spaces(tmp_path, rows):
    columns = "colour {red 'dark blue'}", "size real", "class {'a, b', c}"
    header = "".join(f"@attribute {column}\n" for column in columns)
    (tmp_path / "table").write_text(f"@relation r\n{header}@data\n{rows}")
    table = read_table(tmp_path / "table")
    assert table.X.to_dict("list") == {"colour": ["red", "dark blue"], "size": [1, 2.5]}
    assert table.y.tolist() == ["a, b", "c"]


def numbered(heading, numbers, place=0):
    rows = [["a", "class"], *([f"{i % 3}.5", "xy"[i % 2]] for i in range(len(numbers)))]
    for row, cell in zip(rows, [heading, *map(str, numbers)], strict=True):
        row.insert(place, cell)
    return "".join(",".join(row) + "\n" for row in rows)


SHUFFLED = [i * 7 % 30 for i in range(30)]


@pytest.mark.parametrize(
    ("heading", "numbers", "place"),
    [
        ("patient_no", [i * 997 for i in SHUFFLED], 1),
        ("RecordNumber", range(5, 300, 10), 1),
        ("patient_no", [float(i * 2 // 3) for i in range(30)], 1),
        ("X", range(1, 31), 0),
        ("mouse", [i for i in range(40) if i % 5], 0),
        ("mouse", SHUFFLED, 0),
        ("mouse", range(30, 0, -1), 1),
    ],
)
def test_serial_numbers_are_ids_and_no_feature(read, heading, numbers, place):
    table = read(numbered(heading, numbers, place))
    assert (list(table.X), table.ids) == (["a"], list(map(str, numbers)))


@pytest.mark.parametrize(
    ("heading", "numbers"),
    [
        ("year", range(1990, 2020)),
        ("reads", [i * 997 for i in SHUFFLED]),
        ("copy_number", [i * 997 for i in SHUFFLED]),
        ("mouse_value", range(30)),
        ("chromosome_no", [i % 4 for i in range(30)]),
        ("mouse", [*range(29), 3]),
    ],
)
def test_measurements_that_never_recur_stay_features(read, heading, numbers):
    assert list(read(numbered(heading, list(numbers))).X) == [heading, "a"]


@pytest.mark.parametrize(("separator", "late"), [("\t", "2,75"), (",", '"2,75"'), ("|", "2,75")])
def test_a_decimal_comma_counts_wherever_it_first_stands(read, separator, late):
    rows = [["dose", "class"], *[["1", "x"]] * 500, [late, "y"]]
    assert read("".join(separator.join(row) + "\n" for row in rows)).X.dose.iloc[-1] == 2.75


def test_a_late_comma_that_may_group_thousands_is_named(read):
    with pytest.raises(ValueError, match="line 502: '1,200'"):
        read("dose\tclass\n" + "1\tx\n" * 500 + "1,200\ty\n")


@pytest.mark.parametrize(("title", "separator"), [("", "\t"), ("My samples\n", ","), ("", ";")])
def test_qiime_metadata_as_features(read, title, separator):
    content = (
        "sample-id\tday\tsite\n#q2:types\tnumeric\tcategorical\n"
        "#q2:missing\tINSDC:missing\tINSDC:missing\n"
        "a\tmissing: control sample\tgut\n#b\t2\tleft out\nc\t3\tnot provided\n"
    )
    table = read(title + content.replace("\t", separator))
    assert (table.ids, cells(table), list(table.y)) == (
        ["a", "c"],
        {"day": [None, 3]},
        ["gut", None],
    )


@pytest.mark.parametrize("version", ["#1.2\n2\t1\n", "#1.2\t\t\n2\t1\t\n"])
def test_a_gct_file_of_one_sample(read, version):
    content = f"{version}Name\tDescription\ts1\ng1\tna\t1.5\ng2\tna\t4\n"
    table = read(content, transpose=True, label_column=False)
    assert (table.ids, cells(table)) == (["s1"], {"g1": [1.5], "g2": [4]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@given(st.lists(st.text("µ±é°§€“ßÅ²s", min_size=1, max_size=4), min_size=1, max_size=4))
def test_odd_letters_do_not_sway_the_encoding(tmp_path_factory, encoding, words):
    rows = "".join(f"1,'{word} '\n" for word in ["é", *words])
    path = tmp_path_factory.getbasetemp() / "letters"
    path.write_text(f"% é\n@attribute a real\n@attribute b string\n@data\n{rows}", encoding)
    assert list(read_table(path).y) == ["é", *words]


@pytest.mark.parametrize(("name", "pack"), [("t.gz", bytes), ("t.bz2", gzip.compress)])
def test_compression_goes_by_content(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(CLEAN.encode()))
    assert read_table(tmp_path / name).ids == ["001", "NA", "c"]


@pytest.mark.parametrize("heading", ["@site", "%GC"])
def test_a_table_may_start_as_other_formats_do(read, heading):
    table = read(f"{heading},class\n1,café\n2,thé\n".encode("cp1252"))
    assert (cells(table), list(table.y)) == ({heading: [1, 2]}, ["café", "thé"])


def test_every_cell_of_one_or_two_bytes_is_a_number_only_as_python_has_it():
    texts = [first + second for first in "0159/:-.e" for second in ["", *"0189/:-.e"]]
    expected = [float(text) if re.fullmatch(r"-?\.?\d+\.?", text) else np.inf for text in texts]
    assert parse_numbers(texts, False) == expected
