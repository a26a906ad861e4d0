"""``motifier train``."""

from __future__ import annotations

import logging
from typing import Any

import click

from motifier.cli import options
from motifier.cli.parameters import ModelCommand, make_estimator, model_name
from motifier.registry import DEFAULT_MODEL

log = logging.getLogger(__name__)


@click.command(cls=ModelCommand)
@options.inputs
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False), help="The model file."
)
@model_name
@options.labelling
@options.running
def train(
    inputs: tuple[str, ...],
    output: str,
    model_name: str | None,
    labels: str | None,
    label_regex: str | None,
    label_column: str | None,
    **parameters: Any,
) -> None:
    """Fit a model to labelled records, and save it."""
    from motifier.io.sequences import read_sequences
    from motifier.io.streams import check_writable

    check_writable(output)
    records = read_sequences(
        inputs, labels=labels, label_regex=label_regex, label_column=label_column
    )
    name = model_name or DEFAULT_MODEL["sequences"]
    model = make_estimator(name, parameters).fit(records.sequences, records.labels).model_
    model.training = {"model": name} | model.training
    model.save(output)
    log.info(
        "Saved %s: %d classes from %d records",
        output,
        len(model.classes),
        model.training["records"],
    )
