"""The index as it changes: small updates, the watcher, many steps, and kills."""

import random
import statistics
import subprocess
import time

import psutil
from building import quality_heading, scores
from corpora import files_in, lines_of
from measure import FINGERPRINT, PROGRAM, background, copied, discard, heading, lexspace, megabytes, row, span, typical

from lexspace import Index


def _small_updates(index, files):
    added, removed = [], []
    for file in files:
        added.append(lexspace(index, "ingest", file, "--unit", "line").seconds)
        removed.append(lexspace(index, "remove", file).seconds)
    return statistics.median(added), statistics.median(removed)


def updates(bench):
    heading("Updates, whole process", "Job", "Time", "Share of a full build")
    row("The full build", span(bench.build_seconds), "")
    files = files_in(bench.second)
    with copied(bench.index) as index:
        figures = {"`ingest` of the unchanged folder": typical(lambda: lexspace(index, "ingest", bench.corpus))}
        figures["`ingest` of one file"], figures["`remove` of one file"] = _small_updates(index, files[:3])
    for name, seconds in figures.items():
        row(name, span(seconds), f"{seconds / bench.build_seconds:.0%}")


def _drop(index, path, text):
    """Seconds from writing a file until an answer reflects it."""
    before, started = index.status()[0].tokens, time.perf_counter()
    path.write_text(text)
    while index.status()[0].tokens == before:
        time.sleep(0.02)
    return time.perf_counter() - started


def watcher(bench):
    heading("The watcher", "Measure", "Value")
    inbox, articles = bench.work / "inbox", lines_of(files_in(bench.second)[0])
    inbox.mkdir()
    with (
        copied(bench.index) as path,
        Index(path) as index,
        background("watch", inbox, "--index", path, ready="Watching") as (process, _),
    ):
        times = [_drop(index, inbox / f"{number}.txt", articles[number]) for number in range(11)]
        row("One article dropped, until served: median; worst", f"{span(statistics.median(times))}; {span(max(times))}")
        watched, sizes = psutil.Process(process.pid), []
        for change in range(2_000):
            (inbox / f"note{change % 50}.txt").write_text(articles[change % len(articles)][change % 97 :][:300])
            time.sleep(0.04)
            if change % 500 == 499:
                sizes.append(megabytes(watched.memory_info().rss))
        row("Memory after 500, 1,000, 1,500 and 2,000 changes", "; ".join(sizes))
        time.sleep(5)
        before = sum(watched.cpu_times()[:2])
        time.sleep(30)
        row("Idle, share of a core", f"{(sum(watched.cpu_times()[:2]) - before) / 30:.2%}")


def steps(bench):
    path = bench.work / "steps.duckdb"
    with Index(path) as index:
        for file in files_in(bench.corpus):
            index.ingest(file, unit="line")
        quality_heading("One build against one file at a time")
        row("One build", *scores(bench.index, bench.data))
        row("A file at a time", *scores(path, bench.data))
        grown = path.stat().st_size
        index.compact()
    single = bench.index.stat().st_size
    print(f"\nThe file is {grown / single:.2f}x one build's; {path.stat().st_size / single:.2f}x after `compact`.")
    discard(path)


def kills(bench):
    heading(
        "Kills at random moments", "Kills", "Landed mid-run", "`check` passed", "Final counts equal a clean build's"
    )
    extra, chance = files_in(bench.second)[:2], random.Random(0)
    jobs = [["ingest", *extra, "--unit", "line"], ["remove", *extra], ["space", "refit", "semantic"], ["compact"]]
    with copied(bench.index) as path, Index(path) as index:
        clean, files = index.sql(FINGERPRINT), index.status()[0].files
        lengths = [lexspace(path, *job).seconds for job in jobs]
        landed = passed = 0
        for number in range(bench.kills):
            job = number % len(jobs)
            if job < 2 and (index.status()[0].files > files) != (job == 1):
                lexspace(path, *jobs[1 - job])
            with subprocess.Popen([*PROGRAM, *jobs[job], "--index", path], stdout=subprocess.DEVNULL) as process:
                time.sleep(lengths[job] * chance.uniform(0.25, 1))
                landed += process.poll() is None
                process.kill()
            passed += all(finding.ok for finding in index.check())
        index.ingest(extra, unit="line")
        index.remove(extra)
        row(bench.kills, landed, passed, index.sql(FINGERPRINT) == clean)
