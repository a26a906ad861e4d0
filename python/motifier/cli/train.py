"""``motifier train``."""

from __future__ import annotations

import logging
from typing import Any

import click

from motifier.cli import options
from motifier.cli.parameters import ModelCommand
from motifier.cli.training import Setup, training_options

log = logging.getLogger(__name__)


@click.command(cls=ModelCommand)
@options.inputs
@options.model_output(required=True, help="The model file.")
@training_options
@options.cluster
@options.running
def train(inputs: tuple[str, ...], output: str, **settings: Any) -> None:
    """Fit a model to labelled records, and save it."""
    setup = Setup.of(settings)
    data = setup.read(inputs)
    model = setup.trainer(data).train(data.X, data.y)
    model.training = {"model": setup.name(data)} | model.training
    model.save(output)
    log.info(
        "Saved %s: %d classes from %d records",
        output,
        len(model.classes),
        model.training["records"],
    )
