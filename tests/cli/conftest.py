import pytest

import motifier


@pytest.fixture(scope="session")
def families(tmp_path_factory):
    """A FASTA file of generated families."""
    records = motifier.generate_families(families=5, sequences=300)
    path = tmp_path_factory.mktemp("families") / "families.fasta"
    rows = zip(records.ids, records.labels, records.sequences, strict=True)
    path.write_text("".join(">{} {}\n{}\n".format(*row) for row in rows))
    return path


@pytest.fixture(scope="session")
def bsc_file(cli, families):
    path = families.with_name("bsc.motifier")
    assert "Chose --gap" in cli("train", families, "-o", path, "--model", "bsc").stderr
    return path
