"""``motifier scan``."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from motifier.cli import options

if TYPE_CHECKING:
    from motifier.model import Columns, Model


@click.command()
@options.model_file
@options.inputs
@options.output
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Leave out domains below this. The default is the model's own.",
)
@click.option("--format", "style", type=click.Choice(["tsv", "gff3"]), default="tsv")
@options.cluster
@options.running
def scan(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    min_confidence: float | None,
    style: str,
) -> None:
    """Find the domains within long sequences, one row each.

    Coordinates are 1-based and inclusive.
    """
    from motifier.io.gff import write_gff
    from motifier.io.tsv import open_output, write_tsv
    from motifier.model import load

    model = load(model_file)
    model.domains([])  # A model that cannot scan says so before any input is read.
    with open_output(output) as file:
        write = write_gff if style == "gff3" else write_tsv
        write(file, _domains(model, inputs, min_confidence))


def _domains(model: Model, inputs: tuple[str, ...], threshold: float | None) -> Iterator[Columns]:
    import numpy as np

    from motifier.cli.queries import iter_queries

    for ids, sequences in iter_queries(model, inputs):
        columns = model.domains(sequences, threshold)
        yield {"id": np.array(ids, dtype=object)[columns.pop("sequence")]} | columns
