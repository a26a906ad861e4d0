"""Scans of real proteins and RNAs, with Pfam's profiles and with trained ones."""

import numpy as np
import pandas as pd
import pytest
from hmmer_oracle import are_close, paired, parsed, read_profiles, written

import motifier

PLACE = ["sequence", "label", "start", "end"]


def read(data, name):
    records = motifier.read_sequences(data / "sequences" / f"{name}.fasta.gz")
    return np.array(records.sequences, object), np.array(records.labels)


def test_pfam_on_swissprot_finds_what_hmmer_does(data):
    records = motifier.read_sequences(data / "sequences" / "swissprot3k.fasta.gz")
    proteins = dict(zip(records.ids, records.sequences, strict=True))
    path = data / "libraries" / "pfam100.hmm.gz"
    hits, domains = parsed(
        *written("hmmsearch", read_profiles(path), proteins, bit_cutoffs="gathering")
    )
    keys = {"target": "sequence", "query": "name"}
    hits, domains = hits[hits.rep > 0].rename(columns=keys), domains.rename(columns=keys)
    model = motifier.import_hmms(path)
    for exhaustive, least in (False, 0.99), (True, 0.998):
        found = model.scan(proteins, keep_overlaps=True, exhaustive=exhaustive)
        ours = found.drop_duplicates(["sequence", "name"]).drop(columns="score")
        both = ours.merge(hits, on=["sequence", "name"])
        assert len(both) >= least * len(hits) > 300 and len(ours) <= 1.02 * len(hits)
        assert are_close(both.sequence_score, both.score).mean() >= 0.98
        assert len(paired(found, domains, ("sequence", "name"))) >= 0.99 * len(domains)


@pytest.fixture(scope="module")
def seed(data):
    """Nine of Pfam's seed alignments. The members of PF00389 have PF02826 nested in them."""
    records = motifier.read_sequences(data / "as-downloaded" / "Pfam-A.seed.9families.sto")
    return np.array(records.sequences, object), np.array(records.labels)


def test_a_nested_family_and_its_host_are_told_apart(seed):
    (sequences, labels), calls = seed, []
    for fold in range(3):
        held = np.arange(len(labels)) % 3 == fold
        model = motifier.MotifClassifier().fit(sequences[~held], labels[~held])
        calls += zip(labels[held], model.predict(sequences[held]), strict=True)
        hosts = sequences[held & (labels == "PF00389")]
        found = model.scan(hosts).groupby("sequence").label.agg(" ".join)
        assert (found == "PF00389 PF02826").sum() >= 0.9 * len(hosts)
    assert calls.count(("PF02826", "PF00389")) <= 2
    # A host's members hold both domains, so either is a true call.
    assert {call for label, call in calls if label == "PF00389"} <= {"PF00389", "PF02826"}
    assert calls.count(("PF00389", "PF00389")) >= 0.75 * (labels == "PF00389").sum()


def test_auto_keeps_the_alignments_of_a_seed(seed):
    assert motifier.AutoClassifier().fit(*seed).model_.training["chosen"] == "motif"


def test_test_domains_nested_in_others_are_both_found(data):
    (train, known), (test, labels) = read(data, "pfam250.train"), read(data, "pfam250.test")
    families = np.unique(known)[::5]
    model = motifier.MotifClassifier().fit(*(x[np.isin(known, families)] for x in (train, known)))
    random, queries, expected = np.random.default_rng(0), [], []
    # The halves of a shorter domain are seldom significant.
    is_long = np.array([*map(len, test)]) >= 50
    pairs = random.choice(np.flatnonzero(np.isin(labels, families) & is_long), (400, 2))
    for host, guest in pairs[labels[pairs[:, 0]] != labels[pairs[:, 1]]]:
        at = int(len(test[host]) * random.uniform(0.3, 0.7))
        queries.append(test[host][:at] + test[guest] + test[host][at:])
        expected.append((len(queries) - 1, labels[host], 1, len(queries[-1])))
        expected.append((len(queries) - 1, labels[guest], at + 1, at + len(test[guest])))
    both = paired(model.scan(queries), pd.DataFrame(expected, columns=PLACE), PLACE[:2])
    assert (both.groupby("sequence").size() == 2).sum() >= 0.95 * len(queries)


def test_a_5s_rrna_is_one_row(data):
    (train, known), (test, labels) = read(data, "rfam13.train"), read(data, "rfam13.test")
    some = np.isin(known, ["5S_rRNA", "tRNA", "scaRNA"])
    genes = test[labels == "5S_rRNA"]
    found = motifier.MotifClassifier().fit(train[some], known[some]).scan(genes)
    assert found.sequence.nunique() >= 0.98 * len(genes)
    assert found.sequence.duplicated().sum() <= 0.01 * len(genes)
