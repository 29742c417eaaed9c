"""What the tests share: the program as a process, made-up text, and answers worked out by plain loops."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import duckdb
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "examples" / "corpus"
PROGRAM = [sys.executable, str(ROOT / "cli.py")]
STOCK_CLIENT = str(Path(sys.executable).with_name("duckdb"))
VIEWS = ("files", "documents", "passages", "tokens", "words", "corpus_words", "cooccurrences", "arcs")
TOPICS = {
    "sea": "wave boat sail harbour tide anchor fish coast",
    "money": "loan coin debt profit tax price wage market",
    "music": "song drum chord tune choir violin rhythm opera",
    "garden": "rose soil seed hedge spade weed bloom lawn",
}


def data(*parts):
    """A path in the shared data, or a skip."""
    path = Path(os.environ.get("LEXSPACE_DATA", ROOT.parent / "shared" / "data")).joinpath(*parts)
    if not path.exists():
        pytest.skip(f"{'/'.join(parts)} is not under LEXSPACE_DATA")
    return path


def run(*arguments, status=0, program=PROGRAM, **options):
    ended = subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert ended.returncode == status, ended.stderr
    assert "Traceback" not in ended.stderr
    return ended


def unprivileged():
    """What goes before a command so that permissions bind it. Root ignores them unless it gives up the right to."""
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("this root user cannot give up its right to write anywhere")
    return prefix


def other_install(folder):
    """A copy of the package, as `folder/lexspace`."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "tests", "docs", "build", "*.egg-info", "*.duckdb*")
    return shutil.copytree(ROOT, folder / "lexspace", ignore=ignored)


def done(summary):
    return {name: count for name, count in summary.figures().items() if count and name not in ("tokens", "refitted")}


def words_of(path):
    return dict(select(path, "FROM words"))


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def eventually(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def topical(seed, lines=200, topics=tuple(TOPICS), extra=None):
    """Lines that each keep to one topic. `extra` maps a word to the topics whose lines also hold it."""
    chance, made = random.Random(seed), []
    for _ in range(lines):
        topic = chance.choice(topics)
        words = chance.choices([*TOPICS[topic].split(), "the", "of"], k=12)
        for word, where in (extra or {}).items():
            if topic in where:
                words.insert(chance.randrange(len(words)), word)
        made.append(" ".join(words) + "\n")
    return "".join(made)


def zipfian(seed, tokens, words=3000, line=200):
    ids = np.random.default_rng(seed).zipf(1.2, tokens) % words
    return "".join(" ".join(f"w{n}" for n in ids[start : start + line]) + "\n" for start in range(0, tokens, line))


def naive_pairs(documents, window):
    counts, weights = Counter(), defaultdict(float)
    for words in documents:
        for i, word in enumerate(words):
            for j in range(max(0, i - window), min(len(words), i + window + 1)):
                if j != i:
                    counts[word, words[j]] += 1
                    weights[word, words[j]] += 1 / abs(i - j)
    return counts, weights


def select(path, query):
    """Through a plain DuckDB connection, as a user's own program would."""
    with duckdb.connect(str(path), read_only=True) as connection:
        return connection.execute(query).fetchall()


def views(path, names=VIEWS):
    with duckdb.connect(str(path), read_only=True) as connection:
        return {name: connection.execute(f"FROM {name} ORDER BY ALL").fetchall() for name in names}


def vectors(path, space="semantic"):
    return {
        word: np.array(vector)
        for word, vector in select(path, f"SELECT word, vector FROM vectors WHERE space = '{space}'")
    }


def documents_of(path):
    """Each stored document's words."""
    rows = select(
        path,
        "SELECT list(word ORDER BY position) FROM tokens GROUP BY path, document ORDER BY path, document",
    )
    return [words for (words,) in rows]


def cosine(a, b):
    return float(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def assert_sound(index):
    assert [finding for finding in index.check() if not finding.ok] == []


def conll(documents):
    """CDT's format, from documents of sentences of (lemma, head, relation)."""
    lines = []
    for number, sentences in enumerate(documents):
        lines.append(f'<text id="{number}">')
        for sentence in sentences:
            rows = [
                f"{n}\t{w}\t{w}\tX\tX\t_\t{head}\t{relation}\t_\t_" for n, (w, head, relation) in enumerate(sentence, 1)
            ]
            lines += ["<s>", *rows, "</s>"]
        lines.append("</text>")
    return "\n".join(lines) + "\n"
