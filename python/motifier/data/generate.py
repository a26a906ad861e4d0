"""Generated protein families, for the demo, for tests, and for trying Pfam's size without Pfam.

Each family has an ancestor whose sites evolve at different rates, each within a group of similar
residues. Members descend from it through subfamilies, with insertions and deletions.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier.data.records import Labels, Records

_LETTERS = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
_PER_MILLE = [85, 14, 55, 64, 42, 73, 23, 62, 55, 101, 22, 40, 42, 37, 54, 62, 54, 72, 13, 30]
_GROUPS = ["ILVM", "FYWL", "AVIC", "ASTG", "DENS", "KRQE", "EKAD", "GNPD", "HQNR", "ILVF"]
_BACKGROUND = np.repeat(_LETTERS, _PER_MILLE)
_SIMILAR = np.frombuffer("".join(_GROUPS).encode(), np.uint8).reshape(len(_GROUPS), -1)


def generate_families(families: int, sequences: int, seed: int = 0) -> Records:
    """Generate protein families of very uneven size, shuffled together.

    A seed gives the same records under every release of NumPy.

    Examples
    --------
    >>> records = generate_families(families=3, sequences=20)
    >>> len(records), sorted(set(records.labels))
    (20, ['family1', 'family2', 'family3'])
    """
    if not 1 <= families <= sequences:
        raise ValueError("there must be at least one family, and a sequence for each")
    # NumPy keeps the draws of RandomState the same in every release, and not those of Generator.
    random = np.random.RandomState(np.random.PCG64(seed))
    shares = random.lognormal(sigma=1.3, size=families)
    sizes = 1 + random.multinomial(sequences - families, shares / shares.sum())
    members = [member for size in sizes for member in _family(size, random)]
    labels = [f"family{number}" for number, size in enumerate(sizes, 1) for _ in range(size)]
    order = random.permutation(sequences).tolist()
    ids = [f"generated{number}" for number in range(1, sequences + 1)]
    return Records(ids, [members[i] for i in order], Labels(labels[i] for i in order))


def _family(size: int, random: np.random.RandomState) -> list[str]:
    length = int(np.clip(random.lognormal(np.log(115), 0.65), 22, 1200))
    groups = random.randint(len(_GROUPS), size=length)
    rates = random.gamma(1.0, size=length) * random.lognormal(0.25, 0.3)

    def evolve(parents: NDArray[np.uint8], time: float) -> NDArray[np.uint8]:
        draws = random.random(parents.shape)
        changes = -np.expm1(-rates * time * random.uniform(0.5, 1.5, (len(parents), 1)))
        similar = _SIMILAR[groups, random.randint(_SIMILAR.shape[1], size=parents.shape)]
        anything = random.choice(_BACKGROUND, parents.shape)
        # Fast sites are also the least particular about what replaces them.
        loose = draws < changes * np.minimum(0.9, 0.1 + 0.35 * rates)
        return np.where(loose, anything, np.where(draws < changes, similar, parents))

    ancestor = _SIMILAR[groups, random.randint(_SIMILAR.shape[1], size=length)]
    subfamilies = evolve(np.tile(ancestor, (1 + int(size**0.7), 1)), 0.6)
    members = evolve(subfamilies[random.randint(len(subfamilies), size=size)], 0.6)
    return _with_indels(members, rates, random)


def _with_indels(
    members: NDArray[np.uint8], rates: NDArray[np.float64], random: np.random.RandomState
) -> list[str]:
    """Delete and insert short runs, mostly at the fast sites."""
    copies = np.ones(members.shape, np.intp)
    events = np.flatnonzero(random.random(members.shape) < 0.008 * rates**2)
    runs, inserted = random.geometric(0.4, len(events)), random.random(len(events)) < 0.5
    for step in range(4):
        copies.flat[np.minimum(events[~inserted & (runs > step)] + step, copies.size - 1)] = 0
    copies.flat[events[inserted]] = 1 + runs[inserted]

    residues = random.choice(_BACKGROUND, copies.sum())
    kept = copies.ravel() > 0
    residues[(copies.cumsum() - copies.ravel())[kept]] = members.ravel()[kept]
    text, ends = residues.tobytes().decode(), copies.sum(axis=1).cumsum().tolist()
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
