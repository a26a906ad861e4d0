"""E. coli's genome and genes, reads generated from it, and the plain six-frame translation."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from Bio.Seq import reverse_complement, translate
from harness import DATA
from xopen import xopen

import motifier

GENOME, PROTEINS = DATA / "genomes/ecoli.fna.gz", DATA / "genomes/ecoli.faa.gz"
READ_LENGTH, ERROR_RATE = 150, 0.01


@dataclass(frozen=True)
class Gene:
    """The bases of a protein's codons, in its order and counted from 0."""

    strand: str
    bases: np.ndarray

    def span(self, first, last):
        """The bases from one residue to another, all counted from 1."""
        ends = self.bases[[3 * first - 3, 3 * last - 1]] + 1
        return int(ends.min()), int(ends.max())


@cache
def genome():
    return motifier.read_sequences(GENOME).sequences[0]


@cache
def genes():
    """RefSeq's genes, by the ids of their proteins."""
    found = {}
    with xopen(DATA / "genomes/ecoli.gff.gz") as file:
        for cells in (line.split("\t") for line in file if "\tCDS\t" in line):
            if protein := re.search(r"protein_id=([^;\s]+)", cells[8]):
                bases = np.arange(int(cells[3]) - 1, int(cells[4]))[:: int(f"{cells[6]}1")]
                earlier = found[protein[1]].bases if protein[1] in found else bases[:0]
                found[protein[1]] = Gene(cells[6], np.r_[earlier, bases])
    return found


def generate_reads(count, half, seed=0):
    """Reads from either strand of one half of the genome, with substitutions; and their starts."""
    random, size = np.random.default_rng(seed), len(genome()) // 2
    starts = half * size + random.integers(size - READ_LENGTH, size=count)
    codes = np.searchsorted(np.frombuffer(b"ACGT", np.uint8), bytearray(genome(), "ascii"))
    reads = codes.astype(np.uint8)[starts[:, None] + np.arange(READ_LENGTH)]
    is_wrong = random.random(reads.shape, np.float32) < ERROR_RATE
    reads[is_wrong] = (reads[is_wrong] + random.integers(1, 4, is_wrong.sum())) % 4
    is_reverse = random.random(count) < 0.5
    reads[is_reverse] = 3 - reads[is_reverse, ::-1]
    return _spelled(reads), starts


def random_reads(count, seed=0):
    return _spelled(np.random.default_rng(seed).integers(4, size=(count, READ_LENGTH)))


def _spelled(codes):
    return [row.tobytes().decode() for row in np.frombuffer(b"ACGT", np.uint8)[codes]]


def write_orfs(path, reads, shortest=20):
    """Every stretch between stops in six frames, named by its read's number and its own."""
    with path.open("w") as file:
        for number, read in enumerate(reads):
            frames = [s[f:] for s in (read, reverse_complement(read)) for f in range(3)]
            orfs = "*".join(translate(f[: len(f) // 3 * 3], 11) for f in frames).split("*")
            file.writelines(
                f">{number}_{n}\n{orf}\n" for n, orf in enumerate(orfs) if len(orf) >= shortest
            )
    return path
