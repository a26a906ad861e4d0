"""What the commands that weigh evidence share: their options, and how they print results."""

from __future__ import annotations

import atexit
import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.evaluation.settings import METRICS

if TYPE_CHECKING:
    import pandas as pd


report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False),
    metavar="FILE.html",
    help="Also write one self-contained page, with plots.",
)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and not a table."
)

metric_option = click.option(
    "--metric",
    type=click.Choice(METRICS),
    help="What to judge by. The default is hierarchical_f with a hierarchy, or else accuracy.",
)


def fold_options(folds: int) -> options.Decorator:
    return options.together(
        click.option(
            "--folds", type=click.IntRange(2), default=folds, metavar="K", help="Stratified folds."
        ),
        click.option(
            "--repeats", type=click.IntRange(1), default=1, metavar="R", help="Reshuffled runs."
        ),
        click.option(
            "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S", help="For folds."
        ),
        click.option(
            "--groups",
            type=options.INPUT,
            help="Keep each group in one fold: a table of ids and groups, or MMseqs2's clusters.",
        ),
        click.option(
            "--split-identical",
            is_flag=True,
            help="Let identical sequences fall into different folds, which flatters the estimate.",
        ),
    )


@contextmanager
def abandoning_folds() -> Iterator[None]:
    """After Ctrl-C, exit without unloading BLAS, which a baseline's thread may still be using."""
    try:
        yield
    except KeyboardInterrupt:
        atexit.register(os._exit, 1)
        raise


def take_folding(settings: dict[str, Any]) -> dict[str, Any]:
    """Remove those of `fold_options` that the Python functions take as they are."""
    return {name: settings.pop(name) for name in ("folds", "repeats", "seed", "split_identical")}


def command_line() -> str:
    """The running command, for a report to quote."""
    return shlex.join(["motifier", *sys.argv[1:]])


def measures(values: Mapping[str, Any]) -> pd.DataFrame:
    """A table with a row for each named value. Fractions get four decimals."""
    import pandas as pd

    shown = [f"{value:.4f}" if isinstance(value, float) else value for value in values.values()]
    return pd.DataFrame({"measure": list(values), "value": shown})


def print_tables(output: str | None, *tables: pd.DataFrame) -> None:
    """Write tab-separated tables, with an empty line between them."""
    from motifier.io.tsv import open_output, write_text, write_tsv

    with open_output(output) as file:
        for number, table in enumerate(tables):
            write_text(file, "\n" * bool(number))
            write_tsv(file, [{str(name): _column(cells) for name, cells in table.items()}])


def _column(cells: pd.Series[Any]) -> Any:
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    return cells.astype(object).where(cells.notna(), None).tolist()


def print_json(output: str | None, content: Mapping[str, Any]) -> None:
    """Write one object. A data frame becomes a list of rows, in which an empty cell is null."""
    from motifier.io.tsv import open_output, write_text

    def rows(table: pd.DataFrame) -> Any:
        return table.astype(object).where(table.notna(), None).to_dict("records")

    with open_output(output) as file:
        write_text(file, json.dumps(content, indent=2, default=rows) + "\n")
