import bz2
import gzip
import lzma
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

import motifier
from motifier.io.formats import Stream
from motifier.io.sequences.reader import iter_query_batches

STOCKHOLM = b"""# STOCKHOLM 1.0
#=GF ID   First
#=GF AC   PF00001.7
#=GF CC   Ren\xe9
a/1-4  MK-v
b/2-3  .G.H
#=GC RF xxxx

a/1-4  W.
b/2-3  --
//
# STOCKHOLM 1.0
#=GF ID   Second
a/1-4  GG
//
"""


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "input").write_bytes(content)
        return motifier.read_sequences(tmp_path / "input", **options)

    return read


def triples(records):
    return list(zip(records.ids, records.sequences, records.labels, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        b">a x\r\nMK\r\nV\r\n",
        b">a x\rMK\rV\r",
        b"\xef\xbb\xbf>a x\nMKV\n",
        b"\n\n >a\tx \n\nmk  v\t\n\n",
        b"; a comment\n> a x\n;another\nMK-V.*",
        b"@a x\nMKV\n+\n@@@\n",
        b"@a x\r\nMK\r\nV\r\n+a\r\n+\r\n@@\r\n\r\n",
        b"id,sequence,label\na,mkv,x\n",
        b"My proteins;;\n;;\nID;Family;Sequence\n\na;x;MKV\n;;\n",
        "Entry\tkind\tSequence\r\na\tx\tMKV\r\n".encode("utf-16"),
        b"```csv\nid,sequence,label\n# from the lab, in May\na,MKV,x\n```\n",
    ],
)
def test_files_as_people_save_them(read, content):
    assert triples(read(content)) == [("a", "MKV", "x")]


def test_odd_letters_keep_their_place(read):
    records = read(b">a\nMK*V*\n>b\nMUOBZJXK\n>e\n>a\nACGTNNACGU\n>z")
    assert records.ids == ["a", "b", "e", "a", "z"]
    assert records.sequences == ["MK*V", "MUOBZJXK", "", "ACGTNNACGU", ""]


def test_ids_and_labels_stay_text(read):
    assert read(b">gnl|db|p1 x->y \xe9\nMKV\n").ids == ["gnl|db|p1"]
    records = read(b"id,sequence,label\n001,MK,1.1\nNA,MV,1.10\n")
    assert triples(records) == [("001", "MK", "1.1"), ("NA", "MV", "1.10")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b">z\nA\n\n>a\nMKV>b\nGHW\n", r"input, line 5: '>'.*joined"),
        (b"@a\nACGT\n+\n!!\n", "line 1: .*quality"),
        (b"# STOCKHOLM 1.0\na MKV\n", "truncated"),
        (">a\nMKV\n".encode("utf-16"), "UTF-16"),
        (b"width,height\n1,2\n", "'sequence' column"),
        (b"id,sequence\na,MK\nb,MK\nc,MK,x\n", "line 4: 3 cells"),
        (b">a\n;note\n\nMK\n7V\n", "line 5: '7' is not a residue"),
        (b"@a\nAC\n+\n!!!\n", "line 1: .*quality"),
        (b"@a\nAC\n+\n!!\nAC\n", "line 5: .*must start with '@'"),
        (b"# STOCKHOLM 1.0\na MK\nb MV\na GG\n//\n", "line 2: 'a' names 2 lines"),
        (b"# STOCKHOLM 1.0\na MK\n# STOCKHOLM 1.0\n", "line 3: .*lacks its '//'"),
        (b"id,sequence\na,MK\nb,M7\nc,MV\n", "line 3: '7' is not a residue"),
        (b"id,sequence\na,MK\nid,sequence\nb,MV\n", "line 3: this repeats the header"),
        (b"id,sequence,label\na,MK,x\nFrom UniProt\n", "line 3: one cell under 3 headings"),
        (b'id,sequence,label\na,MK,"x\nb,MV,"y\n', "line 2: a quotation mark is not closed"),
        (b"a,%b,x\nb,%b,y\n" % (b"MKV" * 10, b"GHW" * 10), "add a header"),
    ],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_stockholm_gives_one_class_per_alignment(read):
    records = read(STOCKHOLM)
    expected = [("a/1-4", "MKVW", "PF00001"), ("b/2-3", "GH", "PF00001"), ("a/1-4", "GG", "Second")]
    assert triples(records) == expected
    for labels in records.labels, records.labels[:1], records.labels.copy():
        assert labels.names["PF00001"] == "First"


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_joined_compressed_files_are_read_whole_and_truncated_ones_refused(read, tmp_path, suffix):
    with xopen(tmp_path / f"part.{suffix}", "wb") as file:
        file.write(b">a x\nMKV\n" * 50)
    part = (tmp_path / f"part.{suffix}").read_bytes()
    assert len(read(part + part)) == 100
    with pytest.raises(ValueError, match="truncated"):
        read(part + part[:-9])


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_standard_input(cli, compress):
    mined = cli("mine", "-", "--min-support", 1, stdin=compress(b">a x\nMK\n>b x\nKV\n"))
    assert mined.stdout.splitlines()[1:] == ["x\tK\t1\t1\t1"]


