import gzip
import os
import shlex
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import VIEWS, assert_sound, documents_of, done, run, select, topical, vectors, views, words_of, write

from lexspace import Index, InputError, NotFoundError, UsageError

NAMES = st.sampled_from(["a/1.txt", "a/2.txt", "b/1.txt", "b/2.txt"])
TEXTS = st.lists(st.sampled_from(["x", "y", "z", "Q", "rare", "\n"]), max_size=25).map(" ".join)
STEPS = st.one_of(
    st.tuples(st.sampled_from(["write", "append"]), NAMES, TEXTS),
    st.tuples(st.sampled_from(["move", "copy", "remove", "delete"]), NAMES, NAMES),
)


def files_of(index):
    return select(index.path, "SELECT corpus, path, documents FROM files ORDER BY path")


def build(path, corpus):
    index = Index(path)
    index.ingest(corpus, unit="line", corpus_per_folder=True, window=3)
    index.space_add("random", "random", dimensions=20, min_count=2, order="position")
    return index


def apply(index, corpus, action, name, other):
    path = corpus / name
    if action in ("write", "append"):
        write(path, (path.read_text() if action == "append" and path.exists() else "") + other)
    elif path.exists() and action in ("move", "copy"):
        content = path.read_bytes()
        if action == "move":
            path.unlink()
        write(corpus / other, content)
    elif path.exists():
        path.unlink()
        if action == "remove" and any(row[1] == f"corpus/{name}" for row in files_of(index)):
            index.remove(path)


@settings(max_examples=12)
@given(st.lists(st.lists(STEPS, min_size=2, max_size=5), min_size=2, max_size=4))
def test_any_history_ends_as_a_fresh_build(tmp_path_factory, rounds):
    folder = tmp_path_factory.mktemp("history")
    corpus = write(folder / "corpus" / "anchor.txt", "x y").parent
    write(corpus / "a/1.txt", "x y z x y z\nx z")
    write(corpus / "b/1.txt", "z z rare y")
    index = build(folder / "lived.duckdb", corpus)
    for steps in rounds:
        for step in steps:
            apply(index, corpus, *step)
        index.ingest(corpus, prune=True)
    assert_sound(index)
    fresh = build(folder / "fresh.duckdb", corpus)
    assert vectors(index.path).keys() == vectors(fresh.path).keys()
    index.space_refit("semantic", fresh=True)
    names = (*VIEWS, "vectors", "index_vectors")
    assert views(index.path, names) == views(fresh.path, names)


def test_a_second_run(index, corpus):
    for name in "abcd":
        write(corpus / name, f"text of {name}")
    assert done(index.ingest(corpus)) == {"added": 4}
    before = index.path.stat().st_mtime_ns
    assert done(index.ingest(corpus)) == {"unchanged": 4}
    assert index.path.stat().st_mtime_ns == before

    times = (corpus / "a").stat()
    write(corpus / "a", "text of A")
    os.utime(corpus / "a", ns=(times.st_atime_ns, times.st_mtime_ns))
    (corpus / "b").rename(corpus / "b2")
    (corpus / "c").unlink()
    shutil.copy(corpus / "d", corpus / "d2")
    expected = {"added": 1, "replaced": 1, "moved": 1, "unchanged": 1, "vanished": 1}
    assert done(index.ingest(corpus, dry_run=True)) == expected
    assert index.path.stat().st_mtime_ns == before
    assert done(index.ingest(corpus)) == {**expected, "held_twice": 1}
    status = index.status()[0]
    assert (status.files, status.vanished, status.held_twice, status.last_change["moved"]) == (5, 1, 1, 1)
    assert done(index.ingest(corpus, prune=True))["removed"] == 1
    assert index.status()[0].vanished == 0


def test_rotating_a_log_neither_loses_nor_doubles_it(index, corpus):
    index.ingest(write(corpus / "app.log", "first day").parent, corpus="logs")
    write(corpus / "app.log.1.gz", gzip.compress(b"first day"))
    write(corpus / "app.log", "second day")
    assert done(index.ingest(corpus)) == {"added": 1, "moved": 1}
    assert documents_of(index.path) == [["second", "day"], ["first", "day"]]
    assert {row[0] for row in files_of(index)} == {"logs"}


