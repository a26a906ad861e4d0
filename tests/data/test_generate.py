from hashlib import sha256

import motifier


def test_a_seed_gives_the_same_records_under_every_numpy():
    records = motifier.generate_families(families=40, sequences=3000, seed=7)
    digest = sha256(repr((records.sequences, list(records.labels))).encode())
    assert digest.hexdigest()[:16] == "7fa33d547380d7e8"
