"""Reads HMMER's profile libraries as models, and writes models as such libraries."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from motifier._core import motifs as core
from motifier.base.model import Columns, concatenate
from motifier.base.trainer import model_of
from motifier.io.delimited import iter_rows
from motifier.io.formats import open_library
from motifier.io.streams import Source, read_blocks, source_name
from motifier.io.tsv import open_output, write_text
from motifier.models.motif.library import LibraryModel
from motifier.models.motif.profiles import Profiles
from motifier.models.motif.search import CUTOFFS, ProfileModel

# So many blocks are parsed at once, and so many profiles written: enough to share among threads.
_READ_BLOCKS = 4
_WRITTEN_PROFILES = 256


def import_hmms(libraries: Source | Iterable[Source], clans: Source | None = None) -> LibraryModel:
    """Index HMMER3 protein profiles, as a model that scans, classifies and can be saved.

    A profile's label is its ``ACC`` without the version, or else its ``NAME``.

    Parameters
    ----------
    libraries : path, or list of paths
        Text files such as ``Pfam-A.hmm``, which may be compressed.
    clans : path, optional
        A table of families and their clans, such as ``Pfam-A.clans.tsv``. Only families of one
        clan then compete for a stretch of a sequence.
    """
    sources = [libraries] if isinstance(libraries, str | os.PathLike) else list(libraries)
    library = read_library(sources)
    if clans is not None:
        library = replace(library, clans=_clans_of(library, clans))
    return library.indexed


def read_library(sources: list[Source]) -> LibraryModel:
    """The profiles of some files, without an index."""
    parts = [part for source in sources for part in _read(source)]
    if not (headings := [heading for part in parts for heading in part[0]]):
        named = ", ".join(map(source_name, sources)) or "the input"
        raise ValueError(f"{named} is empty: it is not a motifier model file, nor a library")
    names, accessions, descriptions, cutoffs = zip(*headings, strict=True)
    labels = [_unversioned(a) if a else name for name, a in zip(names, accessions, strict=True)]
    classes, numbers = np.unique(np.array(labels, object), return_inverse=True)
    arrays = concatenate([part[1] for part in parts])
    arrays |= {"classes": numbers.astype(np.uint32), "members": np.ones(len(names), np.uint32)}
    return LibraryModel(
        classes=classes,
        class_names=dict(zip(labels[::-1], names[::-1], strict=True)),
        training={"model": "library", "alphabet": "protein", "profiles": len(names)},
        alphabet="protein",
        profiles=Profiles("protein", **arrays),
        index=None,
        names=list(names),
        accessions=[accession or "" for accession in accessions],
        descriptions=[description or "" for description in descriptions],
        cutoffs=np.array(cutoffs, np.float32),
    )


def _read(source: Source) -> Iterator[tuple[list[Any], Columns]]:
    """The headings and arrays of a file's profiles, some at a time."""
    blocks, pending, count, last = open_library(source), b"", 0, False
    while not last:
        fresh = [block for _, block in zip(range(_READ_BLOCKS), blocks, strict=False)]
        text, last = b"".join([pending, *fresh]), not fresh
        try:
            headings, arrays, taken = core.read_hmms(text, count, last)
        except ValueError as error:
            raise ValueError(f"{source_name(source)}: {error}") from None
        pending, count = text[taken:], count + len(headings)
        yield headings, arrays


def _unversioned(accession: str) -> str:
    return re.sub(r"(?<=.)\.\d+$", "", accession)


def _clans_of(library: LibraryModel, source: Source) -> list[str]:
    """Each profile's clan, from a table whose first two columns are a family and its clan."""
    rows = (cells for _, cells in iter_rows(read_blocks(source), source_name(source)))
    # A dump of Pfam's database writes a missing clan as \N.
    given = {family: "".join(rest[:1]).replace("\\N", "") for family, *rest in rows}
    clans = {_unversioned(family): clan for family, clan in given.items()} | given
    labels = library.classes[library.profiles.classes].tolist()
    found = [
        clans.get(key, clans.get(name)) for key, name in zip(labels, library.names, strict=True)
    ]
    if not any(clan is not None for clan in found):
        raise ValueError(
            f"{source_name(source)} names none of the library's families, such as {labels[0]}: "
            "its first two columns must be a family and its clan"
        )
    return [clan or "" for clan in found]


def export_hmms(model: Any, path: Source) -> None:
    """Write a protein motif model's profiles as an HMMER3 text library.

    Parameters
    ----------
    model : fitted estimator, or model
        Trained or imported. A class's second profile is named ``label#2``, and so on.
    path : path
        Compressed as its name says.
    """
    inner = protein_profiles(model_of(model))
    cutoffs = np.stack([inner.curated(cutoff) for cutoff in CUTOFFS], axis=1).tolist()
    headings = [(*texts, pairs) for texts, pairs in zip(inner.headings(), cutoffs, strict=True)]
    with open_output(path) as file:
        for first in range(0, len(headings), _WRITTEN_PROFILES):
            some = headings[first : first + _WRITTEN_PROFILES]
            write_text(file, core.write_hmms(inner.profiles, first, some))


def protein_profiles(model: object) -> ProfileModel:
    """A model that HMMER could have, out of any hierarchy."""
    inner = getattr(model, "flat", model)
    if not isinstance(inner, ProfileModel) or inner.alphabet != "protein":
        raise ValueError("this needs protein profiles: a library, or a motif model of proteins")
    return inner
