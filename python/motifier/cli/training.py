"""The options of the commands that train, and the data and the trainer that they stand for."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from motifier.base.registry import DEFAULT_MODEL
from motifier.cli import options
from motifier.cli.parameters import check_savable, make_trainer, model_option

if TYPE_CHECKING:
    from motifier.data.records import Records
    from motifier.io.datasets import Dataset

log = logging.getLogger(__name__)

data_options = options.together(
    options.labelling,
    options.transpose,
    click.option("--hierarchy", metavar="SEP", help="Labels are paths, with SEP between levels."),
    click.option(
        "--parents", type=options.INPUT, help="Labels form the tree of this child-to-parent table."
    ),
    click.option(
        "--min-class-size",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="Merge smaller classes into their parents, and drop what reaches the root.",
    ),
    click.option("--select", metavar="relieff:N", help="Keep the N best features, by ReliefF."),
)

negatives_option = click.option(
    "--negatives",
    type=options.INPUT,
    multiple=True,
    help="Sequences that belong to no class, such as relatives that are not to be called. "
    "Repeat it for more files.",
)

training_options = options.together(
    model_option(callback=lambda _, __, name: check_savable(name)), data_options
)


def read_negatives(paths: Sequence[str]) -> Records | None:
    from motifier.io.sequences.reader import read_sequences

    return read_sequences(paths) if paths else None


@dataclass(frozen=True)
class Setup:
    """What `training_options` and the model's own options were set to."""

    parameters: dict[str, Any]
    model_name: str | None
    labels: str | None
    label_regex: str | None
    label_column: str | None
    transpose: bool
    hierarchy: str | None
    parents: str | None
    min_class_size: int
    select: str | None

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Setup:
        parameters = dict(settings)
        setup = cls(parameters, *(parameters.pop(field.name) for field in fields(cls)[1:]))
        if setup.hierarchy is not None and setup.parents is not None:
            raise click.UsageError("give either --hierarchy or --parents, not both")
        return setup

    def read(self, inputs: Sequence[str], like: Dataset | None = None) -> Dataset:
        from motifier.io.datasets import read_dataset

        data = read_dataset(
            inputs,
            labels=self.labels,
            label_regex=self.label_regex,
            label_column=self.label_column,
            transpose=self.transpose,
            like=like,
            hierarchy=self.hierarchy,
        )
        if like is None:
            for line in data.describe_labels(has_tree=bool(self.hierarchy or self.parents)):
                log.info("%s", line)
        return data

    @staticmethod
    def groups(path: str | None, data: Dataset) -> Any:
        """The group of each record that `read` gave, if there is a file of groups."""
        from motifier.evaluation.folds import read_groups

        return None if path is None else read_groups(path, data.ids)

    def name(self, data: Dataset) -> str:
        return self.model_name or DEFAULT_MODEL[data.holds]

    def trainer(self, data: Dataset) -> Any:
        from motifier.io.labels.parents import read_parents

        hierarchy = read_parents(self.parents) if self.parents else self.hierarchy
        if hierarchy is not None:
            from motifier.data.hierarchy import Hierarchy

            tree = Hierarchy.of(data.y, hierarchy)
            if tree.height == 1 and not tree.root:
                where = self.parents or f"the separator {hierarchy!r}"
                log.warning("Warning: %s gives none of the labels a parent", where)
        return make_trainer(
            self.name(data),
            self.parameters,
            holds=data.holds,
            hierarchy=data.hierarchy if hierarchy is None else hierarchy,
            min_class_size=self.min_class_size,
            select=self.select,
        )
