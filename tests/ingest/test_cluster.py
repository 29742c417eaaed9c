import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from support import PROGRAM, eventually, other_install, views, write, zipfian

from lexspace import Index, LexspaceError


@pytest.fixture
def cluster():
    """A scheduler on loopback, with `start(n)` to give it workers."""
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as made, ExitStack() as stack:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", made.scheduler_address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

        def start(number, **options):
            wanted, workers = len(made.scheduler.workers) + number, []
            for _ in range(number):
                workers.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)))
                stack.callback(workers[-1].kill)
            made.wait_for_workers(wanted, timeout=60)
            return workers

        made.start = start
        yield made


def test_a_cluster_gives_the_same_counts_even_if_a_worker_dies(cluster, index, corpus):
    for number in range(6):
        write(corpus / f"{number}.txt", zipfian(number, 60_000, words=400))
    write(corpus / "page.html", "<p>one<p>two")
    index.ingest(corpus, unit="line")
    workers = cluster.start(2)
    spread = Index("spread.duckdb", progress=lambda stage, *_: stage == "Counting" and workers[0].kill())
    spread.ingest(corpus, unit="line", scheduler=cluster.scheduler_address)
    assert workers[0].wait(10) == -9
    assert {"extract", "tokenise", "pairs"} <= set(cluster.scheduler.task_prefixes)
    names = ("documents", "words", "cooccurrences")
    assert views(spread.path, names) == views(index.path, names)


@pytest.mark.parametrize("joins", ["first", "later"])
def test_a_worker_with_other_code_is_refused(cluster, index, corpus, tmp_path, joins):
    folding = next(other_install(tmp_path / "other").rglob("folding.py"))
    folding.write_text(folding.read_text().replace(".lower()", ".upper()"))
    other = {"env": {**os.environ, "PYTHONPATH": str(tmp_path / "other")}}
    workers = cluster.start(1, **other) if joins == "first" else cluster.start(1)

    def swap(*_):
        if workers:
            cluster.start(1, **other)
            workers.pop().kill()

    with pytest.raises(LexspaceError, match="the same"):
        Index(index.path, progress=swap).ingest(write(corpus / "a", "words"), scheduler=cluster.scheduler_address)
    assert not index.path.exists()


def test_with_no_worker_left_the_writer_gives_up(cluster, index, corpus, monkeypatch):
    index.ingest(write(corpus / "a", "first"))
    (worker,) = cluster.start(1)
    monkeypatch.setattr("lexspace.numeric.cluster._PATIENCE_SECONDS", 3)
    stranded = Index(index.path, progress=lambda *_: worker.kill())
    with pytest.raises(LexspaceError, match="no worker"):
        stranded.ingest(write(corpus / "b", "second"), scheduler=cluster.scheduler_address)
    assert index.ingest(corpus).added == 1


def test_a_watcher_that_waits_for_workers_heeds_sigterm(cluster, index, corpus):
    (worker,) = cluster.start(1)
    command = [*PROGRAM, "watch", corpus, "--scheduler", cluster.scheduler_address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Watching" in line)
        worker.kill()
        write(corpus / "a", "words")
        eventually(lambda: cluster.scheduler.tasks)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0


def test_a_bad_scheduler_address_makes_no_index(index, corpus):
    with pytest.raises(LexspaceError, match="No Dask workers"):
        index.ingest(corpus, scheduler="nonsense://127.0.0.1:1")
    assert not index.path.exists()
