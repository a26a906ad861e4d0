"""The search of an imported library, against HMMER and against its own plainer paths."""

import numpy as np
import pandas as pd
import pytest
from hmmer_oracle import are_close, build, member, mutated, noise, paired, parsed, text_of, written

import motifier

PLACE = ["sequence", "label", "start", "end"]


def hmmer_domains(profiles, proteins):
    """Those that reach the gathering cut-off, under the names of `scan`'s columns."""
    domains = parsed(*written("hmmscan", profiles, proteins, bit_cutoffs="gathering"))[1]
    return domains.rename(columns={"query": "sequence", "target": "name"})


def with_hmmer(found, expected):
    return paired(found, expected, keys=("sequence", "name"))


def places(found):
    return set(found[PLACE].itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def everything(library, proteins):
    return library.model.scan(proteins, keep_overlaps=True, exhaustive=True)


def test_scores_coordinates_and_evalues_are_those_of_hmmer(library, proteins, everything):
    expected = hmmer_domains(library.profiles, proteins)
    both = with_hmmer(everything, expected)
    assert len(both) == len(expected) == len(everything) > 150
    for name in "score", "sequence_score":
        assert are_close(both[name], both[f"{name}_hmmer"]).mean() >= 0.98
        assert abs(both[name] - both[f"{name}_hmmer"]).median() < 0.05
    for part in "", "profile_", "envelope_":
        for name in f"{part}start", f"{part}end":
            off = abs(both[name] - both[f"{name}_hmmer"])
            assert (off == 0).mean() >= 0.9 and (off <= 3).mean() >= 0.97, name
    off = np.log2(both.evalue / both.evalue_hmmer) + both.score - both.score_hmmer
    assert (abs(off) < 0.25).all() and both.profile_length.equals(both.tlen)


def test_the_vote_finds_what_every_diagonal_does(library, proteins, everything):
    both = paired(library.model.scan(proteins, keep_overlaps=True), everything, PLACE[:2])
    assert len(both) >= 0.99 * len(everything)
    assert are_close(both.score, both.score_hmmer).all()


@pytest.mark.parametrize("exhaustive", [False, True])
def test_the_better_of_two_rivals_keeps_a_stretch(library, proteins, exhaustive):
    listed = library.model.scan(proteins, keep_overlaps=True, exhaustive=exhaustive)
    kept = []
    for _, rivals in listed.sort_values("score", ascending=False).groupby("sequence"):
        taken = set()
        for row in rivals.itertuples():
            residues = set(range(row.start, row.end + 1))
            if len(residues & taken) < 0.35 * len(residues):
                kept.append(row.Index)
                taken |= residues
    found = library.model.scan(proteins, exhaustive=exhaustive)
    both = paired(found, listed.loc[kept], PLACE[:2])
    assert len(both) == len(found) == len(kept) < len(listed) - 10
    assert both.score.equals(both.score_hmmer)
    assert not (found.start <= found.groupby("sequence").end.shift()).any()


@pytest.mark.parametrize(
    ("cutoff", "least"), [("ga", (30, 25)), ("tc", (60, 50)), ("nc", (20, 14))]
)
def test_a_cutoff_holds_for_the_sequence_and_for_the_domain(library, proteins, cutoff, least):
    def scan(**options):
        return library.model.scan(proteins, keep_overlaps=True, exhaustive=True, **options)

    loose = scan(evalue=0.1)
    expected = loose[(loose.sequence_score >= least[0]) & (loose.score >= least[1])]
    assert places(scan(cutoff=cutoff)) == places(expected) < places(loose)
    assert places(scan(evalue=1e-20)) == places(loose[loose.evalue <= 1e-20])


def test_an_evalue_does_not_depend_on_the_other_queries(library, proteins):
    together = library.model.scan(proteins).query("sequence == 'protein7'")
    assert (
        library.model.scan(proteins["protein7"]).evalue.tolist() == together.evalue.tolist() != []
    )


@pytest.mark.parametrize("kind", ["imported", "trained"])
def test_chance_gives_no_more_hits_than_the_evalue_promises(library, kind):
    random, model = np.random.default_rng(2), library.model
    if kind == "trained":
        members = [member(text, 0.3, random) for text in library.ancestors[4:20] for _ in range(10)]
        model = motifier.MotifClassifier().fit(members, np.arange(len(members)) // 10)
    text = noise(3000 * 200, random)
    found = model.scan([text[at : at + 200] for at in range(0, len(text), 200)], evalue=0.01)
    assert 0 < len(found) <= 2 * 0.01 * 3000 and (found.evalue < 1e-4).sum() <= 2


@pytest.mark.parametrize(
    "rows",
    [
        "GF00000\tCL1\tA clan\tfamily0\nGF00001\tCL1\nGF00002\tCL2\nGF00003\t\t\tfamily3\n",
        "family,clan\r\nfamily0,CL1\r\nfamily1,CL1\r\nfamily2,CL2\r\n",
        "GF00000.9\tCL1\nGF00001.1\tCL1\nGF00002.1\tCL2\nGF00003.1\t\\N\n",
    ],
    ids=["Pfam's", "by name", "a dump"],
)
def test_only_families_of_one_clan_compete(library, rows, command, tmp_path):
    (tmp_path / "clans").write_bytes(rows.encode())
    command("import", library.path, "--clans", tmp_path / "clans", "-o", tmp_path / "model")
    queries = [library.ancestors[0], library.ancestors[2]]
    assert library.model.scan(queries).name.tolist() == ["family0", "family2"]
    found = motifier.load(tmp_path / "model").scan(queries).sort_values("name")
    assert found.name.tolist() == ["family0", "family2", "family3"]
    assert found.clan.fillna("").tolist() == ["CL1", "CL2", ""]


def test_clans_of_another_library_are_refused(library, tmp_path):
    (tmp_path / "clans").write_text("PF00001\tCL0192\n")
    with pytest.raises(ValueError, match="names none of the library's families"):
        motifier.import_hmms(library.path, tmp_path / "clans")


@pytest.mark.parametrize("kind", ["imported", "trained"])
def test_a_nested_domain_is_reported_with_its_host(library, kind):
    random, model, ancestors = np.random.default_rng(3), library.model, library.ancestors
    if kind == "trained":
        members = [member(text, 0.2, random) for text in ancestors[4:16] for _ in range(10)]
        labels = [f"GF{4 + row // 10:05}" for row in range(len(members))]
        model = motifier.MotifClassifier().fit(members, labels)
    queries, expected = [], []
    for number in range(60):
        families = random.choice([n for n in range(4, 16) if len(ancestors[n]) > 60], 2, False)
        host, guest = (mutated(ancestors[family], 0.2, random) for family in families)
        at = int(len(host) * random.uniform(0.3, 0.7))
        queries.append(host[:at] + guest + host[at:])
        spans = (1, len(queries[-1])), (at + 1, at + len(guest))
        expected += [(number, f"GF{f:05}", *span) for f, span in zip(families, spans, strict=True)]
    found = model.scan(queries)
    both = paired(found, pd.DataFrame(expected, columns=PLACE), PLACE[:2])
    is_exact = (abs(both.start - both.start_hmmer) < 15) & (abs(both.end - both.end_hmmer) < 15)
    assert is_exact.sum() >= 0.97 * len(expected) and len(found) <= len(expected) + 2


def test_a_profile_of_2500_columns(library, tmp_path):
    random = np.random.default_rng(4)
    giant = noise(2500, random)
    profiles = [build("giant", giant, random, cutoffs=[(30, 25)] * 3), *library.profiles[:20]]
    (tmp_path / "library").write_bytes(text_of(*profiles))
    proteins = {"whole": member(giant, 0.4, random), "end": giant[-60:], "start": giant[:60]}
    found, model = hmmer_domains(profiles[:1], proteins), motifier.import_hmms(tmp_path / "library")
    assert model.index is not None
    both = with_hmmer(model.scan(proteins), found)
    assert len(both) == 3 and are_close(both.score, both.score_hmmer).all()
    assert (abs(both.profile_end - both.profile_end_hmmer) <= 2).all()


@pytest.mark.parametrize("exhaustive", [False, True])
def test_a_protein_of_40000_residues_with_a_long_run_of_repeats(library, exhaustive):
    random, shortest = np.random.default_rng(5), np.argmin([*map(len, library.ancestors)])
    families = np.r_[random.integers(4, 32, 20), [shortest] * 300, random.integers(4, 32, 20)]
    domains = [mutated(library.ancestors[family], 0.2, random) for family in families]
    found = library.model.scan("".join(domains).center(40_000, "Q"), exhaustive=exhaustive)
    assert found.name.tolist() == [f"family{family}" for family in families]
    assert np.isfinite(found.sequence_score).all()
    assert (abs(found.end - found.start + 1 - [*map(len, domains)]) < 15).mean() > 0.99


def test_low_complexity_scores_as_in_hmmer(tmp_path):
    random = np.random.default_rng(6)
    collagen = "".join(
        f"G{random.choice(list('PPAE'))}{random.choice(list('PPRK'))}" for _ in range(400)
    )
    ancestors = {"collagen": collagen[:60], "rich": mutated("Q" * 80, 0.5, random)}
    profiles = [build(*item, random, cutoffs=[(25, 25)] * 3) for item in ancestors.items()]
    (tmp_path / "library").write_bytes(text_of(*profiles))
    proteins = {"collagen": collagen, "polyQ": "Q" * 600, "member": ancestors["rich"] + "Q" * 100}
    found = motifier.load(tmp_path / "library").scan(proteins, keep_overlaps=True)
    unfiltered = {"F1": 1, "F2": 1, "F3": 1, "bias_filter": False, "bit_cutoffs": "gathering"}
    hits, domains = parsed(*written("hmmscan", profiles, proteins, **unfiltered))
    assert set(found.sequence) == set(domains["query"]) >= {"collagen", "member"}
    both = found.merge(hits, left_on=["sequence", "name"], right_on=["query", "target"])
    np.testing.assert_allclose(both.sequence_score, both.score_y, rtol=0.1, atol=3)


@pytest.mark.parametrize("letter", "XUOBZJ*")
def test_letters_beyond_the_twenty(library, letter):
    whole = library.ancestors[0]
    spoilt = "".join(letter if place % 15 == 7 else old for place, old in enumerate(whole))
    proteins = {"whole": whole, "spoilt": spoilt, "only": letter * 3000}
    found = library.model.scan(proteins)
    assert found[["sequence", "name"]].to_numpy().tolist() == [
        [n, "family0"] for n in [*proteins][:2]
    ]
    assert found.end.tolist() == [len(whole)] * 2 and found.score.is_monotonic_decreasing
    if letter != "*":
        both = with_hmmer(found, hmmer_domains(library.profiles[:1], proteins))
        assert len(both) == 2 and are_close(both.score, both.score_hmmer).all()


@pytest.mark.parametrize("exhaustive", [False, True])
def test_composition_alone_is_no_hit_and_a_true_repeat_is_one(library, tmp_path, exhaustive):
    random = np.random.default_rng(0)

    def drawn(length, letters="EEKKQLAR"):
        return "".join(random.choice(list(letters), length))

    coil, collagen = drawn(100), "".join("G" + drawn(2, "PPAKE") for _ in range(20))
    profiles = [build("coil", coil, random), build("collagen", collagen, random)]
    (path := tmp_path / "biased.hmm").write_bytes(text_of(*profiles, *library.profiles))
    proteins = {f"biased{n}": mutated(drawn(400), 0.3, random) for n in range(300)}
    proteins |= {"coil": member(coil, 0.3, random), "collagen": mutated(collagen * 8, 0.15, random)}
    found = motifier.import_hmms(path).scan(
        proteins, evalue=10, keep_overlaps=True, exhaustive=exhaustive
    )

    def hits(**options):
        table = parsed(*written("hmmsearch", profiles, proteins, Z=1, **options))[0]
        return set(table.target)

    ours = set(found.sequence[found.name.isin(["coil", "collagen"])])
    assert {"coil", "collagen"} == hits() <= ours
    assert len(ours) < 10 and len(hits(bias_filter=False)) > 100


def test_predict_names_no_family_for_a_protein_without_a_hit(library):
    random = np.random.default_rng(0)
    proteins = [member(library.ancestors[5], 0.2, random), noise(200, random)]
    assert library.model.predict(proteins).tolist() == ["GF00005", None]
