"""``motifier tune``."""

from __future__ import annotations

import logging
from typing import Any

import click

from motifier.cli import options, results
from motifier.cli.parameters import ModelCommand, check_savable, model_option, parse_setting
from motifier.cli.training import Setup, data_options
from motifier.evaluation.settings import describe

log = logging.getLogger(__name__)


@click.command(cls=ModelCommand)
@options.inputs
@options.model_output(help="Save the best model here.")
@model_option()
@data_options
@click.option(
    "--grid",
    multiple=True,
    metavar="NAME=A,B",
    help="Try these values of a model's option, such as gap=0:0,0:2. Repeat it for several "
    "options. Most models have a default grid.",
)
@click.option("--candidates", type=click.IntRange(1), metavar="N", help="Try N settings at random.")
@results.metric_option
@results.fold_options(folds=5)
@click.option(
    "--inner-folds",
    type=click.IntRange(2),
    default=3,
    metavar="K",
    help="The folds on which settings are compared.",
)
@results.json_option
@results.report_option
@options.cluster
@options.running
@results.abandoning_folds()
def tune(
    inputs: tuple[str, ...],
    output: str | None,
    grid: tuple[str, ...],
    candidates: int | None,
    metric: str | None,
    groups: str | None,
    inner_folds: int,
    as_json: bool,
    report: str | None,
    **settings: Any,
) -> None:
    """Search a model's parameters, and give a nested estimate.

    Prints the estimate, and then every setting's score in the search on all records.
    """
    from motifier.evaluation.grids import default_grid
    from motifier.evaluation.tuning import tune

    folding = results.take_folding(settings)
    setup = Setup.of(settings)
    if output is not None:
        check_savable(setup.model_name)
    data = setup.read(inputs)
    trainer = setup.trainer(data)
    values: dict[str, list[Any]] = {}
    for name, more in (parse_setting(setup.name(data), setting) for setting in grid):
        if name in setup.parameters:
            raise click.UsageError(f"{name} is both set by its option and in the grid")
        values.setdefault(name, []).extend(more)
    found = tune(
        trainer,
        data.X,
        data.y,
        values or default_grid(trainer, data.X, setup.parameters),
        metric=metric,
        candidates=candidates,
        groups=setup.groups(groups, data),
        inner_folds=inner_folds,
        **folding,
    )
    best = describe(found.best_params) or "no parameter changed"
    if output is not None:
        model = found.best_estimator
        estimate = {"tuned": best, f"nested_{found.metric}": round(found.nested[found.metric], 4)}
        model.training = {"model": setup.name(data)} | model.training | estimate
        model.save(output)
        log.info("Saved %s, with %s", output, best)
    if as_json:
        search = {"metric": found.metric, "best_params": found.best_params, "chosen": found.chosen}
        results.print_json(None, {**search, "nested": found.nested, "candidates": found.table()})
    else:
        nested = {f"nested_{name}": value for name, value in found.nested.items()}
        results.print_tables(None, results.measures({"best": best, **nested}), found.table())
    if report is not None:
        from motifier.report.pages import write_tuning

        write_tuning(report, found, results.command_line())
