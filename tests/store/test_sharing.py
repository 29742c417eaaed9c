"""Real processes on one file: kills, concurrent writers, stock clients, backups and full disks."""

import itertools
import os
import random
import resource
import shutil
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from support import (
    PROGRAM,
    STOCK_CLIENT,
    assert_sound,
    run,
    run_json,
    select,
    topical,
    unprivileged,
    views,
    write,
    zipfian,
)

from lexspace import Index, InputError, StorageError, UnknownWordError

CHURN = """
import sys
from lexspace import Index
index = Index()
index.ingest("corpus")
print(flush=True)
while True:
    index.remove("corpus/b")
    index.space_refit("semantic")
    index.ingest("corpus")
    index.compact()
"""
COUNTS = ("files", "words", "cooccurrences")


def test_kills_at_random_moments_lose_nothing(index, corpus):
    for number, name in enumerate("ab"):
        write(corpus / name, zipfian(number, 6_000, words=300))
    index.ingest(corpus, unit="line")
    index.space_add("random", "random", dimensions=40)
    clean, chance = views(index.path, COUNTS), random.Random(0)
    for _ in range(6):
        with subprocess.Popen([sys.executable, "-c", CHURN], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(chance.uniform(0.5, 3))
            assert process.poll() is None
            process.kill()
        assert index.status()[0].tokens in (6_000, 12_000)
        assert index.neighbours("w1")
        assert_sound(index)
    index.ingest(corpus)
    assert views(index.path, COUNTS) == clean
    assert_sound(index)


def test_an_interrupted_refresh_is_finished_by_the_next_run(index, corpus):
    index.ingest(write(corpus / "a", topical(0)).parent, unit="line")
    write(corpus / "b", topical(1, extra={"late": ("sea",)}))

    def interrupt(stage, done, total):
        if stage == "Fitting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Index(index.path, progress=interrupt).ingest(corpus)
    assert (index.status()[0].files, index.status()[0].current) == (2, False)
    assert index.ingest(corpus).unchanged == 2
    assert index.neighbours("late")


def test_writers_and_readers_at_once(index, corpus):
    index.ingest(write(corpus / "0", topical(0)))
    writers = [
        subprocess.Popen([*PROGRAM, "ingest", write(corpus / str(n), topical(n))], stdout=subprocess.DEVNULL)
        for n in (1, 2, 3)
    ]

    def read(_):
        while any(writer.poll() is None for writer in writers):
            assert len(index.neighbours("wave")) == 10
            (row,) = index.sql("SELECT (SELECT sum(count) FROM words) AS counted, sum(tokens) AS listed FROM files")
            assert row.counted == row.listed and row.counted % 2400 == 0

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, range(2)))
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert index.status()[0].files == 4
    assert_sound(index)


def test_the_file_alone_is_the_whole_index(topics, tmp_path):
    shutil.copy(topics.path, "alone.duckdb")
    for space in ("semantic", "random", "density"):
        assert Index("alone.duckdb").neighbours("bank", space=space) == topics.neighbours("bank", space=space)
    for path in (tmp_path / "alone.duckdb.cache").glob("*.array"):
        path.write_bytes(b"")
    assert Index("alone.duckdb").neighbours("bank") == topics.neighbours("bank")
    done = subprocess.run(
        [STOCK_CLIENT, "-readonly", "-csv", "alone.duckdb", "SELECT count(DISTINCT space) FROM vectors"],
        capture_output=True,
    )
    assert done.stdout.split()[-1] == b"2"
    assert "v1.4" in str(select("alone.duckdb", "SELECT tags FROM duckdb_databases() WHERE database_name = 'alone'"))


def test_a_restored_backup_is_noticed(index, corpus):
    index.ingest(write(corpus / "a", topical(0)))
    shutil.copy(index.path, "backup")
    index.ingest(write(corpus / "b", topical(1, extra={"late": ("sea",)})))
    assert index.neighbours("late")
    shutil.copy("backup", index.path)
    with pytest.raises(UnknownWordError):
        index.neighbours("late")


