"""Generated profile libraries and proteins, built and searched by HMMER itself through pyhmmer."""

import io

import numpy as np
import pandas as pd
import pyhmmer
from pyhmmer import easel, plan7

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
AMINO = easel.Alphabet.amino()
_BACKGROUND = np.array(plan7.Background(AMINO).residue_frequencies, float)

HIT_COLUMNS = [
    *("target", "target_accession", "query", "query_accession", "evalue", "score", "bias"),
    *("best_evalue", "best_score", "best_bias", "exp", "reg", "clu", "ov", "env", "dom", "rep"),
    *("inc", "description"),
]
DOMAIN_COLUMNS = [
    *("target", "target_accession", "tlen", "query", "query_accession", "qlen"),
    *("sequence_evalue", "sequence_score", "sequence_bias", "number", "of", "c_evalue", "evalue"),
    *("score", "bias", "profile_start", "profile_end", "start", "end", "envelope_start"),
    *("envelope_end", "accuracy", "description"),
]


def noise(length, random):
    return "".join(random.choice(list(LETTERS), length, p=_BACKGROUND / _BACKGROUND.sum()))


def mutated(sequence, rate, random):
    """A sequence with a share of its residues redrawn."""
    changes = zip(sequence, noise(len(sequence), random), random.random(len(sequence)), strict=True)
    return "".join(new if draw < rate else old for old, new, draw in changes)


def member(ancestor, rate, random):
    """A mutated copy with a deletion and an insertion."""
    copy = mutated(ancestor, rate, random)
    first, second = np.sort(random.integers(10, len(copy) - 10, 2))
    return copy[:first] + copy[first + 3 : second] + noise(4, random) + copy[second:]


def build(name, ancestor, random, accession=None, cutoffs=None):
    """The profile of an alignment of mutated copies."""
    rows = [mutated(ancestor, 0.3, random) for _ in range(8)]
    for row, at in enumerate(random.integers(0, len(ancestor), 3)):
        rows[row] = rows[row][:at] + "-" * len(rows[row][at : at + 3]) + rows[row][at + 3 :]
    sequences = [easel.TextSequence(name=f"s{i}", sequence=row) for i, row in enumerate(rows)]
    alignment = easel.TextMSA(name=name, sequences=sequences).digitize(AMINO)
    # Fewer random sequences than hmmbuild's calibrate it, which saves time.
    builder = plan7.Builder(AMINO, EmN=50, EvN=50, EfN=50)
    profile = builder.build_msa(alignment, plan7.Background(AMINO))[0]
    profile.accession, profile.description = accession, f"The generated family {name}"
    if cutoffs:
        profile.cutoffs.gathering, profile.cutoffs.trusted, profile.cutoffs.noise = cutoffs
    return profile


def text_of(*profiles, binary=False):
    file = io.BytesIO()
    for profile in profiles:
        profile.write(file, binary=binary)
    return file.getvalue()


def read_profiles(path):
    with plan7.HMMFile(path) as file:
        return list(file)


def fasta(proteins):
    return "".join(f">{name} the protein {name}\n{text}\n" for name, text in proteins.items())


def digital(proteins):
    texts = (
        easel.TextSequence(name=name, description=f"the protein {name}", sequence=text)
        for name, text in proteins.items()
    )
    return easel.DigitalSequenceBlock(AMINO, [text.digitize(AMINO) for text in texts])


def written(program, profiles, proteins, **options):
    """The text of HMMER's table of hits, and of its table of domains."""
    pair = profiles, digital(proteins)
    queries, targets = pair if program == "hmmsearch" else pair[::-1]
    files = {"targets": io.BytesIO(), "domains": io.BytesIO()}
    for number, hits in enumerate(getattr(pyhmmer, program)(queries, targets, cpus=1, **options)):
        for kind, file in files.items():
            hits.write(file, format=kind, header=number == 0)
    return [file.getvalue().decode() for file in files.values()]


def parsed(hits, domains):
    """Two such tables as frames, split into words as awk would."""

    def frame(text, columns):
        lines = (line for line in text.splitlines() if not line.startswith("#"))
        rows = ["\t".join(line.split(maxsplit=len(columns) - 1)) for line in lines]
        return pd.read_csv(io.StringIO("\n".join(["\t".join(columns), *rows])), sep="\t")

    return frame(hits, HIT_COLUMNS), frame(domains, DOMAIN_COLUMNS)


def paired(ours, theirs, keys=("target", "query")):
    """The domains of two tables that share half of each. Their columns end in `_hmmer`."""
    both = ours.merge(theirs, on=list(keys), suffixes=("", "_hmmer"))
    shared = np.minimum(both.end, both.end_hmmer) - np.maximum(both.start, both.start_hmmer)
    longer = np.maximum(both.end - both.start, both.end_hmmer - both.start_hmmer)
    return both[2 * (shared + 1) >= longer + 1]


def are_close(ours, theirs):
    """Which scores lie within half a bit and 1% of HMMER's."""
    return np.isclose(ours, theirs, rtol=0.01, atol=0.5)
