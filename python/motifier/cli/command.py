"""The base of the commands that write files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

_OUTPUTS = ("output", "report", "counts", "tblout", "domtblout")


class Command(click.Command):
    """Checks its outputs before any work: each can be written, and would replace no other file."""

    def invoke(self, ctx: click.Context) -> Any:
        from motifier.base.atomic import check_writable

        given = [p.name for p in self.params if isinstance(p.type, click.Path)] + ["labels"]
        if "add_to" in given and all(map(_is_model, _paths(ctx, "add_to"))):
            given.remove("add_to")  # A model may be replaced by what it grows into.
        inputs = [path for name in given if name not in _OUTPUTS for path in _paths(ctx, name)]
        outputs = [path for name in _OUTPUTS for path in _paths(ctx, name)]
        for place, output in enumerate(outputs):
            check_writable(output)
            if any(_would_replace(output, other) for other in [*inputs, *outputs[:place]]):
                raise click.UsageError(f"{output} is named twice: write to another file")
        return super().invoke(ctx)


def _paths(ctx: click.Context, name: str | None) -> list[Path]:
    value = ctx.params.get(name or "") or ()
    return [Path(path) for path in ([value] if isinstance(value, str) else value) if path != "-"]


def _is_model(path: Path) -> bool:
    from motifier.base.modelfile import is_model

    return is_model(path)


def _would_replace(output: Path, other: Path) -> bool:
    """A device, such as ``/dev/null``, can take any number of outputs."""
    if not output.exists():
        return output.resolve() == other.resolve()
    return output.is_file() and other.exists() and output.samefile(other)
