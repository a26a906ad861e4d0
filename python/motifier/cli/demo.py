"""``motifier demo``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from motifier.cli import options

if TYPE_CHECKING:
    from motifier.base.model import Model
    from motifier.data.records import Records

# The domains of a generated protein.
_DOMAINS = 3


@click.command()
@click.option(
    "--write",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Also write the generated sequences and their profiles, to try the other commands on.",
)
@options.running
def demo(folder: Path | None) -> None:
    """Train on generated families, classify, and explain one call."""
    from motifier.data.generate import generate_families
    from motifier.models.auto import AutoTrainer

    records = generate_families(families=30, sequences=3000)
    train, test = records[:2400], records[2400:]
    click.echo("Generated 30 protein families. They are made up, and easier than real ones.")
    model = AutoTrainer().train(train.sequences, train.labels)
    accuracy = (model.predict(test.sequences) == test.labels).mean()
    click.echo(
        f"Trained on {len(train)} sequences: {accuracy:.1%} of {len(test)} others are right.\n"
    )
    calls = model.classify(test.sequences[:5])[["label", "confidence"]]
    calls.insert(0, "id", test.ids[:5])
    click.echo(calls.assign(truth=test.labels[:5]).to_string(index=False))
    click.echo(f"\nWhy {test.ids[0]} is {model.explain(test.sequences[0], top=5)}")
    if folder is not None:
        _write(folder, model, train, test)


def _write(folder: Path, model: Model, train: Records, test: Records) -> None:
    from motifier.io.tsv import open_output, write_text
    from motifier.models.motif.hmmfiles import export_hmms

    starts = range(0, len(test), _DOMAINS)
    files = {
        "families.fasta": zip(
            map("{} {}".format, train.ids, train.labels), train.sequences, strict=True
        ),
        "queries.fasta": zip(test.ids, test.sequences, strict=True),
        "proteome.fasta": (
            (f"protein{n}", "".join(test.sequences[i : i + _DOMAINS]))
            for n, i in enumerate(starts, 1)
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, records in files.items():
        with open_output(folder / name) as file:
            write_text(file, "".join(f">{header}\n{residues}\n" for header, residues in records))
    export_hmms(model, folder / "library.hmm")
    click.echo(f"\nWrote {', '.join(files)} and library.hmm in {folder}.")
