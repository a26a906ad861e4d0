"""``motifier train``."""

from __future__ import annotations

import logging
from typing import Any

import click

from motifier.cli import options
from motifier.cli.parameters import ModelCommand
from motifier.cli.training import Setup, negatives_option, read_negatives, training_options

log = logging.getLogger(__name__)


@click.command(cls=ModelCommand)
@options.inputs
@options.model_output(required=True, help="The model file.")
@training_options
@negatives_option
@options.cluster
@options.running
def train(inputs: tuple[str, ...], output: str, negatives: str | None, **settings: Any) -> None:
    """Fit a model to labelled records, and save it."""
    from motifier.data.batch import Texts

    setup = Setup.of(settings)
    data = setup.read(inputs)
    X = Texts(data.X, data.ids) if data.holds == "sequences" else data.X
    model = setup.trainer(data).train_against(X, data.y, read_negatives(negatives))
    model.training = {"model": setup.name(data)} | model.training
    model.save(output)
    log.info(
        "Saved %s: %d classes from %d records",
        output,
        len(model.classes),
        model.training["records"],
    )
