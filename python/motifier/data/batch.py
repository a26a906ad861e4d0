"""An input's sequences and its alphabet, and packing them into one batch for the Rust core."""

from __future__ import annotations

import copyreg
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from motifier._core.patterns import Sequences, recognise_alphabet
from motifier.data.records import AlignedSequence, Records

Alphabet = Literal["protein", "dna"]

OTHER_ALPHABET = {"protein": "nucleotide", "dna": "protein"}

# This many sequences decide an input's alphabet. Of a stream they are the first, or as many as
# have this many residues. More would outvote more strays, and delay the first results.
_DECIDING_RECORDS = 2_000
_DECIDING_RESIDUES = 32_000_000

_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(text: str) -> str:
    """The other strand of one of a batch's ``texts``."""
    return text[::-1].translate(_COMPLEMENT)


def _reduce(batch: Sequences) -> tuple[Any, ...]:
    rows = batch.alignment_rows()
    arguments = batch.texts(), batch.alphabet, rows if any(rows) else None
    return _restore, (batch.genetic_code, *arguments)


def _restore(genetic_code: int, *arguments: Any) -> Sequences:
    return Sequences(*arguments).with_genetic_code(genetic_code)


copyreg.pickle(Sequences, _reduce)  # So that a batch can go to a cluster's workers.


class Texts(list[str]):
    """The sequences of an input, or of a part of one.

    Attributes
    ----------
    ids : list, pandas index or None
        What the caller calls them.
    """

    def __init__(self, sequences: Iterable[str] = (), ids: Any = None) -> None:
        super().__init__(sequences)
        self.ids = ids

    @cached_property
    def alphabet(self) -> str | None:
        """The alphabet that most of the input is clearly in, if any. A part has the whole's."""
        return recognise_alphabet(self[:: len(self) // _DECIDING_RECORDS + 1])

    def named(self) -> list[str]:
        """The ids as text or, if there are none, the sequences' places from 0."""
        return [*map(str, range(len(self)) if self.ids is None else self.ids)]

    def take(self, rows: NDArray[np.integer]) -> Texts:
        """Some of the sequences."""
        places = rows.tolist()
        ids = None if self.ids is None else list(map(list(self.ids).__getitem__, places))
        part = Texts(map(self.__getitem__, places), ids)
        part.alphabet = self.alphabet
        return part


def of_one_alphabet(batches: Iterator[Records]) -> Iterator[Records]:
    """The batches of one input, whose sequences are `Texts` in the alphabet of its beginning."""
    held, beginning, residues = [], Texts(), 0
    for batch in batches:
        held.append(batch)
        beginning += batch.sequences
        residues += sum(map(len, batch.sequences))
        if len(beginning) >= _DECIDING_RECORDS or residues >= _DECIDING_RESIDUES:
            break
    alphabet, batches = beginning.alphabet, chain(iter(held), batches)
    del held, beginning  # Or they would stay in memory to the input's end.
    for batch in batches:
        batch.sequences = texts = Texts(batch.sequences)
        texts.alphabet = alphabet
        yield batch


def pack(texts: list[str], alphabet: str | None) -> Sequences:
    """Encode sequences, recognising their alphabet unless it is given."""
    return Sequences(texts, alphabet or _alphabet_of(texts), _alignment_rows(texts))


def unpack(batch: Sequences) -> list[str]:
    """The texts that `pack` would make the same batch of."""
    return with_rows(batch.texts(), batch.alignment_rows())


def with_rows(texts: list[str], rows: list[tuple[int, str] | None]) -> list[str]:
    """Texts that remember any alignment, and their row there.

    As in the readers, an alignment is known by its content, since those of two batches may meet.
    """
    digests: defaultdict[int, xxh3_64] = defaultdict(xxh3_64)
    for alignment, a3m in filter(None, rows):
        digests[alignment].update(f"{a3m} ".encode())
    return [
        AlignedSequence.of(text, digests[row[0]].intdigest(), row[1]) if row else text
        for text, row in zip(texts, rows, strict=True)
    ]


def _alphabet_of(texts: list[str]) -> str | None:
    return (texts if isinstance(texts, Texts) else Texts(texts)).alphabet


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


def pack_queries(texts: list[str] | Sequences, alphabet: str) -> Sequences:
    """Encode sequences for a trained model, unless their input is of the other alphabet."""
    if isinstance(texts, Sequences):
        return texts
    check_alphabet(_alphabet_of(texts), alphabet)
    return pack(texts, alphabet)


def check_alphabet(found: str | None, alphabet: str) -> None:
    """Refuse an input that is clearly not of a model's ``alphabet``."""
    if found not in (None, alphabet):
        raise ValueError(
            f"these look like {OTHER_ALPHABET[alphabet]} sequences, "
            f"but the model's alphabet is {alphabet}"
        )
