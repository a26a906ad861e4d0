"""``motifier inspect``."""

from __future__ import annotations

import click

from motifier.cli import options


@click.command()
@options.model_file
@options.output
@click.option("--top", type=click.IntRange(1), metavar="N", help="Show N rows per class.")
@options.running
def inspect(model_file: str, output: str | None, top: int | None) -> None:
    """Show how a model was trained, and its rules or top patterns.

    The training record comes first, on lines that start with `#`.
    """
    from motifier.io.tsv import open_output, write_text, write_tsv
    from motifier.model import load

    model = load(model_file)
    with open_output(output) as file:
        for name, value in (model.training | {"classes": len(model.classes)}).items():
            shown = ":".join(map(str, value)) if isinstance(value, list) else str(value)
            write_text(file, f"# {name}: {' '.join(shown.split())}\n")
        write_tsv(file, [model.contents(top)])
