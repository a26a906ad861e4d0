"""``motifier train``."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.parameters import ModelCommand
from motifier.cli.training import Setup, negatives_option, read_negatives, training_options

if TYPE_CHECKING:
    from motifier.base.model import Model

log = logging.getLogger(__name__)


@click.command(cls=ModelCommand)
@click.argument("inputs", metavar="INPUT...", nargs=-1, type=options.INPUT)
@options.model_output(required=True, help="The model file.")
@click.option(
    "--add-to",
    metavar="MODEL",
    type=click.Path(exists=True, dir_okay=False),
    help="Add the sequences to this motif model or library. It stays as it is unless -o names it.",
)
@training_options
@negatives_option
@options.cluster
@options.running
def train(
    inputs: tuple[str, ...],
    output: str,
    add_to: str | None,
    negatives: tuple[str, ...],
    **settings: Any,
) -> None:
    """Fit a model to labelled records, or add them to a model, and save it."""
    if not inputs and not (add_to and negatives):
        raise click.MissingParameter(param_hint="'INPUT...'", param_type="argument")
    setup = Setup.of(settings)
    if add_to is None:
        model = _trained(setup, inputs, negatives)
        origin = f" from {model.training['records']} records"
    else:
        model, origin = _grown(setup, add_to, inputs, negatives)
    model.save(output)
    count = len(model.classes)
    log.info("Saved %s: %d %s%s", output, count, "class" if count == 1 else "classes", origin)


def _trained(setup: Setup, inputs: tuple[str, ...], negatives: tuple[str, ...]) -> Model:
    from motifier.data.batch import Texts

    data = setup.read(inputs)
    X = Texts(data.X, data.ids) if data.holds == "sequences" else data.X
    model: Model = setup.trainer(data).train_against(X, data.y, read_negatives(negatives))
    model.training = {"model": setup.name(data)} | model.training
    return model


def _grown(
    setup: Setup, path: str, inputs: tuple[str, ...], negatives: tuple[str, ...]
) -> tuple[Model, str]:
    """The model with the additions, and how to say what is new in it."""
    from motifier.base.model import load
    from motifier.data.records import Records
    from motifier.io.datasets import Dataset
    from motifier.io.formats import open_stream
    from motifier.io.labels.labelling import Labeller
    from motifier.io.labels.parents import read_parents
    from motifier.io.sequences.reader import read_labelled
    from motifier.models.growth import SETTINGS, growing_part, grown

    fixed = dict.fromkeys(setup.parameters.keys() - SETTINGS, True) | {
        "model": setup.model_name not in (None, "auto", "motif"),
        "min_class_size": setup.min_class_size > 1,
        "select": setup.select is not None,
        "transpose": setup.transpose,
    }
    if given := [name.replace("_", "-") for name, is_given in fixed.items() if is_given]:
        raise click.UsageError(f"a model keeps its settings: leave out --{min(given)} or --add-to")
    old = load(path)
    growing_part(old)  # A model that cannot grow is refused before the input is read.

    tree, records = getattr(old, "hierarchy", None), Records()
    if inputs:
        labeller = Labeller(
            setup.labels, setup.label_regex, setup.label_column, tree and tree.separator
        )
        records = read_labelled(map(open_stream, inputs), labeller)
        data = Dataset(
            "sequences", records, records.labels, None, records.ids, records.labels.origin
        )
        for line in data.describe_labels(has_tree=True):
            log.info("%s", line)
    hierarchy = read_parents(setup.parents) if setup.parents else setup.hierarchy
    model = grown(
        old, records, records.labels, read_negatives(negatives), hierarchy, **setup.parameters
    )
    return model, f", {len(model.classes) - len(old.classes)} of them new"
