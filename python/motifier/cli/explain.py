"""``motifier explain``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options

if TYPE_CHECKING:
    from motifier.explanation import Explanation

_HEADINGS = ("id", "label", "confidence", "pattern", "supports", "weight", "positions", "note")


@click.command()
@options.model_file
@options.inputs
@options.output
@click.option(
    "--top", type=click.IntRange(1), default=10, metavar="N", help="Pieces of evidence per record."
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "tsv"]),
    default="text",
    help="Marked sequences to read, or a table with a row per piece of evidence.",
)
@options.transpose
@options.running
def explain(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    top: int,
    style: str,
    transpose: bool,
) -> None:
    """Show what decided each call: patterns with their positions, or a table's cells."""
    from motifier.cli.queries import each_record, iter_queries
    from motifier.io.tsv import open_output, write_rows, write_text
    from motifier.model import load

    model = load(model_file)
    explained = (
        (identifier, model.explain(record, top))
        for ids, records in iter_queries(model, inputs, transpose)
        for identifier, record in zip(ids, each_record(records), strict=True)
    )
    with open_output(output) as file:
        if style == "tsv":
            write_rows(file, _HEADINGS, (row for pair in explained for row in _rows(*pair)))
        else:
            for identifier, explanation in explained:
                write_text(file, f"{identifier}: {explanation}\n\n")


def _rows(identifier: str, explanation: Explanation) -> list[tuple[Any, ...]]:
    call = identifier, explanation.label, f"{explanation.confidence:.6g}"
    evidence = [
        (e.pattern, e.label, f"{e.weight:.6g}", ",".join(map(str, e.positions)))
        for e in explanation.evidence
    ]
    return [(*call, *cells, explanation.note) for cells in evidence or [("",) * 4]]
