"""``motifier inspect``."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.cli.results import command_line, report_option

if TYPE_CHECKING:
    from motifier.base.model import Model


@click.command(cls=Command)
@options.model_file
@options.output
@click.option("--top", type=click.IntRange(1), metavar="N", help="Show N rows per class.")
@options.style(
    ["tsv", "text", "dot"], "A table or, for trees, indented text or a Graphviz drawing."
)
@click.option(
    "--tree", type=click.IntRange(0), metavar="N", help="Draw only this tree, counting from 0."
)
@report_option
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="LABEL",
    help="Put this class in the report. Repeat it for more. The default is the first ones.",
)
@options.running
def inspect(
    model_file: str,
    output: str | None,
    top: int | None,
    style: str,
    tree: int | None,
    report: str | None,
    classes: tuple[str, ...],
) -> None:
    """Show how a model was trained, and its rules, top patterns or trees.

    Above a table, the training record is on lines that start with `#`.
    """
    from motifier.base.model import load
    from motifier.io.tsv import open_output, write_text, write_tsv
    from motifier.report.summary import training_record

    if tree is not None and style == "tsv":
        raise click.UsageError("--tree needs --format text or --format dot")
    if classes and report is None:
        raise click.UsageError("--class needs --report")
    model = load(model_file)
    if report is not None:
        from motifier.report.pages import write_model

        write_model(report, model, command_line(), top, classes)
    with open_output(output) as file:
        if style != "tsv":
            write_text(file, _drawn(model, style, tree).rstrip("\n") + "\n")
            return
        for name, value in training_record(model).items():
            write_text(file, f"# {name}: {value}\n")
        write_tsv(file, [model.contents(top)])


def _drawn(model: Model, style: str, tree: int | None) -> str:
    from motifier.models.trees.model import ForestModel
    from motifier.report.summary import innermost

    if not isinstance(forest := innermost(model), ForestModel):
        name = model.training.get("model", type(forest).__name__)
        raise ValueError(f"--format {style} draws trees, and this model ({name}) has none")
    return forest.to_text(tree) if style == "text" else forest.to_graphviz(tree)
