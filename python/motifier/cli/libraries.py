"""``motifier import`` and ``motifier export``."""

from __future__ import annotations

import logging

import click

from motifier.cli import options
from motifier.cli.command import Command


@click.command("import", cls=Command)
@click.argument("libraries", metavar="LIBRARY...", nargs=-1, required=True, type=options.INPUT)
@options.model_output(required=True, help="The model file to write.")
@click.option(
    "--clans",
    type=options.INPUT,
    help="A table of families and their clans. Only families of one clan compete for a stretch.",
)
@options.running
def import_(libraries: tuple[str, ...], output: str, clans: str | None) -> None:
    """Index HMMER3 protein profiles, such as Pfam-A.hmm.gz, as a model.

    A profile's label is its ACC without the version, or else its NAME.
    """
    from motifier.models.motif.hmmfiles import import_hmms

    model = import_hmms(libraries, clans)
    model.save(output)
    logging.getLogger("motifier").info("Imported %s profiles.", f"{len(model.profiles):,}")


@click.command(cls=Command)
@options.model_file
@options.output
@options.running
def export(model_file: str, output: str | None) -> None:
    """Write a protein motif model's profiles as HMMER3 text."""
    from motifier.base.model import load
    from motifier.models.motif.hmmfiles import export_hmms

    export_hmms(load(model_file), output or "-")
