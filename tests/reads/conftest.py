import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id

import motifier


class Dna(random.Random):
    def bases(self, count):
        return "".join(self.choices("ACGT", k=count))

    def gene(self, protein, table=11):
        codons = unambiguous_dna_by_id[table].forward_table.items()
        return "".join(self.choice([c for c, a in codons if a == letter]) for letter in protein)


@pytest.fixture
def dna():
    return Dna(0)


@dataclass
class Families:
    """A model of generated families, its profiles as a library, and members that neither saw."""

    trained: object
    library: object
    path: Path
    proteins: list
    labels: list


@pytest.fixture(scope="session")
def families(tmp_path_factory):
    records = motifier.generate_families(families=8, sequences=900)
    trained = motifier.MotifClassifier().fit(records.sequences[:800], records.labels[:800]).model_
    path = tmp_path_factory.mktemp("reads") / "families.motifier"
    trained.save(path)
    motifier.export_hmms(trained, path.with_suffix(".hmm"))
    new = records[800:]
    found = trained.scan(new.sequences)
    found = found[(found.score > 80) & (found.end - found.start > 90)].drop_duplicates("sequence")
    proteins, labels = ([items[i] for i in found.sequence] for items in (new.sequences, new.labels))
    assert len(proteins) > 20 and len(set(labels)) > 2
    return Families(trained, motifier.load(path.with_suffix(".hmm")), path, proteins, labels)


@pytest.fixture(params=["trained", "library"])
def model(request, families):
    return getattr(families, request.param)
