"""``motifier predict``."""

from __future__ import annotations

import click

from motifier.cli import options


@click.command()
@options.model_file
@options.inputs
@options.output
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Make no call below this. The default is the model's own; 0 always names the best class.",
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
    from motifier.cli.queries import iter_queries
    from motifier.io.tsv import open_output, write_tsv
    from motifier.model import load

    model = load(model_file)
    queries = iter_queries(model, inputs, transpose)
    with open_output(output) as file:
        write_tsv(file, ({"id": ids} | model.calls(X, min_confidence, top) for ids, X in queries))
