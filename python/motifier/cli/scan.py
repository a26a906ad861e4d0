"""``motifier scan``."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.command import Command

if TYPE_CHECKING:
    from motifier.base.model import Model


@click.command(cls=Command)
@options.model_file
@options.inputs
@options.output
@options.min_confidence("Leave out domains below this. The default is 0.5.")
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
    from motifier.base.cluster import spread
    from motifier.base.model import load
    from motifier.cli.queries import iter_queries
    from motifier.io.gff import write_gff
    from motifier.io.tsv import open_output, write_tsv

    model, domains = load(model_file), partial(_domains, min_confidence=min_confidence)
    domains(model, ([], []))  # A model that cannot scan says so before any input is read.
    with open_output(output) as file:
        write = write_gff if style == "gff3" else write_tsv
        write(file, spread(domains, model, iter_queries(model, inputs)))


def _domains(
    model: Model, batch: tuple[list[str], list[str]], min_confidence: float | None
) -> dict[str, Any]:
    ids, sequences = batch
    columns = model.domains(sequences, min_confidence)
    return {"id": [ids[index] for index in columns.pop("sequence").tolist()]} | columns
