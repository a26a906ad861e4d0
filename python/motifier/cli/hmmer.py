"""``motifier hmmsearch`` and ``motifier hmmscan``, which take HMMER's arguments."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.cli.results import command_line

if TYPE_CHECKING:
    from motifier.base.model import Columns
    from motifier.models.motif.hmmer import Pipeline

_NO_REPORT = "motifier writes HMMER's tables, and not its long report"
_OUTPUT = click.Path(dir_okay=False, allow_dash=True)
_POSITIVE = click.FloatRange(0, min_open=True)


def _threshold(prefix: str, default: float, action: str) -> options.Decorator:
    evalue, score = f"{prefix}E", f"{prefix}T"
    name = prefix.strip("-")
    return options.together(
        click.option(
            evalue,
            f"{name}e",
            type=_POSITIVE,
            default=default,
            metavar="X",
            help=f"{action} up to this E-value.",
        ),
        click.option(score, f"{name}t", type=float, metavar="X", help=f"{action} from this score."),
    )


_arguments = options.together(
    click.argument("library", metavar="HMMFILE", type=options.INPUT),
    click.argument("sequences", metavar="SEQFILE", type=options.INPUT),
    click.option(
        "-o", "output", type=_OUTPUT, help="Where the domain table goes if no table is named."
    ),
    click.option("--tblout", type=_OUTPUT, help="Write a table with a row for each hit."),
    click.option("--domtblout", type=_OUTPUT, help="Write a table with a row for each domain."),
    _threshold("-", 10.0, "Report hits"),
    _threshold("--dom", 10.0, "Report domains"),
    _threshold("--inc", 0.01, "Count hits as significant"),
    _threshold("--incdom", 0.01, "Count domains as significant"),
    *(
        click.option(
            f"--cut_{name}",
            is_flag=True,
            help=f"Use each profile's {name.upper()} for every threshold.",
        )
        for name in ("ga", "tc", "nc")
    ),
    click.option(
        "-Z", "z", type=_POSITIVE, metavar="X", help="The number of targets, for E-values."
    ),
    click.option(
        "--domZ",
        "domz",
        type=_POSITIVE,
        metavar="X",
        help="That of significant targets, for domains.",
    ),
    click.option("--max", "unfiltered", is_flag=True, help="Turn every filter off. This is slow."),
    options.threads("--cpu", 0),
    *(
        click.option(
            flag, is_flag=True, expose_value=False, help="Accepted. The tables do not depend on it."
        )
        for flag in ("--acc", "--noali", "--notextw")
    ),
)


@click.command(cls=Command)
@_arguments
def hmmsearch(**arguments: Any) -> None:
    """Search profiles against proteins, in place of HMMER's hmmsearch.

    HMMFILE is a library of HMMER3 text profiles, or a protein model. The tables are HMMER's, but
    its long report is not written.
    """
    _run(by_sequence=False, **arguments)


@click.command(cls=Command)
@_arguments
def hmmscan(**arguments: Any) -> None:
    """Search proteins against profiles, in place of HMMER's hmmscan.

    HMMFILE is a library of HMMER3 text profiles, which needs no hmmpress, or a protein model. The
    tables are HMMER's, but its long report is not written.
    """
    _run(by_sequence=True, **arguments)


def _run(
    library: str,
    sequences: str,
    output: str | None,
    tblout: str | None,
    domtblout: str | None,
    **settings: Any,
) -> None:
    from motifier.io.hmmtables import DOMAINS, HITS, write_footer, write_header, write_table
    from motifier.io.tsv import open_output, write_text

    pipeline = _pipeline(library, **settings)
    with ExitStack() as stack:
        main = stack.enter_context(open_output(output))
        files = [path and stack.enter_context(open_output(path)) for path in (tblout, domtblout)]
        if not any(files):
            logging.getLogger("motifier").warning("%s: here is the domain table.", _NO_REPORT)
            files[1] = main
        elif not {tblout, domtblout} & {"-", "/dev/stdout"}:
            write_text(main, f"# {_NO_REPORT}.\n")
        layouts = HITS, DOMAINS
        written = [(place, file) for place, file in enumerate(files) if file]
        for place, file in written:
            write_header(file, layouts[place])
        for tables in _tables(pipeline, sequences):
            for place, file in written:
                write_table(file, layouts[place], tables[place])
        for _, file in written:
            write_footer(file, about_run(pipeline.by_sequence, library, sequences))


def about_run(by_sequence: bool, library: str, sequences: str) -> dict[str, str]:
    """The lines at the foot of a table."""
    from motifier import __version__

    return {
        "Program": "hmmscan" if by_sequence else "hmmsearch",
        "Version": f"motifier {__version__}",
        "Pipeline mode": "SCAN" if by_sequence else "SEARCH",
        "Query file": sequences if by_sequence else library,
        "Target file": library if by_sequence else sequences,
        "Option settings": command_line(),
    }


def _pipeline(library: str, by_sequence: bool, unfiltered: bool, **given: Any) -> Pipeline:
    from motifier.base.model import load
    from motifier.models.motif.hmmer import Pipeline, Threshold
    from motifier.models.motif.hmmfiles import protein_profiles, read_library
    from motifier.models.motif.search import CUTOFFS

    source, levels = click.get_current_context().get_parameter_source, ("", "dom", "inc", "incdom")
    named = [
        [kind for kind in "et" if source(level + kind) != click.core.ParameterSource.DEFAULT]
        for level in levels
    ]
    cutoffs = [name for name in CUTOFFS if given[f"cut_{name}"]]
    if len(cutoffs) + max(map(len, named)) > 1:
        raise click.UsageError(
            "a threshold is an E-value, a score or one --cut option, and not several"
        )
    thresholds = [Threshold(given[f"{level}e"], given[f"{level}t"]) for level in levels]
    model = protein_profiles(read_library([library]) if library == "-" else load(library))
    for cutoff in cutoffs:
        model.required(cutoff)
    return Pipeline(
        model=model,
        by_sequence=by_sequence,
        report=(thresholds[0], thresholds[1]),
        include=(thresholds[2], thresholds[3]),
        cutoff=next(iter(cutoffs), None),
        targets=given["z"],
        reported_targets=given["domz"],
        filtered=not unfiltered,
    )


def _tables(pipeline: Pipeline, sequences: str) -> Iterator[tuple[Columns, Columns]]:
    """The tables in parts. A profile's hits are known only when every sequence has been read."""
    from motifier.base.model import concatenate
    from motifier.data.batch import pack_queries
    from motifier.io.formats import open_stream
    from motifier.io.sequences.reader import iter_query_batches
    from motifier.io.streams import read_ahead

    parts, count = [], 0
    for records in read_ahead(iter_query_batches(open_stream(sequences))):
        batch = pack_queries(records.for_model("protein"), "protein")
        found = pipeline.search(batch, count + len(batch))
        found = pipeline.named(found, records.ids, records.descriptions, batch.lengths)
        if pipeline.by_sequence:
            yield pipeline.tables(found, len(batch))
        else:
            parts.append(found | {"sequence": found["sequence"].astype(int) + count})
        count += len(batch)
    if parts:
        yield pipeline.tables(concatenate(parts), count)
