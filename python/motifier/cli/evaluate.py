"""``motifier evaluate``."""

from __future__ import annotations

from typing import Any

import click

from motifier.cli import options, results
from motifier.cli.parameters import ModelCommand, model_option
from motifier.cli.training import Setup, data_options, negatives_option, read_negatives


@click.command(cls=ModelCommand)
@options.inputs
@options.output
@model_option()
@data_options
@negatives_option
@results.fold_options(folds=10)
@click.option(
    "--test",
    type=options.INPUT,
    multiple=True,
    help="Train on all of INPUT, and test on this file. Repeat it for more files.",
)
@click.option(
    "--table",
    type=click.Choice(["scores", "per-class", "coverage", "confusions"]),
    default="scores",
    help="What to print. Coverage is the share called against precision, by confidence.",
)
@results.json_option
@results.report_option
@options.cluster
@options.running
@results.abandoning_folds()
def evaluate(
    inputs: tuple[str, ...],
    output: str | None,
    negatives: tuple[str, ...],
    groups: str | None,
    test: tuple[str, ...],
    table: str,
    as_json: bool,
    report: str | None,
    **settings: Any,
) -> None:
    """Score a model by cross-validation, or on a test file."""
    from motifier.evaluation.validation import evaluate

    folding = results.take_folding(settings)
    setup = Setup.of(settings)
    data = setup.read(inputs)
    held_out = setup.read(test, like=data) if test else None
    scores = evaluate(
        setup.trainer(data),
        data.X,
        data.y,
        test=None if held_out is None else (held_out.X, held_out.y),
        negatives=read_negatives(negatives),
        groups=setup.groups(groups, data),
        **folding,
    )
    if as_json:
        details = {"per_class": scores.per_class, "coverage": scores.coverage}
        results.print_json(output, {**scores, **details})
    elif table == "scores":
        results.print_tables(output, results.measures(scores))
    else:
        results.print_tables(output, getattr(scores, table.replace("-", "_")))
    if report is not None:
        from motifier.report.pages import write_evaluation

        write_evaluation(report, scores, results.command_line())
