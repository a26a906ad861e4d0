"""Tells an input's format from its first bytes, so that pipes and odd file names work."""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, Literal

from motifier.io.streams import Source, read_blocks, read_open_file, source_name
from motifier.io.text import whole_lines

Format = Literal["empty", "fasta", "fastq", "stockholm", "arff", "delimited"]

SEQUENCE_FORMATS = ("fasta", "fastq", "stockholm")
_WIDE = (BOM_UTF16_LE, BOM_UTF16_BE)

_SIGNATURES: dict[Format, bytes] = {
    "empty": rb"\s*\Z",
    "stockholm": rb"\s*#\s*STOCKHOLM",
    "fasta": rb"[\s\0]*(?:[;#][^\r\n]*[\r\n]\s*+)*+>",
    "arff": rb"\s*(?:%[^\r\n]*[\r\n]\s*+)*+@(?:relation|attribute)\s",
    # A table's first heading may start so too, but then its second line has cells.
    "fastq": rb"\s*@(?![^\r\n]*[\r\n]+[^,;\t\r\n]*[,;\t]+\S)",
}

_MODEL = rb'(?s).{8}\{"__metadata__"'
_PROFILES = rb"HMMER[23][./]\w +\["

# What else is given by mistake, by how it starts.
_FOREIGN = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a spreadsheet or a zip archive: save it as CSV, or unpack it",
    rb"(?s).{257}ustar[\0 ]": "a tar archive: unpack it",
    _MODEL: "a model file, not data",
    rb"LOCUS {2}": "a GenBank file: convert it to FASTA",
    rb"ID {3}.* (AA|BP)\.": "a UniProt or EMBL flat file: download or convert it as FASTA",
    rb"(CLUSTAL|MUSCLE) .*alignment": "a Clustal alignment: convert it to FASTA or Stockholm",
    rb"#NEXUS": "a NEXUS file: convert it to FASTA or Stockholm",
    _PROFILES: "a file of HMMER profiles: import it, or give it as the model",
    rb"BAM\x01|@(HD|SQ)\t[A-Z]{2}:": "a SAM or BAM file: convert it with samtools fasta",
    rb"##gff-version": "a GFF file, which holds places and not sequences",
    rb"##fileformat=VCF": "a VCF file: export its genotypes as a table",
    rb"\d+ \d+ 1\s+#": "a CLS file: give a table of ids and labels",
    rb"(?i)\s*<(!DOCTYPE|html|\?xml)": "a web page or XML: did a download fail?",
}


@dataclass(frozen=True)
class Stream:
    """An open input, to be read once. ``blocks`` starts with ``head``, its first block."""

    name: str
    format: Format
    head: bytes
    blocks: Iterator[bytes]


def open_stream(source: Source | IO[Any] | Stream) -> Stream:
    """Open a file or standard input, compressed or not, and recognise its format."""
    if isinstance(source, Stream):
        return source
    if isinstance(source, str | os.PathLike):
        name, blocks = source_name(source), read_blocks(source)
    else:
        name, blocks = str(getattr(source, "name", "the open file")), read_open_file(source)
    head = next(blocks, b"")
    found, foreign = _recognise(head)
    if foreign:
        raise ValueError(f"{name} is {_FOREIGN[foreign]}")
    if head.startswith(_WIDE) and found in SEQUENCE_FORMATS:
        raise ValueError(f"{name} is saved as UTF-16: save it as UTF-8")
    return Stream(name, found, head, chain([head], blocks))


def open_library(source: Source) -> Iterator[bytes]:
    """The blocks of a file of profiles, unless it is plainly of another kind."""
    name, blocks = source_name(source), read_blocks(source)
    head = next(blocks, b"")
    found, foreign = _recognise(head)
    if foreign == _MODEL:
        raise ValueError(
            f"{name} is a model that is compressed, piped, damaged or given as a library"
        )
    if found in SEQUENCE_FORMATS or foreign not in (None, _PROFILES):
        what = _FOREIGN[foreign] if foreign else "a file of sequences: the model is named first"
        raise ValueError(f"{name} is not a motifier model file, nor a library. It is {what}")
    return whole_lines(chain([head], blocks))


def _recognise(head: bytes) -> tuple[Format, bytes | None]:
    """The format that a first block looks like, and any signature of `_FOREIGN` that it has."""
    is_wide = head.startswith(_WIDE)
    text = head.decode("utf-16", "ignore").encode() if is_wide else head.removeprefix(BOM_UTF8)
    formats = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, text, re.I))
    foreign = (signature for signature in _FOREIGN if re.match(signature, text))
    return next(formats, "delimited"), next(foreign, None)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the errors about it."""
    try:
        yield
    except ValueError as error:
        mark = "," if str(error).startswith("line ") else ":"
        raise ValueError(f"{name}{mark} {error}") from None
