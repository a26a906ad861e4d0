"""``motifier predict``."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.cli.results import command_line
from motifier.cli.samples import Samples, sample_options

if TYPE_CHECKING:
    from motifier.base.model import Model
    from motifier.cli.queries import Batch


@click.command(cls=Command)
@options.model_file
@options.inputs
@options.output
@options.min_confidence(
    "Make no call below this. The default is the model's own; 0 always names the best class."
)
@click.option("--top", type=click.IntRange(1), default=1, metavar="N", help="Show N classes.")
@click.option(
    "--mates",
    type=options.INPUT,
    multiple=True,
    help="The second reads of INPUT's pairs, each of which gets one call. Once for each INPUT.",
)
@options.genetic_code
@click.option(
    "--format",
    "style",
    type=click.Choice(["tsv", "qiime"]),
    default="tsv",
    help="Every column, or QIIME 2's taxonomy table.",
)
@sample_options
@options.transpose
@options.cluster
@options.running
def predict(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    mates: tuple[str, ...],
    style: str,
    counts: str | None,
    level: int | None,
    report: str | None,
    transpose: bool,
    **asked: Any,
) -> None:
    """Classify records, one row each.

    Where there is no call, `label` is empty and `note` says why. A protein motif model translates
    nucleotides.
    """
    from motifier.base.cluster import spread
    from motifier.base.model import load
    from motifier.cli.queries import iter_queries
    from motifier.io.samples import taxonomy_columns
    from motifier.io.tsv import open_output, write_tsv

    if mates and len(mates) != len(inputs):
        raise click.UsageError(
            f"give --mates once for each INPUT, in order; got {len(mates)} for {len(inputs)}"
        )
    model = load(model_file)
    samples = Samples(model, inputs, counts, level, report)

    def parts() -> Iterator[dict[str, Any]]:
        queries = iter_queries(model, inputs, transpose, mates=mates)
        for sample, calls in spread(partial(_calls, **asked), model, queries):
            source = samples.add(sample, calls["label"])
            if style == "qiime":
                tree = getattr(model, "hierarchy", None)
                calls = taxonomy_columns(calls["id"], calls["label"], calls["confidence"], tree)
            yield calls | source

    with open_output(output) as file:
        write_tsv(file, parts())
    samples.write_counts()
    if report is not None:
        from motifier.report.pages import write_composition

        write_composition(report, samples.counts.frame(), command_line(), model.class_names)


def _calls(
    model: Model, batch: Batch, min_confidence: float | None, top: int, genetic_code: int | None
) -> tuple[int, dict[str, Any]]:
    _, records = model.pack(batch.records, mates=batch.mates, genetic_code=genetic_code)
    return batch.sample, {"id": batch.ids} | model.calls(records, min_confidence, top)