records = st.lists(st.tuples(st.text("ab|>", max_size=3), st.text("MKV", max_size=9)), min_size=1)


def as_fasta(records):
    return [line for name, body in records for line in (f">{name}", body[:4], body[4:])]


def as_fastq(records):
    def lines(name, body):
        return f"@{name}", body[:4], body[4:], "+", "@" * len(body[:2]), "+" * len(body[2:])

    return [line for record in records for line in lines(*record)]


def as_stockholm(records):
    def lines(name, body):
        return f"{name} -{body[:4]}.", "#=GC RF xx", "", f"{name}\t{body[4:].lower()}-", "//"

    return [line for record in records for line in lines(*record)]


@pytest.mark.parametrize("spell", [as_fasta, as_fastq, as_stockholm])
@given(records, st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), st.integers(1, 30))
def test_block_boundaries_do_not_matter(spell, records, end, size):
    records = [(f"s{name}", body) for name, body in records]
    text = "".join(line + end for line in spell(records)).encode()

    def read(text):
        blocks = (text[i : i + size] for i in range(0, len(text), size))
        return motifier.read_sequences(Stream("blocks", spell.__name__[3:], b"", blocks))

    found = read(text)
    assert list(zip(found.ids, found.sequences, strict=True)) == records
    with pytest.raises(ValueError, match=f"line {len(text.splitlines()) + 1}:"):
        read(text + b"%")


@settings(max_examples=400)
@given(st.sampled_from([b">", b"@", b"# STOCKHOLM 1.0\n", b"id,sequence\n", b""]), st.data())
def test_damaged_files_are_read_or_refused(tmp_path_factory, start, data):
    pieces = st.sampled_from([*b'> @ + // #=GF AC MKV , ; " \xff \0 1'.split(), b" ", b"\n", b"\r"])
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(start + b"".join(data.draw(st.lists(pieces))))
    try:
        records = motifier.read_sequences(path)
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        assert len(records.ids) == len(records.sequences) == len(records.labels)


def test_batches_hold_the_same_records(tmp_path):
    path = tmp_path / "many.fasta"
    path.write_text("".join(f">{i} c{i % 3}\n{'MKV' * 200}\n" for i in range(5000)))
    batches = list(motifier.iter_sequences([path, path], batch_size=3000))
    assert [len(batch) for batch in batches] == [3000, 3000, 3000, 1000]
    whole = triples(motifier.read_sequences(path))
    assert [triple for batch in batches for triple in triples(batch)] == whole * 2


def test_label_sources(read, tmp_path):
    fasta = b">sp|P1|X kinase GN=abc\nMK\n>b lyase\nMV\n"
    table = tmp_path / "labels.csv"
    table.write_text("id,first,second\nP1,PF00001.2,u\nb,,v\n")
    assert read(fasta, labels="filename").labels == ["input", "input"]
    assert read(fasta, label_regex=r"GN=(\w+)").labels == ["abc", ""]
    with pytest.raises(ValueError, match="3 columns: name the labels' with --label-column"):
        read(fasta, labels=table)
    assert read(fasta, labels=table, label_column="first").labels == ["PF00001", ""]
    assert read(fasta, labels=table, label_column="second").labels == ["u", "v"]
    with pytest.raises(ValueError, match="two records have the id"):
        read(fasta + fasta, labels=table, label_column="first")
    for text in ("b\tv\nP1\tu\n", "Class;ID\nu;P1\nv;b\n", "id,length,label\nP1,2,u\nb,2,v\n"):
        table.write_text(text)
        assert read(fasta, labels=table).labels == ["u", "v"]
    with pytest.raises(ValueError, match="no label for any id, such as 'z'"):
        read(b">z\nMK\n", labels=table)


