"""The full build, the vectors' quality, and exchanging them."""

import json
import os

from measure import PROGRAM, against, discard, heading, lexspace, megabytes, on_disk, peer, row, timed, timing_heading

from lexspace import Index


def scores(index, data, space=None, method="mul"):
    """WordSim353, MEN, SimLex-999, the Google analogies, and their semantic and syntactic halves."""
    with Index(index) as opened:
        names = ("wordsim353", "men", "simlex999")
        found = [
            opened.evaluate_similarity(data / "similarity" / f"{name}.txt", space=space)[0].spearman for name in names
        ]
        rows = opened.evaluate_analogy(data / "analogy" / "questions-words.txt", top=30_000, method=method, space=space)
    parts = (rows[:-1], rows[:5], rows[5:-1])
    return found + [sum(item.correct for item in part) / max(1, sum(item.covered for item in part)) for part in parts]


def quality_heading(title):
    heading(title, "Vectors", "WS353", "MEN", "SimLex", "Analogies", "Semantic half", "Syntactic half")


def build(bench):
    timing_heading("Building")
    runs = []
    for _ in range(bench.repeats):
        discard(bench.work / "timed.duckdb")
        runs.append(lexspace(bench.work / "timed.duckdb", "ingest", bench.corpus, "--unit", "line"))
    ours = sorted(runs)[len(runs) // 2]
    size = megabytes(on_disk(bench.work / "timed.duckdb"))
    note = f"{ours.rows()[0]['tokens']:,} tokens; peak {megabytes(ours.peak)}; {size} on disk"
    discard(bench.work / "timed.duckdb")
    against("Raw text to a queryable index", ours.seconds, bench.peer_seconds, note)
    output = bench.work / "out.sspace"
    random = timed(*PROGRAM, "random-indexing", "-d", bench.tokens, output)
    against("`random-indexing`", random.seconds, bench.peer_seconds, f"peak {megabytes(random.peak)}")
    output.unlink()


def quality(bench):
    quality_heading("Quality")
    row("lexspace, 3CosMul (default)", *scores(bench.index, bench.data))
    row("lexspace, 3CosAdd", *scores(bench.index, bench.data, method="add"))
    if bench.peer_seconds:
        theirs = bench.work / "theirs.duckdb"
        lexspace(theirs, "import", bench.work / "gensim.bin", "--space", "gensim")
        row("gensim defaults, 3CosAdd", *scores(theirs, bench.data, method="add"))
        discard(theirs)


def exchange(bench):
    timing_heading("Exchanging and scoring the same vectors, whole process")
    for name in ("word2vec", "word2vec-binary"):
        file, target, binary = bench.work / "vectors", bench.work / "imported.duckdb", name.endswith("binary")
        ours = lexspace(bench.index, "export", file, "--as", name, "--overwrite")
        against(f"`export --as {name}`", ours.seconds, peer("save", bench.native, file, binary).seconds)
        against(
            f"`import` of {name}",
            lexspace(target, "import", file, "--space", "v").seconds,
            peer("load", file, binary).seconds,
        )
        discard(target)
        os.unlink(file)
    if bench.data:
        questions = bench.data / "analogy" / "questions-words.txt"
        ours = lexspace(bench.index, "evaluate", "analogy", questions, "--top", "30000")
        theirs = peer(
            "ask",
            bench.native,
            "evaluate_word_analogies",
            1,
            json.dumps([[str(questions)], {"restrict_vocab": 30_000}]),
        )
        against("`evaluate analogy --top 30000`", ours.seconds, theirs.seconds)
