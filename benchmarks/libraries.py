"""Profile libraries against whole proteomes, beside HMMER's hmmsearch.

    python benchmarks/libraries.py FOLDER [agreement] [speed] [paths] [scale] [evalues]

FOLDER holds pfam2766.hmm and tigrfam2382.hmm, and takes what is made from them. HMMER's tables are
kept there, and used again by `agreement`. Times are always measured anew.
"""

import gzip
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from harness import DATA, MOTIFIER, Timing, print_table, time_command

import motifier

FOLDER = Path(sys.argv[1])
PFAM, TIGRFAM = FOLDER / "pfam2766.hmm", FOLDER / "tigrfam2382.hmm"
SOURCES = {"ecoli": "genomes/ecoli.faa.gz", "swissprot3k": "sequences/swissprot3k.fasta.gz"}
HMMER = ("hmmsearch", "--cpu", 0, "--noali")
SCRATCH = FOLDER / "output"

Pair = tuple[str, str]


def run(*command: object) -> None:
    subprocess.run([*map(str, command)], check=True, capture_output=True)


@cache
def proteins(name: str) -> Path:
    (path := FOLDER / f"{name}.faa").write_bytes(
        gzip.decompress((DATA / SOURCES[name]).read_bytes())
    )
    return path


@cache
def imported(library: Path) -> Path:
    run(*MOTIFIER, "import", library, "-o", model := library.with_suffix(".motifier"))
    return model


def profiles(library: Path) -> list[str]:
    return [text + "//\n" for text in library.read_text().split("//\n")[:-1]]


def rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if line[0] != "#"]


def tables(stem: Path, *command: object) -> tuple[dict[Pair, float], dict[Pair, list[range]]]:
    """Each hit's score, and its domains that are significant. Tables that exist are read."""
    hits, domains = Path(f"{stem}.tbl"), Path(f"{stem}.dom")
    if not hits.exists() or stem == SCRATCH:
        run(*command[:-2], "-o", SCRATCH, "--tblout", hits, "--domtblout", domains, *command[-2:])
    spans = defaultdict(list)
    for row in rows(domains):
        if float(row[12]) <= 0.01:
            spans[row[0], row[3]].append(range(int(row[17]), int(row[18]) + 1))
    return {(row[0], row[2]): float(row[5]) for row in rows(hits)}, spans


def by_half(a: range, b: range) -> bool:
    return 2 * (min(a.stop, b.stop) - max(a.start, b.start)) >= max(len(a), len(b))


def confirmed(pairs: set[Pair], library: Path, name: str, threshold: tuple[str, ...]) -> int:
    """How many of some pairs HMMER reports with its filters off."""
    if not pairs:
        return 0
    records, ids, names = (
        motifier.read_sequences(proteins(name)),
        *map(set, zip(*pairs, strict=True)),
    )
    some = [f">{i}\n{s}\n" for i, s in zip(records.ids, records.sequences, strict=True) if i in ids]
    (targets := FOLDER / "some.faa").write_text("".join(some))
    (queries := FOLDER / "some.hmm").write_text(
        "".join(p for p in profiles(library) if p.split("NAME")[1].split()[0] in names)
    )
    return len(
        pairs
        & set(tables(SCRATCH, *HMMER, "--max", "-Z", len(records), *threshold, queries, targets)[0])
    )


def agreement() -> None:
    lines = []
    settings = [("ga", name, ("--cut_ga",)) for name in SOURCES] + [("e", "ecoli", ("-E", "1e-5"))]
    for library in PFAM, TIGRFAM:
        for kind, name, threshold in settings:
            stem, inputs = (
                FOLDER / f"{library.stem}.{name}.{kind}",
                (imported(library), proteins(name)),
            )
            theirs, spans = tables(stem, *HMMER, *threshold, library, proteins(name))
            ours, our_spans = tables(SCRATCH, *MOTIFIER, "hmmsearch", *threshold, *inputs)
            listed, our_listed = (
                {(r[0], r[3]) for r in rows(Path(f"{s}.dom"))} for s in (stem, SCRATCH)
            )
            both, extra = theirs.keys() & ours.keys(), ours.keys() - theirs.keys()
            close = [abs(ours[p] - theirs[p]) <= 0.5 + 0.01 * theirs[p] for p in both]
            matched = [any(by_half(a, b) for b in our_spans[p]) for p in both for a in spans[p]]
            shares = (
                len(both) / len(theirs),
                len(listed & our_listed) / len(listed),
                np.mean(close),
                np.mean(matched),
            )
            more = f"{len(extra)}, {confirmed(extra, library, name, threshold)}"
            lines.append(
                [
                    library.stem,
                    name,
                    " ".join(threshold),
                    len(theirs),
                    *(f"{share:.2%}" for share in shares),
                    more,
                ]
            )
    header = ["Library", "Proteins", "Threshold", "Hits", "Found", "In the domain table"]
    print_table([*header, "Scores close", "Domains matched", "Ours alone, confirmed"], lines)


