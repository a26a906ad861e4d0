"""``motifier explain``."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.cli.results import command_line, report_option

if TYPE_CHECKING:
    from motifier.base.explanation import Explanation

_HEADINGS = ("id", "label", "confidence", "pattern", "supports", "weight", "positions", "note")
# The records on the page. More make it slow to open.
_REPORTED = 500


@click.command(cls=Command)
@options.model_file
@options.inputs
@options.output
@click.option(
    "--top", type=click.IntRange(1), default=10, metavar="N", help="Pieces of evidence per record."
)
@options.style(
    ["text", "tsv"], "Marked sequences to read, or a table with a row per piece of evidence."
)
@options.genetic_code
@report_option
@options.transpose
@options.running
def explain(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    top: int,
    style: str,
    genetic_code: int | None,
    report: str | None,
    transpose: bool,
) -> None:
    """Show what decided each call: patterns with their positions, or a table's cells."""
    from motifier.base.model import load
    from motifier.cli.queries import iter_queries
    from motifier.io.tsv import open_output, write_rows, write_text

    model = load(model_file)
    reading = {} if genetic_code is None else {"genetic_code": genetic_code}
    model.pack([], **reading)  # A model that cannot translate says so before any input is read.
    shown: list[tuple[str, Explanation]] = []
    records = 0

    def explained() -> Iterator[tuple[str, Explanation]]:
        nonlocal records
        for batch in iter_queries(model, inputs, transpose, as_text=True):
            explanations = model.explanations(batch.records, top, **reading)
            for pair in zip(batch.ids, explanations, strict=True):
                if (records := records + 1) <= _REPORTED:
                    shown.append(pair)
                yield pair

    with open_output(output) as file:
        if style == "tsv":
            write_rows(file, _HEADINGS, (row for pair in explained() for row in _rows(*pair)))
        else:
            in_colour = output is None and file.isatty() and not os.environ.get("NO_COLOR")
            highlight = partial(click.style, fg="red", bold=True) if in_colour else None
            for identifier, explanation in explained():
                write_text(file, f"{identifier}: {explanation.text(highlight)}\n\n")
    if report is not None:
        from motifier.report.pages import write_explanations

        write_explanations(report, shown, records, command_line())


def _rows(identifier: str, explanation: Explanation) -> list[tuple[Any, ...]]:
    call = identifier, explanation.label, f"{explanation.confidence:.6g}"
    evidence = [
        (e.pattern, e.label, f"{e.weight:.6g}", ",".join(map(str, e.positions)))
        for e in explanation.evidence
    ]
    return [(*call, *cells, explanation.note) for cells in evidence or [("",) * 4]]
