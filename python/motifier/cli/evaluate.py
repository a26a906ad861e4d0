"""``motifier evaluate``."""

from __future__ import annotations

import json
from typing import Any

import click

from motifier.cli import options
from motifier.cli.parameters import ModelCommand
from motifier.cli.training import Setup, training_options


@click.command(cls=ModelCommand)
@options.inputs
@options.output
@training_options
@click.option("--folds", type=click.IntRange(2), default=10, metavar="K", help="Stratified folds.")
@click.option("--repeats", type=click.IntRange(1), default=1, metavar="R", help="Reshuffled runs.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S", help="For folds."
)
@click.option("--test", type=options.INPUT, help="Train on all of INPUT, and test on this file.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and not a table.")
@options.running
def evaluate(
    inputs: tuple[str, ...],
    output: str | None,
    folds: int,
    repeats: int,
    seed: int,
    test: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score a model by cross-validation, or on a test file."""
    from motifier.evaluation.validation import evaluate
    from motifier.io.tsv import open_output, write_rows, write_text

    setup = Setup.of(settings)
    data = setup.read(inputs)
    held_out = None if test is None else setup.read([test], like=data)
    scores = evaluate(
        setup.estimator(data),
        data.X,
        data.y,
        test=None if held_out is None else (held_out.X, held_out.y),
        folds=folds,
        repeats=repeats,
        seed=seed,
    )
    with open_output(output) as file:
        if as_json:
            write_text(file, json.dumps(scores, indent=2) + "\n")
        else:
            write_rows(file, ["measure", "value"], [(k, f"{v:.4f}") for k, v in scores.items()])
