"""The upgrade of an index that the first release wrote."""

import json
import shutil
import subprocess
import sys
import time

import duckdb
import numpy as np
import pytest
from samples import pdf
from support import PROGRAM, ROOT, VIEWS, assert_sound, conll, run, select, topical, unprivileged, views, write

from lexspace import Index, LexspaceError
from lexspace.migrations import runner

RELEASE = "2a491b9"
FILLING = """
import json, sys
from lexspace import Index
index = Index("earlier.duckdb")
index.ingest("text/old", unit="line", corpus="old")
index.ingest(["text/new.jsonl"], field="body", corpus="new")
index.ingest(["text/parsed.conll", "text/gone.txt"])
index.space_add("random", "random", index_vectors="given.json", exclude_words="stop.txt")
index.space_add("density", "density", dimensions=8)
index.space_add("cdt", "cdt", min_count=1)
index.import_vectors("vectors.txt", "imported")
index.remove("text/gone.txt")
asked = [index.neighbours(word, space=space) for space, word in json.loads(sys.argv[1])]
print(json.dumps([[[row.word, row.score] for row in rows] for rows in asked]))
"""
ASKED = [("semantic", "wave"), ("random", "wave"), ("density", "wave"), ("cdt", "dog"), ("imported", "Cat")]


def inputs(folder):
    for number in range(2):
        write(folder / "text" / "old" / f"{number}.txt", topical(number) + "long " * 3_000)
    write(folder / "text" / "new.jsonl", "".join(json.dumps({"body": x}) + "\n" for x in topical(5).splitlines()))
    sentences = [[(noun, 2, "nsubj"), (verb, 0, "root")] for noun in ("dog", "cat") for verb in ("run", "eat")]
    write(folder / "text" / "parsed.conll", conll([sentences, sentences[:3]]))
    write(folder / "text" / "gone.txt", topical(9, 3))
    write(folder / "given.json", '{"dimensions": 50, "vectors": {"boat": {"plus": [1], "minus": [2]}}}')
    write(folder / "stop.txt", "the\n")
    write(folder / "vectors.txt", "3 2\nCat 1 0\ndog 1 1\nsea 0 1\n")


def unpack_release(folder):
    archive = subprocess.run(["git", "-C", ROOT, "archive", "--prefix=lexspace/", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip("the first release is not in this checkout's history")
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The index, without the files that it was made from, and the neighbours that it gave."""
    unpack_release(folder := tmp_path_factory.mktemp("released"))
    inputs(folder)
    answers = run(FILLING, json.dumps(ASKED), program=[sys.executable, "-c"], cwd=folder).stdout
    shutil.rmtree(folder / "text")
    assert select(folder / "earlier.duckdb", "FROM alembic_version") == [("0002",)]
    return folder / "earlier.duckdb", json.loads(answers)


@pytest.fixture
def earlier(released, tmp_path):
    shutil.copytree(f"{released[0]}.cache", tmp_path / "earlier.duckdb.cache")
    return tmp_path / shutil.copy(released[0], "earlier.duckdb")


def assert_whole(path, released):
    with Index(path) as index:
        for (space, word), expected in zip(ASKED, released[1], strict=True):
            found = index.neighbours(word, space=space)
            assert [row.word for row in found] == [word for word, _ in expected]
            np.testing.assert_allclose([row.score for row in found], [score for _, score in expected], atol=1e-6)
        assert_sound(index)
    for view in (*VIEWS, "vectors", "index_vectors"):
        columns = ", ".join(name for name, *_ in select(released[0], f"DESCRIBE {view}"))
        query = f"SELECT {columns} FROM {view} ORDER BY ALL"
        assert select(path, query) == select(released[0], query) != []


def test_a_released_index_opens_whole_and_lives_on(earlier, released, tmp_path):
    assert_whole(earlier, released)
    assert select(earlier, "FROM alembic_version") == [(runner.revisions()[-1],)]
    inputs(tmp_path)
    with Index(earlier) as index:
        write(tmp_path / "text" / "old" / "2.txt", "one line\nanother line\n")
        summary = index.ingest(["text/old", "text/new.jsonl"])
        assert (summary.added, summary.tokens, summary.failed, summary.refitted) == (1, 4, 0, 0)
        assert index.document("text/old/2.txt#2")[0].corpus == "old"
        index.remove("text/parsed.conll")
        assert_sound(index)


def test_a_kill_during_the_upgrade_loses_nothing(earlier, released):
    for delay in (0, 0.2, 0.4, 0.6, 0.8):
        shutil.copy(released[0], earlier)
        with subprocess.Popen([*PROGRAM, "status", "--index", earlier], stderr=subprocess.PIPE) as process:
            assert b"Upgrading" in process.stderr.readline()
            time.sleep(delay)
            process.kill()
        assert_whole(earlier, released)


def test_a_released_index_answers_from_a_read_only_folder(earlier, released, tmp_path):
    cached = sorted(tmp_path.glob("*.cache/*"))
    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    found = run("query", "documents", "wave", "-n", "99", "--index", earlier, program=[*unprivileged(), *PROGRAM])
    assert "text/new.jsonl" in found.stdout
    assert earlier.read_bytes() == released[0].read_bytes()
    assert sorted(tmp_path.glob("*.cache/*")) == cached


def test_a_failing_migration_leaves_the_file_as_it_was(earlier):
    with duckdb.connect(earlier) as connection:
        connection.execute("CREATE TABLE store_document (mine INTEGER)")
    before = earlier.read_bytes()
    with pytest.raises(LexspaceError, match="store_document"):
        Index(earlier).status()
    assert earlier.read_bytes() == before


@pytest.mark.parametrize("is_read_only", [False, True])
def test_an_upgrade_gives_todays_words_and_the_next_ingest_todays_readers(tmp_path, is_read_only):
    unpack_release(home := tmp_path / "earlier")
    for folder in (home, tmp_path / "fresh"):
        write(folder / "text" / "a.txt", topical(0) + "日本の首都 10,000 l'histoire " * 9)
        write(folder / "text" / "b.txt", "govern-\nment " * 2_000)
        write(folder / "other" / "c.html", "<p>otters</p>")
        write(folder / "other" / "d.pdf", pdf([["swim"]]))
        write(folder / "other" / "desktop.ini", "[no]")
        write(folder / "other" / "e.css", "p {}")
    run("ingest", "text", "other", program=[sys.executable, "lexspace/cli.py"], cwd=home)
    shutil.rmtree(home / "text")
    if is_read_only:
        subprocess.run(["chmod", "-R", "a-w", home], check=True)
    found = run("query", "concordance", "日本", "--format", "csv", program=[*unprivileged(), *PROGRAM], cwd=home)
    assert len(found.stdout.splitlines()) == 1 + 9
    if not is_read_only:
        with Index(home / "lexspace.duckdb") as index, Index(tmp_path / "fresh" / "i.duckdb") as fresh:
            assert index.neighbours("government")
            index.ingest(home / "other")
            fresh.ingest([tmp_path / "fresh" / "text", tmp_path / "fresh" / "other"])
            assert views(index.path) == views(fresh.path)
            assert_sound(index)