def test_options_stay_with_files_and_folders(index, corpus):
    write(corpus / "a.txt", "caf\xe9\ntwo".encode("latin-1"))
    index.ingest(corpus, corpus="news", unit="line", encoding="latin-1")
    write(corpus / "deep" / "b.txt", "d\xe9j\xe0\nvu\nagain".encode("latin-1"))
    index.ingest(corpus / "deep" / "b.txt")
    assert files_of(index) == [("news", "corpus/a.txt", 2), ("news", "corpus/deep/b.txt", 3)]
    assert done(index.ingest(corpus / "a.txt", corpus="old")) == {"moved": 1}
    assert done(index.ingest(corpus, unit="file")) == {"replaced": 2}
    assert files_of(index) == [("old", "corpus/a.txt", 1), ("news", "corpus/deep/b.txt", 1)]
    with pytest.raises(InputError, match="--window 10"):
        index.ingest(corpus, window=3)
    assert_sound(index)


def test_a_renamed_folder_keeps_its_options(index, corpus, tmp_path):
    write(corpus / "news" / "a", "one\ntwo")
    index.ingest(corpus, unit="line", corpus_per_folder=True)
    write(corpus.rename(tmp_path / "renamed") / "blogs" / "b", "three\nfour")
    assert done(index.ingest(tmp_path / "renamed")) == {"added": 1, "moved": 1}
    assert files_of(index) == [("blogs", "renamed/blogs/b", 2), ("news", "renamed/news/a", 2)]


def test_an_index_and_its_corpus_move_together(tmp_path):
    write(tmp_path / "here" / "text" / "a.txt", "some words")
    Index(tmp_path / "here" / "i.duckdb").ingest(tmp_path / "here" / "text")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    assert done(Index(tmp_path / "there" / "i.duckdb").ingest(tmp_path / "there" / "text")) == {"unchanged": 1}


def test_prune_spares_an_empty_or_missing_folder_and_all_others(index, tmp_path):
    for name in ("mounted/a", "other/b", "other/c"):
        write(tmp_path / name, name)
    index.ingest([tmp_path / "mounted", tmp_path / "other"])
    (tmp_path / "mounted/a").unlink()
    (tmp_path / "other/b").unlink()
    assert done(index.ingest(tmp_path / "mounted", prune=True)) == {"vanished": 1}
    write(tmp_path / "mounted/Thumbs.db", b"\0\1")
    assert done(index.ingest(tmp_path / "mounted", prune=True)) == {"vanished": 1, "skipped": 1}
    shutil.rmtree(tmp_path / "mounted")
    with pytest.raises(NotFoundError):
        index.ingest(tmp_path / "mounted", prune=True)
    assert len(files_of(index)) == 3


def test_a_file_that_fails_midway_keeps_its_earlier_version(index, corpus):
    index.ingest(write(corpus / "a.txt", "early version"))
    write(corpus / "a.txt", b"later words " * 400_000 + b"\xff")
    write(corpus / "b.txt", "other file")
    assert done(index.ingest(corpus)) == {"added": 1, "failed": 1}
    assert documents_of(index.path) == [["early", "version"], ["other", "file"]]
    assert_sound(index)


def test_remove(index, corpus):
    write(corpus / "keep" / "a.txt", topical(0))
    write(corpus / "drop" / "b.txt", topical(1, extra={"secretive": ("sea",)}))
    index.ingest(corpus, corpus_per_folder=True)
    index.space_add("random", "random", dimensions=40)
    for arguments, error in (
        ({}, UsageError),
        ({"paths": "nowhere"}, NotFoundError),
        ({"corpus": "none"}, NotFoundError),
    ):
        with pytest.raises(error):
            index.remove(**arguments)
    assert index.remove(corpus="drop", dry_run=True).removed == 1
    assert index.neighbours("secretive")
    index.remove(corpus="drop")
    assert "secretive" not in repr(views(index.path, (*VIEWS, "vectors", "index_vectors")))
    assert "secretive" not in [row.word for row in index.neighbours("wave", n=100)]
    index.remove(corpus)
    assert not any(views(index.path, (*VIEWS, "vectors", "index_vectors")).values())
    with pytest.raises(NotFoundError, match="no vectors yet"):
        index.neighbours("wave")
    assert_sound(index)


