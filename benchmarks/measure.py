"""Timing processes and calls, and printing the figures as Markdown."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PROGRAM = [sys.executable, str(HERE.parent / "cli.py")]
PEER = [sys.executable, str(HERE / "peer.py")]
# Equal for equal co-occurrence counts, however they are split into changes and whatever the words' ids.
FINGERPRINT = """
SELECT sum((hash(word) % 9973 + 1)::HUGEINT * (hash(context) % 9973 + 1) * (count * 7919 + (weight * 2520)::BIGINT))
FROM cooccurrences
"""
# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Run(NamedTuple):
    seconds: float
    peak: int
    output: str

    def rows(self):
        return json.loads(self.output)


def timed(*command):
    """One whole process, with its peak resident memory in bytes."""
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)], stdout=subprocess.PIPE, text=True, check=True
    )
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, peak = figures.split()
    return Run(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), output)


def lexspace(index, *arguments):
    return timed(*PROGRAM, *arguments, "--index", index, "--format", "json")


def peer(*arguments):
    return timed(*PEER, *arguments)


def typical(call, repeats=3):
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def span(seconds):
    return "" if seconds is None else f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def megabytes(size):
    return f"{size / 1e6:,.0f} MB"


def cache_of(index):
    return index.with_name(index.name + ".cache")


def on_disk(index):
    return index.stat().st_size + sum(path.stat().st_size for path in cache_of(index).iterdir())


def discard(index):
    index.unlink(missing_ok=True)
    shutil.rmtree(cache_of(index), ignore_errors=True)


@contextmanager
def copied(index):
    copy = index.with_name("copy.duckdb")
    shutil.copy(index, copy)
    lexspace(copy, "status")
    try:
        yield copy
    finally:
        discard(copy)


@contextmanager
def background(*arguments, ready):
    """A long-running command, once it has written `ready`; gives the process and that line."""
    log = Path(str(arguments[arguments.index("--index") + 1]) + ".log")
    with log.open("w") as out, subprocess.Popen([*PROGRAM, *map(str, arguments)], stderr=out) as process:
        try:
            while ready not in log.read_text() and process.poll() is None:
                time.sleep(0.05)
            yield process, next(line for line in log.read_text().splitlines() if ready in line)
        finally:
            process.terminate()


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def against(name, ours, theirs, note=""):
    """A time beside the peer's from the same run."""
    row(name, span(ours), span(theirs), f"{theirs / ours:.1f}x" if theirs else "", note)


def timing_heading(title):
    heading(title, "Job", "lexspace", "gensim", "Ratio", "Notes")
