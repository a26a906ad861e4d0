"""Tells an input's format from its first bytes, so that pipes and odd file names work."""

from __future__ import annotations

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from motifier.io.streams import Source, read_blocks, source_name

Format = Literal["empty", "fasta", "fastq", "stockholm", "arff", "delimited"]

_SIGNATURES: dict[Format, bytes] = {
    "empty": rb"\s*\Z",
    "stockholm": rb"\s*#\s*STOCKHOLM",
    "fasta": rb"[\s\0]*(?:[;#][^\r\n]*[\r\n]\s*+)*+>",
    "arff": rb"\s*(?:%[^\r\n]*[\r\n]\s*+)*+@(?:relation|attribute)\s",
    # A table's first heading may start so too, but then its second line has cells.
    "fastq": rb"\s*@(?![^\r\n]*[\r\n]+[^,;\t\r\n]*[,;\t]+\S)",
}

# What else is given by mistake, by how it starts.
_FOREIGN = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a spreadsheet or a zip archive: save it as CSV, or unpack it",
    rb"(?s).{257}ustar[\0 ]": "a tar archive: unpack it",
    rb'(?s).{8}\{"__metadata__"': "a model file, not data",
    rb"LOCUS {2}": "a GenBank file: convert it to FASTA",
    rb"ID {3}.* (AA|BP)\.": "a UniProt or EMBL flat file: download or convert it as FASTA",
    rb"(CLUSTAL|MUSCLE) .*alignment": "a Clustal alignment: convert it to FASTA or Stockholm",
    rb"#NEXUS": "a NEXUS file: convert it to FASTA or Stockholm",
    rb"HMMER[23][./]\w +\[": "a file of HMMER profiles: give the alignments they were built from",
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


def open_stream(source: Source | Stream) -> Stream:
    """Open a file or standard input, compressed or not, and recognise its format."""
    if isinstance(source, Stream):
        return source
    name, blocks = source_name(source), read_blocks(source)
    head = next(blocks, b"")
    is_wide = head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    text = head.decode("utf-16", "ignore").encode() if is_wide else head.removeprefix(BOM_UTF8)
    for signature, what in _FOREIGN.items():
        if re.match(signature, text):
            raise ValueError(f"{name} is {what}")
    formats = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, text, re.I))
    found: Format = next(formats, "delimited")
    if is_wide and found in ("fasta", "fastq", "stockholm"):
        raise ValueError(f"{name} is saved as UTF-16: save it as UTF-8")
    return Stream(name, found, head, chain([head], blocks))


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the errors of a parser, which start with the line."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}, {error}") from None
