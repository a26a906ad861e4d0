from types import SimpleNamespace

import numpy as np
import pytest
from hmmer_oracle import build, fasta, member, mutated, noise, parsed, text_of

import motifier
from motifier.cli import motifier as commands


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Generated profiles, enough for an index. Families 0 and 1 are related, as are 2 and 3."""
    random = np.random.default_rng(0)
    ancestors = [noise(length, random) for length in random.integers(40, 330, 32)]
    for relative in 1, 3:
        ancestors[relative - 1] = noise(150, random)
        ancestors[relative] = mutated(ancestors[relative - 1], 0.35, random)
    cutoffs = (30, 25), (60, 50), (20, 14)
    profiles = [
        build(f"family{number}", ancestor, random, f"GF{number:05}.3", cutoffs)
        for number, ancestor in enumerate(ancestors)
    ]
    folder = tmp_path_factory.mktemp("library")
    path, imported = folder / "library.hmm", folder / "library.motifier"
    path.write_bytes(text_of(*profiles))
    motifier.import_hmms(path).save(imported)
    model = motifier.load(imported)
    assert model.index is not None
    return SimpleNamespace(
        ancestors=ancestors, profiles=profiles, path=path, imported=imported, model=model
    )


@pytest.fixture(scope="session")
def proteins(library):
    """Proteins of up to three domains, near and remote, whole, cut short and repeated."""
    random, proteins = np.random.default_rng(1), {}
    for number in range(120):
        families = random.integers(0, len(library.ancestors), number % 4)
        text = noise(random.integers(1, 120), random)
        for family in families[[0, 0, 0]] if number % 20 == 3 else families:
            domain = member(library.ancestors[family], random.uniform(0.2, 0.72), random)
            text += domain[random.choice([0, 0, len(domain) // 2]) :]
            text += noise(random.integers(0, 40), random)
        proteins[f"protein{number}"] = text
    return proteins


@pytest.fixture(scope="session")
def proteome(proteins, tmp_path_factory):
    path = tmp_path_factory.mktemp("proteome") / "proteins.faa"
    path.write_text(fasta(proteins))
    return path


@pytest.fixture(scope="session")
def command():
    """Run a command in this process, which is quicker than `cli`."""
    return lambda *arguments: commands(list(map(str, arguments)), standalone_mode=False)


@pytest.fixture
def tables(command, tmp_path):
    """Run hmmsearch or hmmscan, and read both tables."""

    def run(*arguments):
        paths = tmp_path / "hits.tbl", tmp_path / "domains.tbl"
        command(*arguments, "--tblout", paths[0], "--domtblout", paths[1], "-o", tmp_path / "out")
        return parsed(*(path.read_text() for path in paths))

    return run
