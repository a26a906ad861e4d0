"""What ``predict`` and ``scan`` make of their inputs as samples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from motifier.cli import options
from motifier.cli.results import report_option

if TYPE_CHECKING:
    from motifier.base.model import Model

sample_options = options.together(
    click.option(
        "--counts",
        type=click.Path(dir_okay=False),
        help="Also write a table of labels by input, with the unassigned.",
    ),
    click.option(
        "--level",
        type=click.IntRange(1),
        metavar="N",
        help="Count each label of a hierarchy under its first N levels.",
    ),
    report_option,
)


class Samples:
    """Names the input of each row, and counts the labels if ``--counts`` or ``--report`` asks."""

    def __init__(
        self,
        model: Model,
        inputs: Sequence[str],
        counts: str | None,
        level: int | None,
        report: str | None,
    ) -> None:
        from motifier.io.samples import LabelCounts, sample_names

        self._inputs, self._path, self._is_counted = inputs, counts, bool(counts or report)
        if level and not self._is_counted:
            raise click.UsageError("--level is for --counts and --report")
        self.counts = LabelCounts(sample_names(inputs), getattr(model, "hierarchy", None), level)

    def add(self, sample: int, labels: Any, unassigned: int = 0) -> dict[str, Any]:
        """Take the labels of some rows, and give their ``source`` column if they need one."""
        if self._is_counted:
            self.counts.add(sample, labels.tolist(), unassigned)
        return {"source": [self._inputs[sample]] * len(labels)} if len(self._inputs) > 1 else {}

    def write_counts(self) -> None:
        from motifier.io.tsv import open_output, write_rows

        if self._path is not None:
            labels, counts = self.counts.table()
            rows = ([label, *row] for label, row in zip(labels, counts.tolist(), strict=True))
            with open_output(self._path) as file:
                write_rows(file, ["label", *self.counts.samples], rows)
