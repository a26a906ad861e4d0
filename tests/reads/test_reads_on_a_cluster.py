"""Reads give the same bytes on a cluster, and on any number of threads."""

import pytest
from Bio.Seq import reverse_complement

import motifier
from motifier.data import shards

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")


def test_the_same_bytes(cli, families, dna, tmp_path, monkeypatch):
    genes = [dna.gene(protein, table=4) + dna.bases(99) for protein in families.proteins * 5]
    first, second, counts = (tmp_path / name for name in ("1.fa", "2.fa", "counts.tsv"))
    for path, reads in [(first, genes), (second, map(reverse_complement, genes))]:
        path.write_text("".join(f">r{i}\n{read[:200]}\n" for i, read in enumerate(reads)))
    monkeypatch.setattr(shards, "SHARD_RESIDUES", 10_000)

    def outputs(*options):
        asked = "--genetic-code", 4, "--counts", counts, *options
        calls = cli("predict", families.path, first, "--mates", second, *asked).stdout
        return calls, counts.read_text(), cli("scan", families.path, first, second, *asked).stdout

    def tables():
        models = families.trained, families.library
        frames = [model.classify(first, mates=second, genetic_code=4) for model in models]
        return [f.to_csv() for f in (*frames, families.library.scan(genes, genetic_code=4))]

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        remote = outputs("--cluster", client.scheduler.address)
        with motifier.use_cluster(client):
            remote_tables = tables()
    assert remote == outputs("--threads", 1) and remote_tables == tables()
