import gzip
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from support import PROGRAM, STOCK_CLIENT, assert_sound, eventually, topical, write

from lexspace import LexspaceError


@contextmanager
def watching(folder, *options, stop=signal.SIGTERM):
    log = folder.with_name("watch.log")
    with log.open("w") as out, subprocess.Popen([*PROGRAM, "watch", folder, *options], stderr=out) as process:
        try:
            eventually(lambda: "Watching" in log.read_text())
            yield log
            process.send_signal(stop)
            assert process.wait(30) == 0
            assert "Traceback" not in log.read_text()
        finally:
            process.kill()


def holds(index, **expected):
    def check():
        with suppress(LexspaceError):
            return {row.path.removeprefix("corpus/"): row.tokens for row in index.sql("FROM files")} == expected

    return eventually(check)


@pytest.mark.parametrize(("options", "stop"), [((), signal.SIGTERM), (("--poll",), signal.SIGINT)])
def test_it_follows_a_folder(index, corpus, tmp_path, options, stop):
    write(corpus / "early", "was here")
    with watching(corpus, "--prune", *options, stop=stop):
        holds(index, early=2)
        with (corpus / "slow").open("w") as file:
            file.write("one tw")
            file.flush()
            time.sleep(0.3)
            file.write("o three")
        write(corpus / ".early.swp", "saved by a rename").rename(corpus / "early")
        holds(index, early=4, slow=3)
        write(tmp_path / "batch" / "in", "moved in").parent.rename(corpus / "batch")
        holds(index, early=4, slow=3, **{"batch/in": 2})
        (corpus / "batch").rename(tmp_path / "out")
        holds(index, early=4, slow=3)
    assert_sound(index)


def test_a_burst_and_a_bad_file(index, corpus):
    with watching(corpus) as log:
        write(corpus / "bad.gz", gzip.compress(b"some words")[:-6])
        eventually(lambda: index.status()[0].failed)
        for number in range(1500):
            write(corpus / "burst" / str(number), f"word{number}")
        eventually(lambda: index.status()[0].files == 1500)
        assert log.read_text().count("bad.gz") == 1
        write(corpus / "bad.gz", gzip.compress(b"some words"))
        eventually(lambda: index.status()[0].files == 1501 and not index.status()[0].failed)


def test_a_missing_root_deletes_nothing(index, corpus, tmp_path):
    write(corpus / "a", "two words")
    with watching(corpus, "--prune") as log:
        holds(index, a=2)
        shutil.move(corpus, tmp_path / "away")
        eventually(lambda: "is missing" in log.read_text())
        corpus.mkdir()
        eventually(lambda: index.status()[0].vanished)
        holds(index, a=2)
        write(tmp_path / "away" / "b", "back")
        os.rename(tmp_path / "away", corpus)
        holds(index, a=2, b=1)


def test_it_waits_for_a_stock_client_and_queries_go_on(index, corpus):
    index.ingest(write(corpus / "a", topical(0)).parent)
    with (
        watching(corpus) as log,
        subprocess.Popen([STOCK_CLIENT, index.path, "-csv"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client,
    ):
        client.stdin.write(b"CREATE TABLE mine (n INT); SELECT count(*) AS n FROM words;\n")
        client.stdin.flush()
        assert client.stdout.readline().startswith(b"n")
        write(corpus / "b", "late arrival")
        eventually(lambda: "Waiting for" in log.read_text() and "PID" in log.read_text())
        assert index.neighbours("wave")
        with pytest.raises(LexspaceError, match="PID"):
            index.sql("FROM words")
        client.stdin.close()
        holds(index, a=2400, b=2)


def test_a_removed_file_stays_out_until_its_content_changes(index, corpus):
    write(corpus / "a", "taken out")
    index.ingest(corpus)
    index.remove(corpus / "a")
    with watching(corpus):
        (corpus / "a").touch()
        write(corpus / os.fsdecode(b"caf\xe9.txt~"), "odd name")
        write(corpus / "b", "one")
        holds(index, b=1)
        (corpus / "a").rename(corpus / "renamed")
        write(corpus / "c", "two")
        holds(index, b=1, c=1)
        index.remove(corpus / "b")
    with watching(corpus):
        holds(index, c=1)
        assert index.status()[0].left_out == 2
        write(corpus / "renamed", "now something else")
        holds(index, c=1, renamed=3)
    assert index.ingest(corpus).added == 1