def test_a_read_only_folder_can_be_queried(topics, tmp_path):
    (tmp_path / "shelf").mkdir()
    shutil.copy(topics.path, "shelf/i.duckdb")
    os.chmod("shelf", 0o555)
    program = [*unprivileged(), *PROGRAM]
    assert "boat" in run("query", "neighbours", "wave", "--index", "shelf/i.duckdb", program=program).stdout
    assert "read-only" in run("compact", "--index", "shelf/i.duckdb", program=program, status=1).stderr
    assert os.listdir("shelf") == ["i.duckdb"]


def test_removed_text_is_in_no_snapshot_and_after_compact_nowhere(index, corpus, tmp_path):
    write(corpus / "a", topical(0, 2000))
    write(corpus / "private", "zqxsecret " * 9)
    index.ingest(corpus)
    index.space_add("random", "random", dimensions=30)
    with duckdb.connect(index.path) as connection:
        connection.execute("CREATE TABLE notes (size AS (len(note)), note VARCHAR); INSERT INTO notes VALUES ('mine')")
    index.remove(corpus / "private")
    (corpus / "private").unlink()
    before, nearest = views(index.path, (*COUNTS, "vectors")), index.neighbours("wave")
    index.snapshot("copy.duckdb")
    with pytest.raises(InputError, match="exists"):
        index.snapshot("copy.duckdb")
    index.compact()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"zqxsecret" in path.read_bytes()] == []
    for copy in (index, Index("copy.duckdb")):
        assert (views(copy.path, before), copy.neighbours("wave")) == (before, nearest)
        assert select(copy.path, "FROM notes") == [(4, "mine")]
        assert stat.S_IMODE(copy.path.stat().st_mode) == 0o600
        assert stat.S_IMODE(os.stat(f"{copy.path}.cache").st_mode) == 0o700
        assert_sound(copy)


def test_churn_does_not_grow_the_file_without_bound(index, corpus, monkeypatch):
    monkeypatch.setattr("lexspace.ingest.upkeep._WASTE_BYTES", 0)
    index.ingest(write(corpus / "base", zipfian(0, 1_000)))
    sizes = []
    for number in range(8):
        index.ingest(write(corpus / "churn", zipfian(number, 100_000, words=2_000)))
        sizes.append(select(index.path, "SELECT count(*) FROM store_pair")[0][0])
    assert min(later - earlier for earlier, later in itertools.pairwise(sizes)) < 0


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("UPDATE store_pair SET count = count + 1 WHERE rowid = 3", "cooccurrences"),
        ("UPDATE store_count SET count = count + 1 WHERE rowid = 3", "words"),
        ("UPDATE store_passage SET text = 'other' WHERE rowid = 3", "tokens"),
        ("DELETE FROM store_vector WHERE word = 3", "space semantic"),
        ("UPDATE store_entry SET value = value + 1 WHERE rowid = 3", "space random"),
    ],
)
def test_check_finds_damage(topics, damage, check):
    shutil.copy(topics.path, "lexspace.duckdb")
    with duckdb.connect("lexspace.duckdb") as connection:
        connection.execute(damage)
    assert [row["check"] for row in run_json("check", status=1) if not row["ok"]] == [check]


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        (None, "not a lexspace index"),
        ("CREATE TABLE t (x INT)", "not a lexspace index"),
        ("UPDATE alembic_version SET version_num = '9999'", "newer"),
    ],
)
def test_foreign_files_are_refused_and_unchanged(index, corpus, setup, message):
    if message == "newer":
        index.ingest(write(corpus / "a", "words"))
    if setup:
        with duckdb.connect(index.path) as connection:
            connection.execute(setup)
    else:
        write(index.path, "my thesis")
    before = index.path.read_bytes()
    for attempt in (lambda: index.ingest(corpus), index.status):
        with pytest.raises(StorageError, match=message):
            attempt()
    assert index.path.read_bytes() == before


def test_a_full_disk_changes_nothing(index, corpus):
    index.ingest(write(corpus / "a", topical(0)))
    before, limit = views(index.path, COUNTS), index.path.stat().st_size + 100_000
    write(corpus / "b", zipfian(0, 400_000))
    done = run(
        "ingest",
        corpus,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "too large" in done.stderr
    assert views(index.path, COUNTS) == before
    assert index.ingest(corpus).added == 1
    assert_sound(index)
