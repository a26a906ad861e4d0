"""Time NaiveBayes against scikit-learn's, on one thread.

    python benchmarks/bayes.py

The peer is GaussianNB on numbers and BernoulliNB on zeros and ones. Both sides get the same array
or sparse matrix, and class numbers for labels. Each table's last fifth is its test set.
"""

from trees import COMPARISON, compared, kmers, load, measure  # isort: skip (it limits the threads)

import numpy as np
from harness import print_table
from scipy.sparse import csr_array
from sklearn.naive_bayes import BernoulliNB, GaussianNB

import motifier


def present_kmers():
    X, y = kmers()
    return X.sign(), y


def generated(form, columns, density, classes):
    """20,000 rows of zeros and ones. Each class has its own frequency in each column."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=20_000)
    frequencies = density * rng.uniform(0.5, 1.5, (classes, columns))
    ones = np.array([rng.random(columns) < frequencies[label] for label in y])
    return form(ones, dtype=float), y


TABLES = {
    "letter": (GaussianNB, lambda: load("letter")),
    "leukemia": (GaussianNB, lambda: load("leukemia")),
    "6-mers, present or not": (BernoulliNB, present_kmers),
    "generated, sparse, 2 classes": (BernoulliNB, lambda: generated(csr_array, 5000, 0.02, 2)),
    "generated, sparse, 3 classes": (BernoulliNB, lambda: generated(csr_array, 5000, 0.02, 3)),
    "generated, sparse, 26 classes": (BernoulliNB, lambda: generated(csr_array, 5000, 0.02, 26)),
    "generated, dense, 2 classes": (BernoulliNB, lambda: generated(np.array, 200, 0.3, 2)),
    "generated, dense, 26 classes": (BernoulliNB, lambda: generated(np.array, 200, 0.3, 26)),
}

if __name__ == "__main__":
    rows = []
    with motifier.threads(1):
        for name, (peer, make) in TABLES.items():
            X, y = make()
            test = np.arange(len(y)) >= 0.8 * len(y)
            ours, theirs = (measure(model(), X, y, test) for model in (motifier.NaiveBayes, peer))
            rows.append([peer.__name__, name, *compared(ours, theirs)])
    print_table(["Peer", "Table", *COMPARISON], rows)
