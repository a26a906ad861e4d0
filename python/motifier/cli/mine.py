"""``motifier mine``."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from motifier.cli import options
from motifier.cli.command import Command
from motifier.mining.limits import MAX_PATTERNS

_HEADINGS = ("label", "pattern", "id", "start", "end", "positions")
# Patterns are spelt out this many at a time: more save calls, and fewer save memory.
_PART_ROWS = 20_000


@click.command(cls=Command)
@options.inputs
@options.output
@click.option("--gap", type=options.RangeType(), default="0:2", help="Residues between letters.")
@click.option("--max-length", default=4, help="The most letters in a pattern.")
@click.option("--min-support", default=0.05, help="The share of a class that must support it.")
@click.option("--min-density", default=0.0, help="The density at which a sequence supports it.")
@click.option("--max-patterns", default=MAX_PATTERNS, help="Fail on finding more than this.")
@click.option("--alphabet", type=click.Choice(["protein", "dna"]), help="Recognised by default.")
@click.option("--occurrences", is_flag=True, help="List each instance in the supporting sequences.")
@click.option("--unlabelled", is_flag=True, help="Ignore the labels, and mine all as one class.")
@options.labelling
@options.running
def mine(
    inputs: tuple[str, ...],
    output: str | None,
    alphabet: str | None,
    occurrences: bool,
    unlabelled: bool,
    labels: str | None,
    label_regex: str | None,
    label_column: str | None,
    **settings: Any,
) -> None:
    """List the patterns that are frequent in each class.

    Sequences whose headers hold no labels, or only descriptions, are one class.
    """
    from motifier.data.batch import pack
    from motifier.io.sequences.reader import read_sequences
    from motifier.io.tsv import open_output, write_tsv
    from motifier.mining.miner import Miner
    from motifier.mining.results import instances_by_class, pattern_tables

    miner = Miner(**settings)
    records = read_sequences(
        inputs, labels=labels, label_regex=label_regex, label_column=label_column
    )
    if records.labels.problem and not (labels or label_regex or label_column):
        logging.getLogger(__name__).info("Found no labels: mining all sequences as one class")
        unlabelled = True
    batch, classes = pack(records.sequences, alphabet), None if unlabelled else records.labels
    with open_output(output) as file:
        if occurrences:
            write_tsv(
                file, _instance_tables(instances_by_class(miner, batch, classes), records.ids)
            )
        else:
            write_tsv(file, pattern_tables(miner, batch, classes, _PART_ROWS))


def _instance_tables(parts: Iterable[Any], ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    for label, pattern, rows, positions in parts:
        line = ",".join(["%d"] * positions.shape[1]) + "\n"
        columns = (
            [label] * len(rows),
            [pattern] * len(rows),
            [ids[row] for row in rows.tolist()],
            positions[:, 0],
            positions[:, -1],
            (line * len(rows) % tuple(positions.ravel().tolist())).splitlines(),
        )
        yield dict(zip(_HEADINGS, columns, strict=True))
    yield {heading: [] for heading in _HEADINGS}  # For the header, if there was no instance.
