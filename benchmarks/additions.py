"""Adding to a saved model, against training on everything at once, by whole commands.

``time`` trains on all of the enzymes but the family of median size, and then adds that. ``error``
leaves out a random tenth of the sequences too, and adds the tenth and then the family.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from harness import DATA, MOTIFIER, print_table, time_command

import motifier
from motifier.base.label_lists import parts_of

# Each data set, the start of the labels that are kept of it, and its options.
SETS = [("pfam250", "", ()), ("enzymes", "3.", ()), ("enzymes", "3.", ("--hierarchy", "."))]


def read(name, prefix):
    """The id, label and sequence of each record whose label begins with a prefix."""
    records = motifier.read_sequences(DATA / "sequences" / f"{name}.fasta.gz")
    rows = zip(records.ids, records.labels, records.sequences, strict=True)
    return [row for row in rows if row[1].startswith(prefix)]


def split(folder, rows, share):
    """The files of a base, of a random ``share`` of the sequences, and of the median family."""
    labels = [label.split("; ") for _, label, _ in rows]
    sizes = Counter(label for own in labels for label in own)
    family = sizes.most_common()[len(sizes) // 2][0]
    is_late = np.random.default_rng(0).random(len(rows)) < share
    places = np.where([family in own for own in labels], 2, is_late)
    paths = [folder / f"{name}.fasta" for name in ("base", "share", "family")]
    for place, path in enumerate(paths):
        chosen = np.flatnonzero(places == place)
        path.write_text("".join(">{} {}\n{}\n".format(*rows[row]) for row in chosen))
    print(f"{len(rows)} sequences, of which {sizes[family]} are the family {family}.\n")
    return paths


def train(*arguments):
    return time_command(*MOTIFIER, "train", *arguments, repeats=1)


def quality(path, rows):
    """The forced error, the share of queries that are called, and that of the calls that err.

    A hierarchy's call is right if it is a true label or lies above one.
    """
    outcomes = motifier.load(path).outcomes([sequence for _, _, sequence in rows])
    truths = [label.split("; ") for _, label, _ in rows]

    def errors(column, is_right):
        pairs = zip(outcomes[column], truths, strict=True)
        return [
            not any(is_right(label, true) for label in parts_of(call) for true in truth)
            for call, truth in pairs
            if call is not None or column == "best"
        ]

    forced = errors("best", str.__eq__)
    calls = errors("call", lambda label, true: f"{true}.".startswith(f"{label}."))
    return [f"{share:.2%}" for share in (np.mean(forced), len(calls) / len(rows), np.mean(calls))]


def time(folder):
    base, _, family = split(folder, read("enzymes.train", ""), 0)
    old, new = folder / "old.motifier", folder / "new.motifier"
    timings = train(base, "-o", old), train(family, "--add-to", old, "-o", new)
    rows = [
        (name, t.seconds, t.seconds / timings[0].seconds, t.peak_mib)
        for name, t in zip(("Train", "Add the family"), timings, strict=True)
    ]
    test = read("enzymes.test", "")
    rows = [(*row, *quality(path, test)) for row, path in zip(rows, (old, new), strict=True)]
    print_table(["Step", "Seconds", "Ratio", "MiB", "Forced error", "Called", "Wrong calls"], rows)


def error(folder):
    path = folder / "model.motifier"
    for name, prefix, options in SETS:
        print(name, prefix, *options)
        base, tenth, family = split(folder, read(f"{name}.train", prefix), 0.1)
        steps = {
            "At once": (base, tenth, family),
            "At once, seed 1": (base, tenth, family, "--random-state", 1),
            "At once, seed 2": (base, tenth, family, "--random-state", 2),
            "The base": (base,),
            "With the tenth": (tenth, "--add-to", path),
            "With the family": (family, "--add-to", path),
        }
        test, rows = read(f"{name}.test", prefix), []
        for step, arguments in steps.items():
            train(*arguments, *options, "-o", path)
            rows.append((step, *quality(path, test)))
        print_table(["Model", "Forced error", "Called", "Wrong calls"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in sys.argv[1:] or ("time", "error"):
            {"time": time, "error": error}[part](Path(temporary))
