"""Little memory, many files, and a cluster."""

import shutil
import time

from corpora import files_in
from measure import FINGERPRINT, discard, heading, lexspace, megabytes, row, span

from lexspace import Index


def _build(bench, name, *arguments):
    index = bench.work / "scaled.duckdb"
    done = lexspace(index, "ingest", *arguments, "--unit", "line")
    row(name, span(done.seconds), megabytes(done.peak), f"{done.seconds / bench.build_seconds:.1f}x")
    return index


def _counts(index):
    with Index(index) as opened:
        found = opened.sql(FINGERPRINT)
    discard(index)
    return found


def scale(bench):
    heading("Scale", "Build", "Time", "Peak memory", "Against the plain build")
    roomy = _counts(_build(bench, "Both corpora", bench.corpus, bench.second))
    tight = _build(bench, "Both corpora, `--memory 1GB`", bench.corpus, bench.second, "--memory", "1GB")
    for command in (["space", "refit", "semantic"], ["export", bench.work / "vectors", "--overwrite"]):
        done = lexspace(tight, *command, "--memory", "1GB")
        row(
            f"Then `{command[0]}{' refit' * (command[0] == 'space')} --memory 1GB`",
            span(done.seconds),
            megabytes(done.peak),
            "",
        )
    same = _counts(tight) == roomy
    words, many = bench.tokens.read_text().split(), bench.work / "many"
    for number in range(100_000):
        (many / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        part = words[len(words) * number // 100_000 : len(words) * (number + 1) // 100_000]
        (many / str(number // 1000) / f"{number}.txt").write_text(" ".join(part))
    del words
    discard(_build(bench, f"The same text in {len(files_in(many)):,} files", many))
    shutil.rmtree(many)
    print(f"\nCounts under `--memory 1GB` are identical: {same}.")


def cluster(bench):
    """Where the time goes by stage: only reading and counting can be spread."""
    from distributed import LocalCluster

    heading("Stages of a build", "Workers", "Reading", "Counting", "Writing", "Vectors")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", memory_limit=0
    ) as local:
        for name, scheduler in (("Threads", None), ("Two Dask workers on this machine", local.scheduler_address)):
            marks, index = [], bench.work / "spread.duckdb"
            opened = Index(index, progress=lambda stage, *_: marks.append((stage, time.perf_counter())))
            opened.ingest(bench.corpus, unit="line", scheduler=scheduler)
            spent = dict.fromkeys(("Reading", "Counting", "Writing", "Vectors"), 0)
            for (stage, started), (_, ended) in zip(marks, [*marks[1:], ("", time.perf_counter())], strict=True):
                spent[stage if stage in spent else "Vectors"] += ended - started
            row(name, *map(span, spent.values()))
            discard(index)
