"""``motifier predict``."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.cli.results import command_line
from motifier.cli.samples import Samples, sample_options

if TYPE_CHECKING:
    from motifier.base.model import Model
    from motifier.cli.queries import Batch

_Files = tuple[str, ...]


@click.command(cls=Command)
@options.model_file
@options.inputs
@options.output
@options.min_confidence(
    "Make no call below this. The default is the model's own, or 0.5 for a short read that is "
    "translated; 0 always names the best class."
)
@click.option("--top", type=click.IntRange(1), default=1, metavar="N", help="Show N classes.")
@click.option(
    "--mates",
    type=options.INPUT,
    multiple=True,
    metavar="FILE...",
    help="The second reads of INPUT's pairs, each of which gets one call. A file for each INPUT, "
    "in the same order: *_R1.fq --mates *_R2.fq",
)
@options.genetic_code
@options.style(["tsv", "qiime"], "Every column, or QIIME 2's taxonomy table.")
@sample_options
@options.transpose
@options.cluster
@options.running
def predict(
    model_file: str,
    inputs: _Files,
    output: str | None,
    mates: _Files,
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

    if mates:
        inputs, mates = _paired(inputs, mates)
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


def _paired(inputs: _Files, mates: _Files) -> tuple[_Files, _Files]:
    """The first reads and the second. Of a list after ``--mates``, Click takes only one file for
    that option, and the others for inputs."""
    if len(mates) == 1:
        count = len(inputs) // 2 + 1
        inputs, mates = inputs[:count], mates + inputs[count:]
    if len(mates) != len(inputs):
        raise click.UsageError(
            "name a file of --mates once for each INPUT, in order; "
            f"got {len(mates)} for {len(inputs)}"
        )
    for first, second in zip(inputs, mates, strict=True):
        if Path(first).resolve() == Path(second).resolve():
            raise click.UsageError(f"{first} is named as its own mates")
    return inputs, mates


def _calls(
    model: Model, batch: Batch, min_confidence: float | None, top: int, genetic_code: int | None
) -> tuple[int, dict[str, Any]]:
    _, records = model.pack(batch.records, mates=batch.mates, genetic_code=genetic_code)
    return batch.sample, {"id": batch.ids} | model.calls(records, min_confidence, top)
