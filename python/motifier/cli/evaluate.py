"""``motifier evaluate``."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

import click

from motifier.cli import options
from motifier.cli.parameters import ModelCommand, make_estimator, model_name
from motifier.registry import DEFAULT_MODEL


@click.command(cls=ModelCommand)
@options.inputs
@options.output
@model_name
@click.option("--folds", type=click.IntRange(2), default=10, metavar="K", help="Stratified folds.")
@click.option("--repeats", type=click.IntRange(1), default=1, metavar="R", help="Reshuffled runs.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S", help="For folds."
)
@click.option("--test", type=options.INPUT, help="Train on all of INPUT, and test on this file.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and not a table.")
@options.labelling
@options.running
def evaluate(
    inputs: tuple[str, ...],
    output: str | None,
    model_name: str | None,
    folds: int,
    repeats: int,
    seed: int,
    test: str | None,
    as_json: bool,
    labels: str | None,
    label_regex: str | None,
    label_column: str | None,
    **parameters: Any,
) -> None:
    """Score a model by cross-validation, or on a test file."""
    from motifier.evaluation.validation import evaluate
    from motifier.io.sequences import read_sequences
    from motifier.io.tsv import open_output, write_rows, write_text

    read = partial(
        read_sequences, labels=labels, label_regex=label_regex, label_column=label_column
    )
    records = read(inputs)
    records.labels.check()
    held_out = None if test is None else read(test)
    scores = evaluate(
        make_estimator(model_name or DEFAULT_MODEL["sequences"], parameters),
        records.sequences,
        records.labels,
        test=None if held_out is None else (held_out.sequences, held_out.labels),
        folds=folds,
        repeats=repeats,
        seed=seed,
    )
    with open_output(output) as file:
        if as_json:
            write_text(file, json.dumps(scores, indent=2) + "\n")
        else:
            write_rows(file, ["measure", "value"], [(k, f"{v:.4f}") for k, v in scores.items()])
