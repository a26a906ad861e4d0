"""``motifier compare``."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from motifier.base.registry import MODELS
from motifier.cli import options, results
from motifier.cli.command import Command
from motifier.cli.parameters import parse_setting
from motifier.cli.training import Setup, data_options

if TYPE_CHECKING:
    from motifier.evaluation.comparison import Comparison

log = logging.getLogger(__name__)


@click.command(cls=Command)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=options.INPUT)
@options.output
@click.option(
    "--model",
    "--models",
    "models",
    multiple=True,
    metavar="NAME,...",
    help="The models. Repeat it for more, or for one with options: 'bsc gap=0:2 max-length=3'. "
    f"The names are {', '.join(MODELS)}.",
)
@data_options
@results.metric_option
@results.fold_options(folds=10)
@click.option(
    "--scores",
    type=options.INPUT,
    help="Test this table instead: a row per data set, and a column per model.",
)
@click.option("--lower-is-better", is_flag=True, help="The table of scores holds errors or times.")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    metavar="P",
    help="The chance of any false difference.",
)
@results.json_option
@results.report_option
@options.cluster
@options.running
@results.abandoning_folds()
def compare(
    inputs: tuple[str, ...],
    output: str | None,
    models: tuple[str, ...],
    metric: str | None,
    groups: str | None,
    scores: str | None,
    lower_is_better: bool,
    alpha: float,
    as_json: bool,
    report: str | None,
    **settings: Any,
) -> None:
    """Run models over data sets on the same folds, and test their ranks.

    Each INPUT is one data set. Prints the scores and times, the mean ranks, Friedman's test, and
    Shaffer's test of each pair.
    """
    if any([inputs, models] if scores else [not inputs, not models, lower_is_better]):
        raise click.UsageError("give either INPUT and --model, or --scores")
    from motifier.evaluation.comparison import compare
    from motifier.io.samples import sample_names
    from motifier.io.tables.scores import read_scores

    if scores is not None:
        found = compare(scores=read_scores(scores), lower_is_better=lower_is_better, alpha=alpha)
    else:
        folding = results.take_folding(settings)
        setup = Setup.of(settings | {"model_name": None})
        makers = {label: _setup_of(label, setup).trainer for label in _labels(models)}
        sources = zip(sample_names(inputs), inputs, strict=True)
        sets = {name: setup.read([source]) for name, source in sources}
        grouped = {name: setup.groups(groups, sets[name]) for name in sets}
        found = compare(makers, sets, metric=metric, groups=grouped, alpha=alpha, **folding)
    for note in found.notes:
        log.warning(note)
    _print(found, output, as_json)
    if report is not None:
        from motifier.report.pages import write_comparison

        write_comparison(report, found, results.command_line())


def _labels(models: Sequence[str]) -> list[str]:
    """Each model as it was typed, with its options."""
    lists = ([text] if "=" in text else text.replace(",", " ").split() for text in models)
    return [label.strip() for labels in lists for label in labels]


def _setup_of(label: str, shared: Setup) -> Setup:
    name, *settings = label.split()
    if name not in MODELS:
        raise click.UsageError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
    parameters = {}
    for parameter, values in (parse_setting(name, setting) for setting in settings):
        if len(values) > 1:
            raise click.UsageError(f"{label!r} gives {parameter} several values: repeat --model")
        [parameters[parameter]] = values
    return replace(shared, model_name=name, parameters=parameters)


def _print(found: Comparison, output: str | None, as_json: bool) -> None:
    import pandas as pd

    scores = found.scores.reset_index(names="dataset", allow_duplicates=True)
    tables = {
        "scores": scores if found.runs is None else found.runs,
        "mean_ranks": found.mean_ranks.reset_index(name="mean_rank"),
    }
    if (test := found.test) is not None:
        friedman = {"test": ["Friedman"], "statistic": [test.statistic], "p": [test.p]}
        tables |= {"friedman": pd.DataFrame(friedman), "pairs": test.pairs}
    if as_json:
        results.print_json(output, {**tables, "notes": found.notes})
    else:
        results.print_tables(output, *tables.values())
