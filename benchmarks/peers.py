"""HMMER and DIAMOND as classifiers, on one thread. Needs pyhmmer, pyfamsa and diamond."""

from collections import defaultdict

import numpy as np
import pyfamsa
import pyhmmer
from harness import time_command
from pyhmmer.easel import Alphabet, DigitalSequenceBlock, TextMSA, TextSequence

AMINO = Alphabet.amino()


def write_fasta(path, sequences, labels=None):
    labels = [""] * len(sequences) if labels is None else labels
    path.write_text("".join(map(">{} {}\n{}\n".format, range(len(sequences)), labels, sequences)))
    return path


def digitize(sequences):
    texts = (TextSequence(name=str(i), sequence=sequence) for i, sequence in enumerate(sequences))
    return DigitalSequenceBlock(AMINO, [text.digitize(AMINO) for text in texts])


def build_hmms(sequences, labels, most=500):
    """An HMM for each class, from a FAMSA alignment of at most ``most`` of its members."""
    families = defaultdict(list)
    for sequence, label in zip(sequences, labels, strict=True):
        families[label].append(sequence)
    aligner, builder = pyfamsa.Aligner(threads=1), pyhmmer.plan7.Builder(AMINO)
    hmms = []
    for label, members in families.items():
        rows = members[:most]
        if len(rows) > 1:
            named = [pyfamsa.Sequence(str(i).encode(), row.encode()) for i, row in enumerate(rows)]
            rows = [row.sequence.decode() for row in aligner.align(named)]
        texts = [TextSequence(name=str(i), sequence=row) for i, row in enumerate(rows)]
        alignment = TextMSA(name=str(label), sequences=texts).digitize(AMINO)
        hmms.append(builder.build_msa(alignment, pyhmmer.plan7.Background(AMINO))[0])
    return hmms


def hmmsearch(hmms, sequences, filters=True):
    """The best-scoring class of each sequence, or a blank where there is no hit."""
    unfiltered = {} if filters else {"F1": 1.0, "F2": 1.0, "F3": 1.0, "bias_filter": False}
    labels, scores = np.full(len(sequences), "", object), np.full(len(sequences), -np.inf)
    for hits in pyhmmer.hmmsearch(hmms, digitize(sequences), cpus=1, E=1000, **unfiltered):
        for hit in hits:
            if hit.score > scores[index := int(hit.name)]:
                labels[index], scores[index] = hits.query.name, hit.score
    return labels


def hmmsearch_domains(hmms, sequences, per_sequence=0.01):
    """Domains as (sequence, label, start, end), at an E-value for one sequence against all HMMs.

    Where envelopes overlap by more than half of the shorter, the better one stays.
    """
    found = defaultdict(list)
    for hits in pyhmmer.hmmsearch(hmms, digitize(sequences), cpus=1, Z=len(hmms)):
        for hit in hits:
            for domain in hit.domains:
                if domain.i_evalue <= per_sequence:
                    where = hits.query.name, domain.env_from, domain.env_to
                    found[int(hit.name)].append((-domain.score, *where))
    domains = []
    for index, candidates in found.items():
        kept = []
        for _, label, start, end in sorted(candidates):
            if all(
                2 * (min(end, e) - max(start, s)) < min(end - start, e - s) for *_, s, e in kept
            ):
                kept.append((index, label, start, end))
        domains += kept
    return domains


def diamond(folder, sequences, labels, queries, *options):
    """The timing of a whole ``diamond blastp``, and each query's top hit's class."""
    database = "--db", folder / "db", "--threads", 1, "--quiet"
    references = write_fasta(folder / "references.fasta", sequences)
    time_command("diamond", "makedb", "--in", references, *database, repeats=1)
    query = "--query", write_fasta(folder / "queries.fasta", queries)
    timing = time_command("diamond", "blastp", *query, *database, "-k", 1, *options, repeats=1)
    best = np.full(len(queries), "", object)
    for line in timing.result.splitlines():
        index, reference = map(int, line.split()[:2])
        best[index] = labels[reference]
    return timing, best
