"""An archive is a folder."""

import gzip
import threading

import pytest
from samples import docx, tarred, words, zipped
from support import assert_sound, done, eventually, select, views, words_of, write

from lexspace import Index

MEMBERS = {
    "sea/1900_a.txt": "otters swim",
    "land/1901_b.txt.gz": gzip.compress(b"voles dig", mtime=0),
    "sea/1902_c.docx": docx("<w:p><w:t>herons wade</w:t></w:p>"),
    "sea/1903_d.csv": "text\nfrogs hop\n" + "long " * 300_000,
    "sea/desktop.ini": "[no]",
    "__MACOSX/sea/._a.txt": "no",
}
PACKERS = {"zip": zipped, "tar": tarred, "tgz": lambda x: tarred(x, "gz"), "tar.xz": lambda x: tarred(x, "xz")}


@pytest.mark.parametrize("suffix", PACKERS)
def test_it_gives_what_the_same_folder_does(tmp_path, suffix):
    for name, content in MEMBERS.items():
        write(tmp_path / "loose" / f"books.{suffix}" / name, content)
    write(tmp_path / "packed" / f"books.{suffix}", PACKERS[suffix](MEMBERS))
    for home in (tmp_path / "loose", tmp_path / "packed"):
        with Index(home / "i.duckdb") as index:
            summary = index.ingest(home / f"books.{suffix}", corpus_per_folder=True, name_fields="{year}_{name}")
            assert done(summary) == {"added": 4, "skipped": 1}
            assert done(index.ingest(home / f"books.{suffix}")) == {"unchanged": 4, "skipped": 1}
    assert views(tmp_path / "loose" / "i.duckdb") == views(tmp_path / "packed" / "i.duckdb")


@pytest.mark.parametrize("suffix", ["zip", "tgz"])
def test_members_change_move_and_go_one_by_one(index, corpus, suffix):
    file, pack = corpus / f"a.{suffix}", PACKERS[suffix]
    write(file, pack({"a": "one", "b": "two", "c": "three", "d": "four", "in.zip": zipped({"e": "five"})}))
    assert index.ingest(corpus).added == 5
    write(file, pack({"a": "one", "b": "new", "moved": "three", "in.zip": zipped({"e": "five"})}))
    assert done(index.ingest(corpus)) == {"unchanged": 2, "replaced": 1, "moved": 1, "vanished": 1}
    assert index.ingest(corpus, prune=True).removed == 1
    write(file, file.read_bytes()[:-30])
    assert done(index.ingest(corpus, prune=True)) == {"failed": 1}
    assert index.remove(file / "in.zip" / "e").removed == 1
    assert words_of(index.path) == {"one": 1, "new": 1, "three": 1}
    assert_sound(index)
    assert index.remove(file).removed == 3


def test_a_copy_of_a_member_is_no_move(index, corpus):
    index.ingest(write(corpus / "a.zip", zipped({"a": "one"})))
    assert done(index.ingest(write(corpus / "a", "one"))) == {"added": 1, "held_twice": 1}


def test_a_bad_member_holds_up_no_other_and_nothing_is_unpacked(index, corpus, tmp_path):
    write(corpus / "a.tar", tarred({"../../out.txt": "one", "/root.txt": "two", "bad.txt": b"caf\xe9 "}))
    summary = index.ingest(corpus)
    assert (summary.added, summary.failed) == (2, 1) and not list(tmp_path.parent.rglob("out.txt"))
    assert index.ingest(corpus / "a.tar" / "bad.txt", encoding="latin-1").added == 1
    assert select(index.path, "SELECT path FROM files ORDER BY 1") == [
        (f"corpus/a.tar/{name}.txt",) for name in ("bad", "out", "root")
    ]


def test_a_tar_that_breaks_off_between_members_fails(index, corpus):
    whole = tarred({"a": "one", "b": "two"})
    for content in (whole[:1024], whole[:1024] + b"x" + whole[1025:]):
        assert done(index.ingest(write(corpus / "a.tar", content))) == {"failed": 1}


def test_every_way_in_reads_it(index, corpus):
    file = write(corpus / "a.zip", zipped({"a.html": "<p>one</p>", "b.png": b"\x89PNG", "c": "two"}))
    assert words(file) == ["one", "two"]
    assert index.add_file(file).added == 2
    stop = threading.Event()
    watcher = threading.Thread(target=Index(index.path).watch, args=[corpus], kwargs={"stop": stop})
    watcher.start()
    try:
        eventually(lambda: index.status()[0].files == 2)
        write(file, zipped({"a.html": "<p>one</p>", "c": "two", "d.md": "*three*"}))
        eventually(lambda: index.status()[0].files == 3)
    finally:
        stop.set()
        watcher.join()
    assert words_of(index.path) == {"one": 2, "two": 2, "three": 1}