def hmmer(library: Path, targets: Path) -> Timing:
    return time_command(
        *HMMER,
        "--cut_ga",
        "-o",
        SCRATCH,
        "--domtblout",
        FOLDER / "peer.dom",
        library,
        targets,
        repeats=1,
    )


def scan(
    model: Path, targets: Path, *options: object, threads: int = 1, repeats: int = 2
) -> Timing:
    return time_command(
        *MOTIFIER,
        "scan",
        model,
        targets,
        "-o",
        SCRATCH,
        "--threads",
        threads,
        *options,
        repeats=repeats,
    )


def compare(peer: Timing, ours: dict[str, Timing]) -> None:
    lines = [
        [name, t.seconds, peer.seconds / t.seconds, t.peak_mib]
        for name, t in ({"hmmsearch": peer} | ours).items()
    ]
    print_table(["Command", "Seconds", "Times as fast", "Peak MiB"], lines)


def speed() -> None:
    ecoli, model = proteins("ecoli"), imported(PFAM)
    in_place = *MOTIFIER, "hmmsearch", "--cpu", 1, "--cut_ga", "--domtblout", SCRATCH, model, ecoli
    ours = {
        "scan": scan(model, ecoli),
        "scan, two threads": scan(model, ecoli, threads=2),
        "hmmsearch, imported": time_command(*in_place, repeats=2),
        "scan, from the text": scan(PFAM, ecoli, repeats=1),
        "scan --exhaustive": scan(model, ecoli, "--exhaustive", "--keep-overlaps", repeats=1),
    }
    found = {(row[0], row[6]) for row in rows(SCRATCH)}
    compare(hmmer(PFAM, ecoli), ours)
    theirs = {(row[0], row[3]) for row in rows(FOLDER / "peer.dom")}
    print(f"The exhaustive search finds {len(found & theirs)} of {len(theirs)} hits with a domain.")


def paths() -> None:
    """One profile against a million proteins: the two sets, repeated."""
    (one := FOLDER / "one.hmm").write_text(next(p for p in profiles(PFAM) if "PF02826" in p))
    (many := FOLDER / "million.faa").write_bytes(
        137 * b"".join(proteins(n).read_bytes() for n in SOURCES)
    )
    command = *MOTIFIER, "hmmsearch", "--cpu", 1, "--cut_ga", "--domtblout", SCRATCH, one, many
    compare(hmmer(one, many), {"ours": time_command(*command, repeats=1)})


def mirrored(profile: str) -> str:
    """A generated profile, whose match emissions are another's in reverse order."""
    emissions = re.compile(r"^( +\d+ )( +\d+\.\d+.*)$", re.M)
    lines = [match[2] for match in emissions.finditer(profile)]
    renamed = re.sub(r"^(NAME|ACC) +", r"\g<0>reversed_", profile, flags=re.M)
    return emissions.sub(lambda match: match[1] + lines.pop(), renamed)


def scale() -> None:
    """HMMER's time is the sum of its profiles', so it is taken on every tenth."""
    if not (library := FOLDER / "both.hmm").exists():
        real = profiles(PFAM) + profiles(TIGRFAM)
        every = real + [mirrored(profile) for profile in real]
        (FOLDER / "tenth.hmm").write_text("".join(every[::10]))
        library.write_text("".join(every))
    model, ecoli = FOLDER / "both.motifier", proteins("ecoli")
    importing = time_command(*MOTIFIER, "import", library, "-o", model, "--threads", 1, repeats=1)
    tenth = hmmer(FOLDER / "tenth.hmm", ecoli)
    compare(
        Timing(10 * tenth.seconds, tenth.peak_mib, None),
        {"import": importing, "scan": scan(model, ecoli, repeats=1)},
    )
    print(
        f"The model takes {model.stat().st_size / library.stat().st_size:.0%} of the text's bytes."
    )


def evalues() -> None:
    """Hits on shuffled proteins, over the number that the E-value promises."""
    random, train = (
        np.random.default_rng(0),
        motifier.read_sequences(DATA / "sequences/pfam250.train.fasta.gz"),
    )
    real = [s for name in SOURCES for s in motifier.read_sequences(proteins(name)).sequences]
    shuffled = [random.permutation(np.frombuffer(s.encode(), np.uint8)).tobytes() for s in real * 8]
    trained, lines = motifier.MotifClassifier().fit(train.sequences, train.labels), []
    for name, model in ("Pfam", motifier.load(imported(PFAM))), ("pfam250, trained", trained):
        found = model.scan(shuffled, evalue=0.01, keep_overlaps=True).evalue
        lines.append(
            [name, *(f"{(found <= e).sum()} / {e * len(shuffled):.0f}" for e in (1e-2, 1e-4))]
        )
    print_table(["Model", "At E ≤ 0.01, seen / promised", "At E ≤ 0.0001"], lines)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (agreement, speed, paths, scale, evalues)}
    for name in sys.argv[2:] or sections:
        sections[name]()
