"""What goes wrong around an index: damaged files, stale logs, full disks and tight limits."""

import json
import os
import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import (
    PROGRAM,
    assert_sound,
    eventually,
    other_install,
    run,
    run_json,
    topical,
    unprivileged,
    vectors,
    write,
    zipfian,
)

from lexspace import Index, StorageError


def cache_of(index):
    return index.path.with_name(index.path.name + ".cache")


def zero(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 4)
        file.write(bytes(path.stat().st_size // 2))


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_nothing_from_a_damaged_cache_enters_the_file(index, corpus):
    index.ingest(write(corpus / "a", topical(0, 2000)), unit="line")
    twin = Index(shutil.copy(index.path, "twin.duckdb"))
    manifest = json.loads((cache_of(index) / "manifest").read_text().partition("\n")[2])
    zero(cache_of(index) / manifest["shelf"]["arrays"]["spaces/1/rows/codes"][0])
    for each in (index, twin):
        each.ingest(write(corpus / "b", topical(1, 9, extra={"ketch": ("sea", "money", "music", "garden")})))
    assert "ketch" in vectors(index.path)
    np.testing.assert_equal(vectors(index.path), vectors(twin.path))


def test_check_rebuilds_any_damaged_part_of_the_cache(index, corpus):
    index.ingest(write(corpus / "a", topical(0)), unit="line")

    def answers():
        with Index(index.path) as fresh:
            return fresh.neighbours("wave"), fresh.documents("wave boat"), fresh.status()[0].tokens

    expected = answers()
    for path in cache_of(index).glob("*.array"):
        zero(path)
    assert "damaged" in run("check").stderr
    assert answers() == expected
    manifest = cache_of(index) / "manifest"
    manifest.write_text(manifest.read_text().replace("2400", "2401"))
    assert answers() == expected


@pytest.mark.parametrize("place", [20, 4_200, 13_000, None])
def test_a_damaged_file_is_called_damaged(topics, index, place):
    content = bytearray(topics.path.read_bytes())
    content[place or len(content) // 2 :] = b"?" * (len(content) - place) if place else b""
    write(index.path, bytes(content))
    for attempt in (index.status, index.check, index.compact, lambda: index.sql("FROM words")):
        with pytest.raises(StorageError, match="damaged"):
            attempt()
    assert index.path.read_bytes() == content


@pytest.mark.parametrize("backup", ["snapshot", "copy"])
def test_a_backup_copied_over_a_killed_writers_file_opens(index, corpus, backup):
    index.ingest(write(corpus / "a", topical(0)))
    index.snapshot("backup") if backup == "snapshot" else shutil.copy(index.path, "backup")
    index.ingest(write(corpus / "b", topical(1)))
    killed = (
        "import duckdb, os; c = duckdb.connect('lexspace.duckdb'); c.execute('CREATE TABLE t (n INT)'); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed])
    assert os.path.exists("lexspace.duckdb.wal")
    shutil.copy("backup", index.path)
    assert run_json("status")[0]["files"] == 1
    assert index.ingest(corpus).added == 1


@pytest.mark.parametrize("cache", ["of a touched file", "behind", "missing"])
def test_a_full_disk_stops_no_query(index, corpus, cache):
    index.ingest(write(corpus / "a", topical(0)), unit="line")
    earlier = shutil.copytree(cache_of(index), "earlier")
    index.ingest(write(corpus / "b", topical(1, extra={"late": ("sea",)})), unit="line")
    commands = ["status", "query neighbours late", "query concordance late", "query collocates late"]
    expected = [run_json(*command.split()) for command in commands]
    os.utime(index.path)
    if cache != "of a touched file":
        shutil.rmtree(cache_of(index))
    if cache == "behind":
        os.rename(earlier, cache_of(index))
    assert [run_json(*c.split(), preexec_fn=limited(resource.RLIMIT_FSIZE, 0)) for c in commands] == expected


def test_many_spaces_need_few_descriptors(index, corpus):
    index.ingest(write(corpus / "a", topical(0)))
    for number in range(12):
        index.space_add(f"space{number}", dimensions=8)
    write(corpus / "b", topical(1))
    assert run_json("ingest", corpus, preexec_fn=limited(resource.RLIMIT_NOFILE, 64))[0]["refitted"] == 13


@pytest.mark.parametrize("name", ["what?/deep/i.duckdb", "i?x=1.duckdb", "50%20 #1/it's.duckdb", "a*[b]:c.db"])
def test_any_path_can_hold_an_index(tmp_path, corpus, name):
    index = Index(name)
    assert index.ingest(write(corpus / "a", topical(0))).added == 1
    index.compact()
    assert index.snapshot(f"{name}.copy")[0].bytes
    assert not list(tmp_path.rglob("*.wal*"))
    assert_sound(index)


def test_a_read_only_install_with_no_home_can_ingest(tmp_path, corpus):
    install = other_install(tmp_path)
    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    environment = {"PATH": os.environ["PATH"], "HOME": str(install)}
    program = [*unprivileged(), sys.executable, install / "cli.py"]
    assert run_json("ingest", write(corpus / "a", topical(0)), program=program, env=environment)[0]["added"] == 1


def test_locks_are_open_for_writing_as_nfs_needs(index, corpus):
    modes = set()

    def look(*_):
        links = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]
        modes.update(os.lstat(link).st_mode & 0o600 for link in links if os.path.realpath(link).endswith(".lock"))

    Index(index.path, progress=look).ingest(write(corpus / "a", topical(0)))
    assert modes == {0o600}


def test_a_killed_snapshots_draft_is_private_and_swept_by_the_next_writer(index, corpus, tmp_path):
    index.ingest(write(corpus / "a", zipfian(0, 1_000_000)))
    (tmp_path / "backups").mkdir()
    with subprocess.Popen([*PROGRAM, "snapshot", "backups/i.duckdb"]) as process:
        (draft,) = eventually(lambda: list(tmp_path.glob("backups/.*/*.duckdb")))
        process.kill()
    assert draft.parent.stat().st_mode & 0o077 == 0
    index.ingest(corpus / "a")
    assert os.listdir("backups") == []


@pytest.mark.parametrize("write_to", [Index.snapshot, Index.export])
def test_a_file_is_on_disk_before_its_name_and_its_name_before_the_end(topics, tmp_path, monkeypatch, write_to):
    synced, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (synced.append((os.fstat(fd).st_ino, os.path.exists("out"))), sync(fd)))
    write_to(topics, "out")
    assert synced[-2:] == [(os.stat("out").st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_query_notices_a_cache_that_was_written_to(index, corpus):
    index.ingest(write(corpus / "a", topical(0)), unit="line")
    expected = run_json("query", "neighbours", "wave")
    for path in cache_of(index).glob("*.array"):
        zero(path)
    assert run_json("query", "neighbours", "wave") == expected
