import csv
import io
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import motifier
from motifier.io.gff import write_gff
from motifier.io.tsv import write_lines, write_rows, write_tsv

texts = st.text('a\t\n\r"é;=,%> \udce9', max_size=5)


def written(write, *arguments):
    write(file := io.BytesIO(), *arguments)
    return file.getvalue().decode(errors="surrogateescape")


@given(st.lists(st.floats()))
@example([0.5, 100000.5, 999999.5, 1e-4, 9.999995e-5, 1e6, 1.234565, 5e-324, -0.0, 1000.0])
@example((10 ** np.random.default_rng(0).uniform(-320, 308, 20_000)).tolist())
@example([digits / 10**7 for digits in range(1_000_005, 9_999_999, 1010)])
def test_numbers_have_six_digits_as_in_python(numbers):
    expected = ["" if np.isnan(number) else f"{number:.6g}" for number in numbers]
    assert written(write_tsv, [{"x": np.array(numbers)}]).split("\n") == ["x", *expected, ""]


@pytest.mark.parametrize("style", ["%9.2g", "%.3g", "%.1g", "%6.1f", "%-7.2f", "%.9g", "%.9f"])
@given(st.lists(st.floats()))
@example([0.05, 0.25, 0.95, 9.95, 99.5, 100.0, -0.04, -0.0, 0.995, 1e-5, 429496729.5, 1e300])
@example((10 ** np.random.default_rng(0).uniform(-320, 308, 3000)).tolist())
@example([digits / 1000 for digits in range(-3000, 3000)])
def test_a_template_is_filled_as_in_python(style, numbers):
    template = f"%-3s|%3s|%3d|{style}\n"
    names = ["a" * (place % 5) for place in range(len(numbers))]
    columns = names, names, np.arange(len(numbers)) - 2, np.array(numbers)
    expected = [template % row for row in zip(*columns, strict=True)]
    assert written(write_lines, template, columns).splitlines(keepends=True) == expected


@given(st.lists(texts))
def test_text_in_a_table_stays_text(ids):
    text = written(write_tsv, [{"i\td": ids, "n": np.arange(len(ids)), "none": [None] * len(ids)}])
    rows = [[name, str(number), ""] for number, name in enumerate(ids)]
    found = csv.reader(io.StringIO(text, newline=""), delimiter="\t")
    assert list(found) == [["i\td", "n", "none"], *rows]
    assert written(write_rows, ["i\td", "n", "none"], rows) == text


@given(texts, texts)
def test_text_in_gff_stays_text(name, label):
    domain = {"id": name, "label": label, "start": 1, "end": 2, "confidence": 1, "score": 9}
    domain |= {"length": 5, "evalue": 0.1, "profile_start": 1, "profile_end": 2}
    _, _, line = written(write_gff, [{key: [value] for key, value in domain.items()}]).splitlines()
    found, *_, attributes = cells = line.split("\t")
    assert len(cells) == 9 and not line.startswith(">")
    escaped = found, dict(pair.split("=") for pair in attributes.split(";"))["Name"]
    assert [unquote(text, errors="surrogateescape") for text in escaped] == [name, label]


def test_numbers_may_lie_anywhere_in_memory():
    """As those do that a cluster's workers send back."""
    numbers = np.frombuffer(b"\0" + np.float64(1.5).tobytes(), offset=1)
    assert written(write_tsv, [{"x": numbers}]) == "x\n1.5\n"


def test_qiimes_ranks_are_parted_by_semicolons_without_a_hierarchy():
    calls = pd.DataFrame({"label": ["d:Bacteria,p:Firmicutes", "1,4-lactone"], "confidence": 1.0})
    assert motifier.taxonomy_table(calls).Taxon.tolist() == [
        "d:Bacteria;p:Firmicutes",
        "1,4-lactone",
    ]
