"""Generated traits, and a model of each that many tests share."""

import numpy as np
import pytest

import motifier

AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY" + "AEGLLSV")


class Generator:
    def __init__(self, alphabet="protein", seed=0):
        self.letters = list("ACGT") if alphabet == "dna" else AMINO_ACIDS
        self.random = np.random.default_rng(seed)

    def noise(self, shortest, longest=None):
        length = self.random.integers(shortest, (longest or shortest) + 1)
        return "".join(self.random.choice(self.letters, length))

    def plant(self, motif, sequence, starts=None):
        """In a motif, x is any letter, and ? is up to two."""
        gaps = {"x": (1, 1), "?": (0, 2)}
        text = "".join(self.noise(*gaps[letter]) if letter in gaps else letter for letter in motif)
        start = self.random.integers(*starts or (0, len(sequence) - len(text) + 1))
        return sequence[:start] + text + sequence[start + len(text) :]

    def split(self, positive, negative, size=600):
        """Sequences and labels to train on, and as many again to test on."""
        sequences = [make() for _ in range(size) for make in (positive, negative)]
        labels = ["yes", "no"] * (size // 2)
        return (sequences[:size], labels), (sequences[size:], labels)


@pytest.fixture
def generator():
    return Generator


@pytest.fixture(scope="package")
def windows():
    """Windows of 60 bases. All hold a box, and it marks a class only near position 21."""
    g = Generator("dna")
    return g.split(
        lambda: g.plant("TATAAAAG", g.noise(60), (18, 23)),
        lambda: g.plant("TATAAAAG", g.noise(60), (35, 42)),
    )


@pytest.fixture(scope="package")
def window_model(windows):
    return motifier.AutoClassifier().fit(*windows[0]).model_
