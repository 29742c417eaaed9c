"""Every command, through the command line, Python and HTTP."""

import http.client
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode

import numpy as np
from corpora import files_in
from measure import PROGRAM, background, copied, heading, lexspace, megabytes, on_disk, peer, row, span, typical

from lexspace import Index


@contextmanager
def served(index):
    with background("serve", "--no-token", "--port", "0", "--index", index, ready="http://") as (_, line):
        yield int(line.rstrip("/").rpartition(":")[2])


def get(connection, route, values):
    connection.request("GET", f"/api/{route}?{urlencode(values, doseq=True)}")
    response = connection.getresponse()
    response.read()
    return response.status


def common_words(index, count):
    with Index(index) as opened:
        rows = opened.sql("SELECT word FROM words WHERE count >= 8 ORDER BY count DESC, word LIMIT 20000")
    return [rows[place].word for place in np.linspace(len(rows) // 10, len(rows) - 1, count).astype(int)]


def _questions(a, b, c, file):
    """Each command's words, its method and route, its arguments, and the same question for gensim."""
    text = f"{a} {b}"
    return [
        ("query neighbours", [a], "neighbours", {"word": a}, ("most_similar", [[a], {}])),
        ("query similarity", [a, b], "similarity", {"a": a, "b": b}, ("similarity", [[a, b], {}])),
        ("query analogy", [a, b, c], "analogy", {"a": a, "b": b, "c": c}, ("most_similar_cosmul", [[[b, c], [a]], {}])),
        ("query map", [a], "map", {"word": a}, None),
        ("query project", [file], "project_texts", {"texts": [text]}, ("get_mean_vector", [[[a, b]], {}])),
        ("query documents", [text], "documents", {"text": text}, None),
        ("query senses", [a], "senses", {"word": a}, None),
        ("query collocates", [a], "collocates", {"word": a}, None),
        ("query concordance", [a], "concordance", {"word": a}, None),
        ("query density", [a], "density", {"word": a}, None),
        ("query keywords", ["default", "other"], "keywords", {"corpus_a": "default", "corpus_b": "other"}, None),
        ("query shifts", ["default", "other"], "shifts", {"corpus_a": "default", "corpus_b": "other"}, None),
        ("query compare", [a], "compare", {"word": a}, None),
        (
            "sql",
            [query := f"FROM cooccurrences WHERE word = '{a}' ORDER BY count DESC LIMIT 5"],
            "sql",
            {"query": query},
            None,
        ),
        ("status", [], "status", {}, None),
    ]


def _writing(bench, index):
    heading("Maintenance commands", "Command", "Time", "Peak memory", "Change on disk")
    snapshot, moved = bench.work / "snapshot.duckdb", files_in(bench.corpus)
    jobs = {
        "space add (random)": ["space", "add", "random", "--kind", "random"],
        "space drop": ["space", "drop", "random"],
        "space refit": ["space", "refit", "semantic"],
        "ingest (a half moved to another corpus)": ["ingest", *moved[::2], "--corpus", "other"],
        "snapshot": ["snapshot", snapshot],
        "compact": ["compact"],
        "check": ["check"],
        "space add (density)": ["space", "add", "density", "--kind", "density"],
    }
    for name, arguments in jobs.items():
        before = on_disk(index)
        done = lexspace(index, *arguments)
        row(f"`{name}`", span(done.seconds), megabytes(done.peak), megabytes(on_disk(index) - before))
        snapshot.unlink(missing_ok=True)


def commands(bench):
    file, words = bench.work / "query.txt", common_words(bench.index, 3)
    file.write_text(" ".join(words))
    with copied(bench.index) as index:
        _writing(bench, index)
        heading(
            "Queries",
            "Command",
            "First ever",
            "New process",
            "Python",
            "HTTP",
            "gensim: new process",
            "gensim: loaded",
        )
        with Index(index) as opened, served(index) as port:
            for command, arguments, method, values, theirs in _questions(*words, file):
                first = lexspace(index, *command.split(), *arguments).seconds
                again = typical(lambda: lexspace(index, *command.split(), *arguments), bench.repeats)
                repeats = 101 if theirs else 3
                inside = typical(lambda: getattr(opened, method)(**values), repeats)
                route, sent = (
                    method.removesuffix("_texts"),
                    {key.replace("texts", "text"): item for key, item in values.items()},
                )
                connection = http.client.HTTPConnection("127.0.0.1", port)
                assert get(connection, route, sent) == 200
                over = typical(lambda: get(connection, route, sent), repeats)
                beside = ["", ""]
                if theirs:
                    cold, warm = (
                        peer("ask", bench.native, theirs[0], times, json.dumps(theirs[1])) for times in (1, 101)
                    )
                    beside = [
                        f"{span(cold.seconds)} ({cold.seconds / again:.1f}x)",
                        f"{span(warm.rows())} ({warm.rows() / inside:.1f}x)",
                    ]
                row(f"`{command}`", span(first), span(again), span(inside), span(over), *beside)


def _load(name, ask, clients, running):
    def client(number):
        times, failures, attempt = [], 0, ask()
        while running():
            started = time.perf_counter()
            failures += not attempt(number + clients * len(times))
            times.append(time.perf_counter() - started)
        return times, failures

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(client, range(clients)))
    times = np.concatenate([times for times, _ in results])
    rate = f"{len(times) / (time.perf_counter() - started):.0f}"
    row(name, rate, span(np.median(times)), span(np.quantile(times, 0.99)), sum(failures for _, failures in results))


def load(bench):
    heading("Neighbour queries under load", "Setting", "Requests a second", "Median", "99%", "Failed")
    words = common_words(bench.index, 1000)
    for through_http, ingesting in ((True, False), (True, True), (False, True)):
        with copied(bench.index) as index, served(index) as port, Index(index) as opened:

            def over_http():
                connection = http.client.HTTPConnection("127.0.0.1", port)
                return lambda number: get(connection, "neighbours", {"word": words[number % 1000]}) == 200

            def in_python():
                return lambda number: bool(opened.neighbours(words[number % 1000]))

            ask, finished = over_http if through_http else in_python, threading.Event()
            ask()(0)
            command = (
                [*PROGRAM, "ingest", bench.second, "--unit", "line", "--index", index] if ingesting else ["sleep", "8"]
            )
            threading.Thread(
                target=lambda: (subprocess.run(command, stdout=subprocess.DEVNULL), finished.set())
            ).start()
            name = ("HTTP, 8 clients" if through_http else "Python, 1 client") + ", during an ingest" * ingesting
            _load(name, ask, 8 if through_http else 1, lambda: not finished.is_set())