@pytest.mark.parametrize(
    ("name", "whole", "broken"),
    [
        ("a.json", '[{"text": "a"}, {"text": "b"}]', '[{"text": "a"}, {"text": "b"},]'),
        ("a.json", '[{"text": "a"}, {"text": "b"}]', '[{"text": "a"}, {"te'),
        ("a.json", '["a", "b"]', '["a", "é'.encode()[:-1]),
        ("a.json", '[\n{"text": "a"},\n{"text": "b"}\n]', '[\n{"text": "c"}\n'),
        ("a.jsonl", '{"text": "a b"}', '{"text": "a b"},'),
        ("a.jsonl", '{"text": "a b"}', '{"text": "a é'.encode()[:-1]),
        ("a.csv", "id,text\n1,a b\n", 'id,text\n1,"a b'),
        ("a.conllu", "1\ta\ta\tX\tX\t_\t0\troot\n\n1\tb\tb\tX\tX\t_\t0\troot\n", "<html>\n<p>Not found</p>\n"),
    ],
)
def test_a_file_that_cannot_be_parsed_keeps_its_documents(index, corpus, name, whole, broken):
    index.ingest(write(corpus / name, whole))
    assert done(index.ingest(write(corpus / name, broken))) == {"failed": 1}
    assert (words_of(index.path), index.status()[0].failed) == ({"a": 1, "b": 1}, 1)


def test_status_says_that_a_last_line_waits(index, corpus):
    write(corpus / "log.jsonl", '{"text": "one"}\n{"text": "tw')
    assert done(index.ingest(corpus)) == {"added": 1, "waiting": 1}
    assert done(index.ingest(corpus)) == {"unchanged": 1, "waiting": 1}
    (problem,) = index.status()[0].problems
    assert problem["outcome"] == "waiting" and "line 2" in problem["reason"]
    write(corpus / "log.jsonl", '{"text": "one"}\n{"text": "two"}')
    index.ingest(corpus)
    assert (words_of(index.path), index.status()[0].problems) == ({"one": 1, "two": 1}, [])


def test_the_advice_about_an_encoding_is_for_that_file_alone(index, corpus):
    write(corpus / "good.txt", "café")
    write(corpus / "it's old.txt", "don’t déjà".encode("cp1252"))
    (problem,) = index.ingest(corpus, corpus="mixed").problems
    run(*shlex.split(problem["reason"].split("`")[1])[1:])
    assert select(index.path, "FROM corpus_words ORDER BY 2") == [("mixed", w, 1) for w in ("café", "don't", "déjà")]
    assert done(index.ingest(corpus)) == {"unchanged": 2}


def test_an_encoding_on_a_folder_leaves_sound_files_alone(index, corpus):
    write(corpus / "good.txt", "café")
    write(corpus / "edited.txt", "plain")
    write(corpus / "turned.txt", "plain")
    write(corpus / "old.txt", "don’t".encode("cp1252"))
    index.ingest(corpus)
    write(corpus / "edited.txt", "naïve")
    write(corpus / "turned.txt", "déjà".encode("cp1252"))
    assert done(index.ingest(corpus, encoding="latin-1")) == {"added": 1, "replaced": 2, "unchanged": 1}
    write(corpus / "later.txt", "crème")
    index.ingest(corpus)
    assert set(words_of(index.path)) == {"café", "naïve", "déjà", "don't", "crème"}
    index.ingest(corpus / "good.txt", encoding="latin-1")
    assert "cafã" in words_of(index.path)


def test_names_that_are_not_utf8_stop_nothing(index, corpus):
    odd = os.fsdecode(b"caf\xe9")
    for name in (f"{odd}.txt~", f"{odd}.txt", f"{odd}/in.txt", "good.txt", "../outside.txt"):
        write(corpus / name, ascii(name))
    (corpus / f"{odd}.gone").symlink_to("nowhere")
    (corpus / f"{odd}.link").symlink_to("../outside.txt")
    expected = {"skipped": 2, "failed": 2}
    assert done(index.ingest(corpus, corpus_per_folder=True)) == {"added": 2, **expected}
    assert done(index.ingest([corpus, corpus / odd], prune=True)) == {"unchanged": 2, **expected}
    assert index.remove(corpus).removed == 2 and index.status()[0].problems == []


@pytest.mark.parametrize("rule", ["words", "whitespace"])
@pytest.mark.parametrize("size", [16_001, 20_000, 3_000_000])
def test_a_word_past_the_limit_is_left_out_and_reported(index, corpus, rule, size):
    long, longest = ("ac'gt" * size)[: size - 1] + "a", "z" * 16_000
    write(corpus / "book.txt", f"{long} before {long} after {longest}\n{long}")
    (problem,) = index.ingest(corpus, tokens=rule).problems
    assert problem["outcome"] == "partial" and "3 words longer than the limit of 16,000" in problem["reason"]
    assert documents_of(index.path) == [["before", "after", longest]]
    assert_sound(index)
