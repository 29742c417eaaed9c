import bz2
import gzip
import lzma
import os

import pytest
from support import documents_of, run, select, write
from xopen import xopen

from lexspace import InputError
from lexspace.ingest.readers.documents import Reading, read_documents
from lexspace.store.files import ReadingOptions

CLEAN = "one café\ntwo three\n"
LINES = ["one café", "two three"]


def read(path, **options):
    return read_documents(path, ReadingOptions(**options), "words")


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
    reading = Reading(str(write(tmp_path / name, content)), ReadingOptions(), "words")
    assert [text for _, text in reading.passages()] == ["a", "b", "c"]
    assert "line 3" in str(reading.bad) and "line 5" in str(reading.bad)


def test_a_word_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit of 16,000"):
        read(write(tmp_path / "dna.txt", "acgt" * 100_000))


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
