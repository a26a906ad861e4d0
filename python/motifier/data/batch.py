"""Packs whatever holds a user's sequences into one batch for the Rust core."""

from __future__ import annotations

import copyreg
from typing import Any, Literal

import numpy as np

from motifier._core.patterns import Sequences
from motifier.data.records import AlignedSequence, Records, decode

Alphabet = Literal["protein", "dna"]

OTHER_ALPHABET = {"protein": "nucleotide", "dna": "protein"}

_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(text: str) -> str:
    """The other strand of one of a batch's ``texts``."""
    return text[::-1].translate(_COMPLEMENT)


def _reduce(batch: Sequences) -> tuple[Any, ...]:
    rows = batch.alignment_rows()
    return Sequences, (batch.texts(), batch.alphabet, rows if any(rows) else None)


copyreg.pickle(Sequences, _reduce)  # So that a batch can go to a cluster's workers.


def as_texts(sequences: Any) -> list[str]:
    """The strings in a list, array, series, one-column table or `Records`."""
    if isinstance(sequences, Records):
        return sequences.sequences
    if isinstance(sequences, str | bytes):
        raise TypeError("expected a list of sequences, not one string: wrap it in a list")
    if getattr(sequences, "ndim", 1) != 1:
        if sequences.shape[1:] != (1,):
            raise ValueError(f"expected one column of sequences; got the shape {sequences.shape}")
        sequences = np.asarray(sequences)[:, 0]
    items = sequences.tolist() if hasattr(sequences, "tolist") else sequences
    return [item if isinstance(item, str) else _as_text(item) for item in items]


def _as_text(sequence: Any) -> str:
    sequence = getattr(sequence, "seq", sequence)  # Biopython's records.
    if not isinstance(sequence, bytes | bytearray) and not hasattr(sequence, "__bytes__"):
        raise TypeError(f"a sequence must be a string; got {sequence!r:.60}")
    return decode(bytes(sequence))


def pack(sequences: Any, alphabet: str | None) -> Sequences:
    """Encode sequences, recognising their alphabet unless it is given."""
    if isinstance(sequences, Sequences):
        return sequences
    texts = as_texts(sequences)
    return Sequences(texts, alphabet, _alignment_rows(texts))


def _alignment_rows(texts: list[str]) -> list[tuple[int, str] | None] | None:
    """Each text's alignment, numbered from 0, and its row there, unless none has one."""
    if AlignedSequence not in set(map(type, texts)):
        return None
    numbers: dict[int, int] = {}
    return [
        (numbers.setdefault(text.alignment, len(numbers)), text.a3m)
        if isinstance(text, AlignedSequence)
        else None
        for text in texts
    ]


def pack_queries(sequences: Any, alphabet: str) -> Sequences:
    """Encode sequences for a trained model, unless most are clearly of the other alphabet."""
    batch = pack(sequences, alphabet)
    if 2 * np.count_nonzero(batch.foreign) > len(batch):
        raise ValueError(
            f"these look like {OTHER_ALPHABET[alphabet]} sequences, "
            f"but the model's alphabet is {alphabet}"
        )
    return batch
