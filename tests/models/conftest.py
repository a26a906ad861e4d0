import numpy as np
import pytest

import motifier


@pytest.fixture(scope="session")
def proteins():
    """A model of 20 generated families, new members of them, and members of 10 other families."""
    records = motifier.generate_families(families=30, sequences=3000)
    sequences, labels = np.array(records.sequences, object), np.array(records.labels)
    known, early = np.isin(labels, np.unique(labels)[:20]), np.arange(len(labels)) < 2400
    model = motifier.MotifClassifier().fit(sequences[known & early], labels[known & early])
    return model, sequences[known & ~early], labels[known & ~early], sequences[~known][:300]


@pytest.fixture(scope="session")
def genes():
    """Six generated genes, each as 30 copies with a tenth of their bases redrawn."""
    random = np.random.default_rng(0)
    ancestors = np.repeat(random.choice(list("ACGT"), (6, 200)), 30, axis=0)
    redrawn = random.choice(list("ACGT"), ancestors.shape)
    copies = np.where(random.random(ancestors.shape) < 0.1, redrawn, ancestors)
    return np.array(list(map("".join, copies)), object), np.repeat(list("abcdef"), 30)
