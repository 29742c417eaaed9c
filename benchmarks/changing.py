"""An open index that changes a document at a time, a million short records, and glances at the views."""

import json
import statistics
from itertools import cycle

import duckdb
import numpy as np
from corpora import files_in, lines_of
from measure import cache_of, copied, discard, heading, lexspace, megabytes, row, span, typical

from lexspace import Index

_ROUNDS = 5


def _middling_words(index):
    rows = index.sql("SELECT word FROM words WHERE count BETWEEN 50 AND 5000 ORDER BY hash(word) LIMIT 500")
    return [item.word for item in rows]


def open_index(bench):
    heading("In an open index", "Job", "Later", "First after an `add`")
    articles = [text for file in files_in(bench.second)[:2] for text in lines_of(file)]
    with copied(bench.index) as path, Index(path) as index:
        words = cycle(_middling_words(index))
        queries = {
            "neighbours": lambda: index.neighbours(next(words)),
            "analogy": lambda: index.analogy(next(words), next(words), next(words)),
            "concordance": lambda: index.concordance(next(words)),
            "collocates": lambda: index.collocates(next(words)),
            "project": lambda: index.project_texts([f"{next(words)} {next(words)}"]),
            "documents": lambda: index.documents(f"{next(words)} {next(words)}"),
            "senses": lambda: index.senses(next(words)),
        }
        added = []
        for name, query in queries.items():
            later, firsts = typical(query, 21), []
            for _ in range(_ROUNDS):
                added.append(typical(lambda: index.add([{"id": len(added), "text": articles[len(added)]}]), 1))
                firsts.append(typical(query, 1))
            row(f"`{name}`", span(later), span(statistics.median(firsts)))
        row("`add` of one article", span(statistics.median(added)), "")
        ids = iter(range(len(added)))
        row("Its removal", span(typical(lambda: index.remove(ids=[next(ids)]), len(added))), "")


def records(bench):
    """The corpus's own words, cut into a million records."""
    words = [word for file in files_in(bench.corpus) for line in lines_of(file) for word in line.split()]
    source, path, size = bench.work / "records.jsonl", bench.work / "records.duckdb", 1_000_000
    with source.open("w") as out:
        for n, (year, author, party) in enumerate(
            np.random.default_rng(0).integers(0, [200, 9999, 5], (size, 3)).tolist()
        ):
            text = " ".join(words[len(words) * n // size : len(words) * (n + 1) // size])
            fields = {"year": 1800 + year, "author": f"author{author}", "party": f"p{party}", "score": n % 997 / 10}
            out.write(json.dumps({"id": f"r{n}", "text": text, **fields, "day": f"{1800 + year}-05-01"}) + "\n")
    del words
    heading("A million records with five fields", "Job", "Time", "Notes")
    built = lexspace(path, "ingest", source)
    row("`ingest`", span(built.seconds), f"{bench.build_seconds / built.seconds:.2f}x the speed of whole articles")
    with Index(path) as index:
        chosen, years = cycle(_middling_words(index)), iter(range(1850, 1950))
        for name in ("concordance", "collocates", "documents"):
            ask = getattr(index, name)
            plain = typical(lambda: ask(next(chosen)), 9)
            sliced = typical(lambda: ask(next(chosen), where=f"year >= {next(years)} AND party <> 'p1'"), 9)
            row(f"`{name}` under a new `--where`", span(sliced), f"{span(plain)} without")
    discard(path)
    source.unlink()


def views(bench):
    heading("A stock client within 500 MB", "Statement", "Time")
    config = {"memory_limit": "500MB", "temp_directory": ""}
    with duckdb.connect(bench.index, read_only=True, config=config) as client:
        (word,) = client.execute("SELECT word FROM words WHERE count <= 5000 ORDER BY count DESC LIMIT 1").fetchone()
        for query in ("FROM cooccurrences LIMIT 3", "FROM cooccurrences WHERE word = ?", "FROM vectors WHERE word = ?"):
            row(f"`{query}`", span(typical(lambda: client.execute(query, [word][: "?" in query]).fetchall())))
    cached = sum(path.stat().st_blocks * 512 for path in cache_of(bench.index).glob("*.array"))
    print(f"\nThe file takes {megabytes(bench.index.stat().st_size)}, and its cache {megabytes(cached)}.")
