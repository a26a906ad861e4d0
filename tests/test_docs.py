"""Every ``sh`` and ``python`` block in the manual runs, and every link leads somewhere."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import motifier
from motifier.base.registry import MODELS
from motifier.cli import motifier as commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@pages
def test_examples_run(page, tmp_path, request):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    if any("data/" in code for _, code in blocks):
        (tmp_path / "data").symlink_to(request.getfixturevalue("data"))
    # The shell blocks run first and in order, and then the Python blocks as one script.
    shell, python = (
        "\n".join(code for kind, code in blocks if kind == k) for k in ("sh", "python")
    )
    alias = f'motifier() {{ {shlex.quote(sys.executable)} -m motifier "$@"; }}\n'
    for command in (["bash", "-euc", alias + shell], [sys.executable, "-c", python]):
        result = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=os.environ
        )
        assert result.returncode == 0, result.stderr


@pages
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for name in motifier.__all__:
        assert getattr(motifier, name) and f"`{name}" in reference
    for name in [*commands.commands, *MODELS]:
        assert re.search(rf"`{name}[` ]", reference), name


def test_every_parameter_of_an_estimator_is_described():
    public = (getattr(motifier, name) for name in motifier.__all__)
    estimators = [thing for thing in public if hasattr(thing, "get_params")]
    assert len(estimators) > 15
    for estimator in estimators:
        described = re.findall(r"^(\w+) :", inspect.getdoc(estimator), re.M)
        assert set(inspect.signature(estimator).parameters) <= set(described), estimator
