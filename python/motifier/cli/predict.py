"""``motifier predict``."""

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
@options.min_confidence(
    "Make no call below this. The default is the model's own; 0 always names the best class."
)
@click.option("--top", type=click.IntRange(1), default=1, metavar="N", help="Show N classes.")
@options.transpose
@options.cluster
@options.running
def predict(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    min_confidence: float | None,
    top: int,
    transpose: bool,
) -> None:
    """Classify records, one row each.

    Where there is no call, `label` is empty and `note` says why.
    """
    from motifier.base.cluster import spread
    from motifier.base.model import load
    from motifier.cli.queries import iter_queries
    from motifier.io.tsv import open_output, write_tsv

    model, calls = load(model_file), partial(_calls, min_confidence=min_confidence, top=top)
    with open_output(output) as file:
        write_tsv(file, spread(calls, model, iter_queries(model, inputs, transpose)))


def _calls(
    model: Model, batch: tuple[list[str], Any], min_confidence: float | None, top: int
) -> dict[str, Any]:
    ids, records = batch
    return {"id": ids} | model.calls(records, min_confidence, top)
