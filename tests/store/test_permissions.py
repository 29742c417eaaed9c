import os
import stat

import pytest
from support import PROGRAM, run, topical, unprivileged, write

from lexspace.store import permissions


def access(*roots):
    paths = [path for root in roots for path in (root, *(root.iterdir() if root.is_dir() else ()))]
    return {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode), path.stat().st_uid, path.stat().st_gid) for path in paths
    }


def test_a_new_index_its_cache_and_its_snapshots_are_the_owners_alone(tmp_path, corpus):
    old = write(tmp_path / "old.duckdb", "an earlier backup")
    for command in (
        ("ingest", write(corpus / "a", topical(0))),
        ("query", "documents", "wave"),
        ("snapshot", "new.duckdb"),
        ("snapshot", old, "--overwrite"),
    ):
        run(*command, umask=0)
    assert {item[:2] for item in access(*tmp_path.glob("*.duckdb*"))} == {(False, 0o600), (True, 0o700)}


def test_the_cache_and_compact_follow_the_files_owner_and_mode(index, corpus, tmp_path):
    index.ingest(write(corpus / "a", topical(0)))
    owner = (4321, 8765) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(index.path, *owner)
    for mode, folder_mode in ((0o640, 0o750), (0o660, 0o770), (0o600, 0o700)):
        index.path.chmod(mode)
        run("compact", umask=0o077)
        assert access(*tmp_path.glob("*.duckdb*")) == {(False, mode, *owner), (True, folder_mode, *owner)}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_another_user_can_query_only_once_the_file_is_shared(index, corpus):
    index.ingest(write(corpus / "a", topical(0)))
    os.chown(index.path, 4321, 8765)
    index.status()
    program = [*unprivileged(), *PROGRAM]
    program[1] += ",-chown,-fowner"
    assert "closed to this user" in run("query", "neighbours", "wave", program=program, status=1).stderr
    index.path.chmod(0o644)
    assert "boat" in run("query", "neighbours", "wave", program=program).stdout


def test_a_file_behind_a_closed_folder_is_not_public(tmp_path):
    write(tmp_path / "closed/file", "").chmod(0o644)
    (tmp_path / "closed").chmod(0o700)
    assert not permissions.is_public(tmp_path / "closed/file")
