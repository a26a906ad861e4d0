"""``motifier scan``."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.cli.results import command_line
from motifier.cli.samples import Samples, sample_options

if TYPE_CHECKING:
    from motifier.base.model import Columns, Model
    from motifier.cli.queries import Batch

_CUTOFFS = {"ga": "gathering", "tc": "trusted", "nc": "noise"}
_STYLES = {".gff": "gff3", ".gff3": "gff3", ".domtblout": "domtblout"}

# The domains that are kept for the page. More make it slow to open.
_DRAWN = 10_000


class _Found(NamedTuple):
    """A batch's input, its domains, how many of its sequences have none, and any HMMER table."""

    sample: int
    columns: dict[str, Any]
    without: int
    table: Columns | None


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
@options.style(
    ["tsv", "gff3", "domtblout"],
    "The default is tsv, unless the output's suffix is .gff, .gff3 or .domtblout.",
    has_default=False,
)
@options.genetic_code
@sample_options
@options.cluster
@options.running
def scan(
    model_file: str,
    inputs: tuple[str, ...],
    output: str | None,
    style: str | None,
    genetic_code: int | None,
    counts: str | None,
    level: int | None,
    report: str | None,
    **asked: Any,
) -> None:
    """Find the domains within long sequences, one row each.

    MODEL is a saved model, or a library of HMMER3 profiles. Coordinates are 1-based and inclusive.
    A protein model translates nucleotides, and they then count bases.
    """
    import numpy as np

    from motifier.base.cluster import spread
    from motifier.base.model import as_frame, concatenate, load
    from motifier.cli.hmmer import about_run
    from motifier.cli.queries import Batch, iter_queries
    from motifier.io import hmmtables
    from motifier.io.gff import write_gff
    from motifier.io.streams import uncompressed
    from motifier.io.tsv import open_output, write_tsv

    cutoffs = [name for name in _CUTOFFS if asked.pop(f"cut_{name}")]
    asked["cutoff"] = next(iter(cutoffs), None)
    if len(cutoffs) > 1:
        raise click.UsageError("give only one of --cut-ga, --cut-tc and --cut-nc")
    style = style or _STYLES.get(uncompressed(output or "").suffix.lower(), "tsv")
    model = load(model_file)
    domains = partial(_domains, style=style, code=genetic_code, asked=asked)
    domains(model, Batch([], []))  # A model that cannot scan says so before any input is read.
    samples, drawn = Samples(model, inputs, counts, level, report), list[dict[str, Any]]()

    def iter_parts() -> Iterator[Columns]:
        room = _DRAWN if report else 0
        for sample, columns, without, table in spread(domains, model, iter_queries(model, inputs)):
            columns |= samples.add(sample, columns["label"], without)
            if room > 0 and (not drawn or len(columns["id"])):
                drawn.append({name: np.array(c[:room], object) for name, c in columns.items()})
                room -= len(columns["id"])
            if style == "tsv":
                del columns["length"]
            yield table or columns

    with open_output(output) as file:
        if style == "domtblout":
            hmmtables.write_header(file, hmmtables.DOMAINS)
            for part in iter_parts():
                hmmtables.write_table(file, hmmtables.DOMAINS, part)
            hmmtables.write_footer(file, about_run(True, model_file, " ".join(inputs)))
        else:
            (write_gff if style == "gff3" else write_tsv)(file, iter_parts())
    samples.write_counts()
    if report is not None:
        from motifier.report.pages import write_domains

        shown = as_frame(concatenate(drawn)).rename(columns={"id": "sequence"})
        write_domains(report, shown, samples.counts.frame(), command_line(), model.class_names)


def _domains(
    model: Model, queries: Batch, style: str, code: int | None, asked: dict[str, Any]
) -> _Found:
    _, batch = model.pack(queries.records, genetic_code=code)
    columns = model.domains(batch, **asked, detailed=style == "domtblout")
    table = None
    if style == "domtblout":
        from motifier.models.motif.hmmer import Pipeline
        from motifier.models.motif.hmmfiles import protein_profiles

        pipeline = Pipeline(model=protein_profiles(model), by_sequence=True)
        named = pipeline.named(columns, queries.ids, (), batch.lengths)
        table = pipeline.tables(named, len(batch))[1]
    rows = columns.pop("sequence")
    ids = [queries.ids[row] for row in rows.tolist()]
    shown = {"id": ids, **columns, "length": batch.lengths[rows]}
    return _Found(queries.sample, shown, len(batch) - len(set(rows.tolist())), table)
