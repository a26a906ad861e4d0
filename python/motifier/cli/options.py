"""Arguments and options that several commands share."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from typing import Any

import click

from motifier.base import runtime

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)


def together(*decorators: Decorator) -> Decorator:
    """One decorator that applies several, in the order that ``--help`` shows."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


class RangeType(click.ParamType[tuple[int, int]]):
    """``MIN:MAX``, or one number for both."""

    name = "MIN:MAX"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, int]:
        low, colon, high = str(value).partition(":")
        try:
            return int(low), int(high if colon else low)
        except ValueError:
            self.fail(f"{value!r} is not MIN:MAX, such as 0:2", param, ctx)


def _set_threads(context: click.Context, _: click.Parameter, count: int | None) -> None:
    context.with_resource(runtime.threads(None if count is None else max(count, 1)))


def _set_quiet(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    logging.getLogger("motifier").setLevel(logging.ERROR if quiet else logging.INFO)
    if not quiet and sys.stderr.isatty():
        context.with_resource(runtime.show_progress())


def _set_cluster(context: click.Context, _: click.Parameter, address: str | None) -> None:
    if address is not None:
        from motifier.base.cluster import use_cluster

        context.with_resource(use_cluster(address))


cluster = click.option(
    "--cluster",
    metavar="ADDRESS",
    expose_value=False,
    callback=_set_cluster,
    help="Run on the workers of this Dask scheduler.",
)


def threads(flag: str, least: int) -> Decorator:
    """The option for the number of threads. HMMER's allows 0, which means one."""
    return click.option(
        flag,
        type=click.IntRange(least, runtime.MAX_THREADS),
        metavar="N",
        expose_value=False,
        callback=_set_threads,
        help="Threads. The default is every core that this process may use.",
    )


running = together(
    threads("--threads", 1),
    click.option(
        "-q",
        "--quiet",
        is_flag=True,
        expose_value=False,
        callback=_set_quiet,
        help="Print no messages and no progress bars.",
    ),
)

inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=INPUT)

model_file = click.argument(
    "model_file", metavar="MODEL", type=click.Path(exists=True, dir_okay=False)
)

output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write here, and not to standard output.",
)


def model_output(**settings: Any) -> Decorator:
    def refuse_dash(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
        if path == "-":
            raise click.BadParameter("a model is saved to a file, and not to standard output")
        return path

    path = click.Path(dir_okay=False)
    return click.option("-o", "--output", type=path, callback=refuse_dash, **settings)


def style(choices: list[str], meaning: str, has_default: bool = True) -> Decorator:
    """``--format``, whose default is the first choice."""
    default = choices[0] if has_default else None
    return click.option(
        "--format", "style", type=click.Choice(choices), default=default, help=meaning
    )


def min_confidence(meaning: str) -> Decorator:
    return click.option("--min-confidence", type=click.FloatRange(0, 1), metavar="P", help=meaning)


labelling = together(
    click.option(
        "--labels",
        metavar="filename|TABLE",
        help="Label each record by its file's name, or from a table of ids and labels.",
    ),
    click.option(
        "--label-regex",
        metavar="REGEX",
        help="Label each record by this expression's first group in its header.",
    ),
    click.option("--label-column", metavar="NAME", help="The table column that holds the labels."),
)

genetic_code = click.option(
    "--genetic-code",
    type=click.IntRange(1, 33),
    metavar="N",
    help="NCBI's table by which a protein model translates nucleotides. The default is 11.",
)

transpose = click.option(
    "--transpose", is_flag=True, help="The table has features in rows and records in columns."
)
