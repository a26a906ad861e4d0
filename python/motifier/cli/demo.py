"""``motifier demo``."""

from __future__ import annotations

import click

from motifier.cli import options


@click.command()
@options.running
def demo() -> None:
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
