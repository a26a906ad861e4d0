"""The base of the commands that write files."""

from __future__ import annotations

import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

_OUTPUTS = ("output", "report", "counts", "tblout", "domtblout")

# What a shell reports for a tool that SIGPIPE ended.
_CLOSED_PIPE = 141


class Command(click.Command):
    """Checks its files before any work: none is passed over, and each output can be written and
    would replace no other file."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and _names_files(option) and not option.multiple:  # Click takes the last.
                raise click.UsageError(f"{option.opts[-1]} takes one file, and is given twice", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from motifier.base.atomic import check_writable

        given = [parameter.name for parameter in self.params if _names_files(parameter)]
        if "add_to" in given and all(map(_is_model, _paths(ctx, "add_to"))):
            given.remove("add_to")  # A model may be replaced by what it grows into.
        read = [name for name in given if name not in _OUTPUTS]
        if sum(_named(ctx, name).count("-") for name in read) > 1:
            raise click.UsageError("only one input can be standard input")
        inputs = [path for name in read for path in _paths(ctx, name)]
        outputs = [path for name in _OUTPUTS for path in _paths(ctx, name)]
        for place, output in enumerate(outputs):
            check_writable(output)
            if any(_would_replace(output, other) for other in [*inputs, *outputs[:place]]):
                raise click.UsageError(f"{output} is named twice: write to another file")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            drop_output()
            ctx.exit(_CLOSED_PIPE)


def drop_output() -> None:
    """Give up what standard output could not take, or Python would try again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _names_files(parameter: click.Parameter) -> bool:
    return isinstance(parameter.type, click.Path) or parameter.name == "labels"


def _named(ctx: click.Context, name: str | None) -> tuple[str, ...]:
    value = ctx.params.get(name or "") or ()
    return (value,) if isinstance(value, str) else value


def _paths(ctx: click.Context, name: str | None) -> list[Path]:
    return [Path(path) for path in _named(ctx, name) if path != "-"]


def _is_model(path: Path) -> bool:
    from motifier.base.modelfile import is_model

    return is_model(path)


def _would_replace(output: Path, other: Path) -> bool:
    """A device, such as ``/dev/null``, can take any number of outputs."""
    if not output.exists():
        return output.resolve() == other.resolve()
    return output.is_file() and other.exists() and output.samefile(other)
