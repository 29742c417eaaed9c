import bz2
import csv
import gzip
import lzma
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import data, documents_of, run, select, write
from xopen import xopen

from lexspace import InputError, UsageError
from lexspace.text.documents import ReadingOptions
from lexspace.text.reading import Reading, read_documents
from lexspace.text.words.rule import WORDS

CLEAN = "one café\ntwo three\n"
LINES = ["one café", "two three"]


def read(path, **options):
    return [document.text for _, document in read_documents([path], options, WORDS)[0]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.txt", CLEAN.replace("\n", "\r\n")),
        ("cr.txt", CLEAN.replace("\n", "\r")),
        ("bare", CLEAN.rstrip()),
        ('it\'s "é" here.txt', "\n \n" + CLEAN.replace("\n", "\n\t\u00a0\n\n")),
        ("bom.txt", CLEAN.encode("utf-8-sig")),
        ("le.txt", CLEAN.encode("utf-16")),
        ("be.txt", ("\ufeff" + CLEAN).encode("utf-16-be")),
        ("a.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.bz2", bz2.compress(CLEAN.encode())),
        ("a.xz", lzma.compress(CLEAN.encode())),
        ("unmarked", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.jsonl", '{"id": 1, "text": "one caf\\u00e9"}\r\n\r\n{"text": "two three"}'),
        ("records", '{"id": 1, "text": "one café"}\n{"text": "two three"}\n{"text": "half wri'),
        ("a.jsonl.1", '{"text": "one café"}\n{"text": "two three"}\n{"text": "é'.encode()[:-1]),
        ("a.json", '[\n {"Text": "one café"},\n {"Text": "two three"}\n]'),
        ("a.csv", 'id,text\n1,one café\n2,"two three"\n'),
        ("b.csv", "\ufeffsep=;\r\nMy title;\r\nText;id\r\none café;1\r\n;\r\ntwo three;2\r\n"),
        ("a.tsv", "id\ttext\n1\tone café\n2\ttwo three\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value and "\r" not in value else "",
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert read(write(tmp_path / name, content), unit="line") == LINES


def test_zstandard(tmp_path):
    with xopen(tmp_path / "a.zst", "wb", threads=0) as file:
        file.write(CLEAN.encode())
    assert read(tmp_path / "a.zst", unit="line") == LINES


def test_units(tmp_path):
    file = write(tmp_path / "a.txt", "a\nb\n \n\nc\n")
    assert [[text.split() for text in read(file, unit=unit)] for unit in ("file", "paragraph")] == [
        [["a", "b", "c"]],
        [["a", "b"], ["c"]],
    ]


def test_a_wrong_encoding_is_named_with_its_place(tmp_path):
    file = write(tmp_path / "old.txt", "fine\nit’s café\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"old\.txt.*line 2, byte 7.*--encoding"):
        read(file)
    assert read(file, encoding="windows-1252") == ["fine\nit’s café\n"]


def test_quotes(tmp_path):
    assert read(write(tmp_path / "one.csv", 'text\na, b\n"c, d"\n')) == ["a, b", "c, d"]
    assert read(write(tmp_path / "a.csv", 'text,id\n"a, ""b""\nc",1\n')) == ['a, "b"\nc']
    assert read(write(tmp_path / "a.tsv", 'text\tid\n"Hi," she said\t1\n"open\t2\nplain\t3\n')) == [
        '"Hi," she said',
        '"open',
        "plain",
    ]


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", '{"title": "x", "body": "y"}\n'), ("a.csv", "title,body\nx,y\n")]
)
def test_an_unclear_field_lists_the_fields(tmp_path, name, content):
    file = write(tmp_path / name, content)
    with pytest.raises(InputError, match=r"title, body.*--field"):
        read(file)
    assert read(file, field="body") == ["y"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}\n{broken\n{"text": "c"}\n{"text": "\\ud800"}\n'),
        ("a.csv", 'id,text\n1,a\n2,"never closed\n3,b\n4,too,many\n5,c\n'),
    ],
)
def test_bad_records_are_left_out_by_line(tmp_path, name, content):
    reading = Reading(str(write(tmp_path / name, content)), ReadingOptions(), WORDS)
    assert [document.text for document in reading.whole_documents()] == ["a", "b", "c"]
    assert "line 3" in str(reading.omitted) and "line 5" in str(reading.omitted)


def test_what_is_not_text_is_skipped_and_one_bad_file_holds_up_no_other(corpus):
    write(corpus / "good.txt", "good words")
    write(corpus / "paper.pdf", "%PDF-1.7 words")
    write(corpus / "blob", b"\x01\x00\xff words")
    write(corpus / "good.txt~", "backup words")
    write(corpus / ".hidden" / "a.txt", "hidden words")
    write(corpus / "cut.gz", gzip.compress(os.urandom(3000).hex(" ").encode())[:2000])
    write(corpus / "empty.txt", "")
    os.mkfifo(corpus / "pipe")
    (corpus / "loop").symlink_to(corpus)
    (corpus / "alias.txt").symlink_to("good.txt")
    for _ in range(2):
        notes = run("ingest", corpus, corpus / "good.txt", "--index", corpus / "own.duckdb", status=1).stderr
        assert all(name in notes for name in ("paper.pdf", "blob", "good.txt~", "cut.gz", "pipe", "own.duckdb"))
        assert "hidden" not in notes
        assert documents_of(corpus / "own.duckdb") == [["good", "words"]]
    assert select(corpus / "own.duckdb", "SELECT path FROM files ORDER BY 1") == [
        ("empty.txt",),
        ("good.txt",),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "id,type,body\n1,photo,hi\n2,text,hello\n3,photo,there\n",
        ",type,body\n\n2,text,hello\n",
        '"type","body"\n"1","text","hello"\n',
        "id,body\n1,a;text;b\n",
        'id,body\n1,"some\ntext\nhere"\n',
        "body\nsome\ntext\nhere\n",
    ],
)
def test_a_row_is_never_taken_for_the_header(tmp_path, content):
    file = write(tmp_path / "a.csv", content)
    with pytest.raises(InputError, match=r"fields are: .*body"):
        read(file)


@given(
    st.lists(st.lists(st.sampled_from(['"', "a", "b c", '""', ","]), max_size=4).map("".join), max_size=8), st.data()
)
def test_unquoted_rows_stay_apart(tmp_path_factory, texts, chance):
    rows = chance.draw(st.sampled_from(["{}\t{}\n", "{1}\t{0}\n", "{0}\t{1}\tlabel\n"]))
    content = rows.format("id", "text") + "".join(rows.format(n, text) for n, text in enumerate(texts))
    found = read(write(tmp_path_factory.mktemp("rows") / "a.tsv", content))
    assert [text.replace('"', "") for text in found] == [text.replace('"', "") for text in texts]


@given(st.lists(st.text('ab ",\n', min_size=1).map(lambda text: f"x{text}"), max_size=5), st.data())
def test_quoted_rows_stay_whole(tmp_path_factory, texts, chance):
    names = chance.draw(st.sampled_from([["text"], ["id", "text"], ["text", "id"], ["id", "text", "label"]]))
    path = tmp_path_factory.mktemp("rows") / "a.tsv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, names, "7", delimiter="\t")
        writer.writeheader()
        writer.writerows({"text": text} for text in texts)
    assert read(path) == texts


@pytest.mark.parametrize("row", ["{0}\t{1}\n", "{1}\n"])
def test_the_treebanks_sentences_are_a_row_each(tmp_path, row):
    (source,) = data("conllu").glob("*.conllu*")
    with xopen(source) as file:
        texts = [line[9:-1] for line in file if line.startswith("# text = ")]
    content = row.format("id", "text") + "".join(row.format(*item) for item in enumerate(texts))
    assert len(read(write(tmp_path / "a.tsv", content))) == len(texts) == 2001


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress, gzip.compress])
def test_several_streams_are_read_whole_or_fail(tmp_path, compress):
    first, second = compress(b"one " * 400_000), compress(b"two")
    for padding in (b"", bytes(4), bytes(3_000_000)):
        assert read(write(tmp_path / "a", first + padding + second + padding)) == ["one " * 400_000 + "two"]
    for damaged in (b"??" + second[2:], second[:14] + bytes(8) + second[22:], second[:-5], second[:1]):
        with pytest.raises(InputError, match="damaged"):
            read(write(tmp_path / "a", first + damaged))


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("latin-1", "cp1252", "don’t"),
        ("ISO_8859_1", "cp1252", "don’t"),
        ("ascii", "cp1252", "café"),
        ("gb2312", "gbk", "镕"),
        ("x-sjis", "cp932", "①"),
        ("cp437", "cp437", "café"),
    ],
)
def test_encodings_are_named_as_on_the_web(tmp_path, name, codec, text):
    assert read(write(tmp_path / "a", text.encode(codec)), encoding=name) == [text]


def test_a_field_is_obeyed_or_refused(index, corpus):
    prose = write(corpus / "prose.txt", "Body, mind\nand more words\nthan that\n")
    for attempt in (lambda: read(prose, field="body"), lambda: index.ingest(corpus, field="body")):
        with pytest.raises(UsageError, match="--field"):
            attempt()
    assert not index.path.exists()
    write(corpus / "sheet.txt", "id\tbody\r\n1\totters swim\r\n".encode("utf-16"))
    index.ingest(corpus, field="body")
    assert documents_of(index.path) == [["body", "mind", "and", "more", "words", "than", "that"], ["otters", "swim"]]


def test_a_first_line_that_is_an_array_costs_only_that_line(tmp_path):
    assert read(write(tmp_path / "a.jsonl", '[1, 2]\n{"text": "a"}\n{"text": "b"}\n')) == ["a", "b"]