def test_descriptions_are_not_trained_on(read):
    records = read(b">a a kinase\nMK\n>b a lyase\nMV\n")
    with pytest.raises(ValueError, match=r"descriptions.*--label-regex"):
        motifier.BSCClassifier().fit(records.sequences, records.labels)
    for labels in records.labels[:2], records[:].labels, records.labels[:1] + records.labels[1:]:
        with pytest.raises(ValueError, match="descriptions"):
            motifier.BSCClassifier().fit(records.sequences, labels)


@pytest.mark.parametrize(
    ("name", "count", "first", "label", "trainable"),
    [
        ("Pfam-A.seed.9families.sto", 451, "A0A2P8DBI9_9BACT/4-368", "PF21734", True),
        ("rfam2.seed.txt", 13, "AL627272.1/127686-127830", "RF00101", True),
        ("balifam_PF00018_ref.afa", 20, "ABL_DROME", "", False),
        ("example.fastq", 3, "EAS54_6_R1_2_1_413_324", "", False),
        ("interpro_Kringle.fasta", 97, "A0A7J6K144|reviewed|Cysteine", "repeat", False),
        ("pfam_split.csv", 300, "1", "PF13649", True),
        ("uniprot_yeast.tsv", 300, "P39714", "1.1.1.4", True),
        ("uniprotkb_BCL2_human.fasta.gz", 300, "tr|A0A0S2Z391|A0A0S2Z391_HUMAN", "BCL2", False),
    ],
)
def test_real_downloads(data, name, count, first, label, trainable):
    records = motifier.read_sequences(data / "as-downloaded" / name)
    assert (len(records), records.ids[0]) == (count, first)
    assert records.labels[0].startswith(label)
    assert all(sequence.isalpha() and sequence.isupper() for sequence in records.sequences)
    assert (records.labels.problem is None) == trainable


lines = st.lists(st.sampled_from(["MKV", "mkv", "MK", "MK*", "*", "", "M-V", "MK>", "M7V", "#KV"]))
headers = st.sampled_from(["a", " a x\t", "ss_pred", "P1;a", "a\0", "a " + "MKVW" * 5])


@pytest.mark.parametrize("format", ["fasta", "fastq"])
@given(st.lists(st.tuples(headers, lines, st.integers(-1, 0))))
def test_plain_records_are_read_as_line_by_line(format, records):
    def spell(header, body, missing):
        if format == "fasta":
            return [f">{header}", *body]
        return [f"@{header}", *body[:2], "+", "!" * (len("".join(body[:2])) + missing)]

    def outcome(blocks):
        try:
            return triples(motifier.read_sequences(Stream("input", format, b"", iter(blocks))))
        except ValueError as error:
            return str(error)

    text = [f"{line}\n".encode() for record in records for line in spell(*record)]
    assert outcome([b"".join(text)]) == outcome(text)


@pytest.mark.parametrize("spell", [as_fasta, as_fastq])
@given(records, st.slices(4))
def test_queries_are_those_that_are_read_as_strings(spell, records, part):
    text = "".join(f"{line}\n" for line in spell([(f"s{a} d{b}", b) for a, b in records])).encode()

    def stream():
        return Stream("input", spell.__name__[3:], b"", iter([text]))

    whole, batches = motifier.read_sequences(stream()), list(iter_query_batches(stream()))
    for name, expected in [("ids", whole.ids), ("descriptions", [f"d{b}" for _, b in records])]:
        columns = [getattr(batch, name) for batch in batches]
        assert [
            cell for column in pickle.loads(pickle.dumps(columns)) for cell in column
        ] == expected
        assert (columns[0][part], columns[-1][-1]) == (list(columns[0])[part], expected[-1])
    packed = [batch.for_model("protein") for batch in batches]
    assert [text for batch in packed for text in batch.texts()] == whole.sequences
