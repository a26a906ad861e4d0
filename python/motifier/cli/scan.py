"""``motifier scan``."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.command import Command

if TYPE_CHECKING:
    from motifier.base.model import Model
    from motifier.cli.queries import Batch

_CUTOFFS = {"ga": "gathering", "tc": "trusted", "nc": "noise"}


@click.command(cls=Command)
@options.model_file
@options.inputs
@options.output
@options.together(
    *(
        click.option(
            f"--cut-{name}", is_flag=True, help=f"A hit reaches its profile's {word} cut-off."
        )
        for name, word in _CUTOFFS.items()
    )
)
@click.option(
    "--evalue",
    type=click.FloatRange(0, min_open=True),
    metavar="E",
    help="A hit has at most this E-value. A library's default is GA where a profile has one, "
    "and else 0.001.",
)
@options.min_confidence(
    "Leave out domains below this. The default is 0.5 for a trained model, unless --evalue or "
    "--keep-overlaps is given."
)
@click.option(
    "--keep-overlaps", is_flag=True, help="List every hit, and not only the better of two rivals."
)
@click.option(
    "--exhaustive", is_flag=True, help="Use no index: try every diagonal of every profile."
)
@click.option("--format", "style", type=click.Choice(["tsv", "gff3", "domtblout"]), default="tsv")
@options.cluster
@options.running
def scan(
    model_file: str, inputs: tuple[str, ...], output: str | None, style: str, **asked: Any
) -> None:
    """Find the domains within long sequences, one row each.

    MODEL is a saved model, or a library of HMMER3 profiles. Coordinates are 1-based and inclusive.
    """
    from motifier.base.cluster import spread
    from motifier.base.model import load
    from motifier.cli.hmmer import about_run
    from motifier.cli.queries import iter_queries
    from motifier.io import hmmtables
    from motifier.io.gff import write_gff
    from motifier.io.tsv import open_output, write_tsv

    asked["cutoff"], *others = [name for name in _CUTOFFS if asked.pop(f"cut_{name}")] or [None]
    if others:
        raise click.UsageError("give only one of --cut-ga, --cut-tc and --cut-nc")
    model, domains = load(model_file), partial(_domains, style=style, **asked)
    domains(model, ([], []))  # A model that cannot scan says so before any input is read.
    with open_output(output) as file:
        parts = spread(domains, model, iter_queries(model, inputs))
        if style == "domtblout":
            hmmtables.write_header(file, hmmtables.DOMAINS)
            for part in parts:
                hmmtables.write_table(file, hmmtables.DOMAINS, part)
            hmmtables.write_footer(file, about_run(True, model_file, " ".join(inputs)))
        else:
            (write_gff if style == "gff3" else write_tsv)(file, parts)


def _domains(model: Model, queries: Batch, style: str, **asked: Any) -> dict[str, Any]:
    ids, (_, batch) = queries[0], model.pack(queries[1])
    columns = model.domains(batch, **asked, detailed=style == "domtblout")
    if style == "domtblout":
        from motifier.models.motif.hmmer import Pipeline
        from motifier.models.motif.hmmfiles import protein_profiles

        pipeline = Pipeline(model=protein_profiles(model), by_sequence=True)
        return pipeline.tables(pipeline.named(columns, ids, (), batch.lengths), len(batch))[1]
    rows = columns.pop("sequence")
    lengths = {"length": batch.lengths[rows]} if style == "gff3" else {}
    return {"id": [ids[row] for row in rows.tolist()]} | columns | lengths
