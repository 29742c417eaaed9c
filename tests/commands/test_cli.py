import csv
import inspect
import io
import json
import os
import pty
import random
import signal
import subprocess
import sys
import time

import pytest
from support import PROGRAM, ROOT, SAMPLE, assert_sound, run, run_json, write, zipfian

from lexspace import Index

HOSTILE = ["[red]", "<script>", "=1+1", "';drop", "\x1b[2Jx", "\x9b1m", "@cmd", "a\u202eb"]


def test_the_main_job(tmp_path):
    assert run_json("ingest", SAMPLE, "--unit", "line")[0]["added"] == 4
    table = run("query", "analogy", "dog", "cat", "puppy").stdout
    assert "space: semantic" in table and "dog is to cat as puppy is to kitten" in table
    assert run_json("sql", "SELECT count FROM words WHERE word = 'dog'") == [{"count": 8}]
    elsewhere = {**os.environ, "LEXSPACE_INDEX": str(tmp_path / "lexspace.duckdb")}
    assert run_json("status", env=elsewhere, cwd=ROOT)[0]["files"] == 4


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("query neighbours wave -n 2", "word score count"),
        ("query similarity wave boat", "score"),
        ("query similarity a.txt a.txt --files", "score"),
        ("query analogy wave boat loan --method add", "word score"),
        ("query project a.txt --unit line", "path document coverage vector"),
        ("query documents wave", "corpus path document score preview"),
        ("query senses bank -k 2", "sense share count words examples"),
        ("query senses bank --tag a.txt", "line sense score"),
        ("query collocates wave", "word count score"),
        ("query concordance wave", "path document left word right"),
        ("query compare wave old new", "corpus count similarity neighbours"),
        ("query shifts old new", "word score count_a count_b"),
        ("query keywords old new", "word score count_a count_b"),
        ("query density bank --context wave", "component eigenvalue words entropy"),
        ("space list", "name kind"),
    ],
)
def test_commands_give_their_keys(topics, tmp_path, command, keys):
    write(tmp_path / "a.txt", "wave bank boat")
    rows = run_json(*command.split(), "--index", topics.path)
    assert rows and list(rows[0])[: len(keys.split())] == keys.split()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("query neighbours dog", 1),
        ("status", 1),
        ("remove x", 1),
        ("ingest missing", 1),
        ("import missing --space x", 1),
        ("watch missing", 1),
        ("query neighbours", 2),
        ("ingest . --unit word", 2),
        ("ingest . --window 999", 2),
        ("ingest /dev/null", 2),
        ("frobnicate", 2),
        ("serve --host 192.0.2.1", 2),
    ],
)
def test_failures_have_a_message_and_a_status_and_make_no_index(command, status):
    done = run(*command.split(), status=status)
    assert (done.stdout, os.listdir()) == ("", []) and "Error" in done.stderr


def test_hostile_words_stay_text(corpus):
    write(corpus / "\x1b[31m.gif", "GIF89a")
    write(corpus / "a.txt", " ".join(["x", *HOSTILE] * 6))
    notes = run("ingest", corpus, "--tokens", "whitespace").stderr
    asked = ("query", "neighbours", "x")
    table, sheet = run(*asked).stdout, run(*asked, "--format", "csv").stdout
    text = run(*asked, "--format", "json").stdout
    assert not set("\x1b\x9b\u202e") & set(notes + table + sheet + text)
    assert "[red]" in table and "<script>" in table
    assert {row["word"] for row in json.loads(text)} == set(HOSTILE)
    assert {"'=1+1", "'@cmd"} <= {row["word"] for row in csv.DictReader(io.StringIO(sheet))}
    assert run_json("query", "concordance", "';drop")[0]["word"] == "';drop"


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*PROGRAM, *arguments], stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(4096):
                    shown += chunk
            except OSError:
                pass
    assert process.returncode == 0
    return shown.decode()


def test_a_terminal_gets_progress_and_no_markup(corpus):
    write(corpus / "a.txt", "x [red] [/bold] " * 6)
    assert "Reading" in on_a_terminal("ingest", corpus, "--tokens", "whitespace")
    assert "[/bold]" in on_a_terminal("query", "neighbours", "x")


def test_a_closed_pipe_is_silent(topics):
    with subprocess.Popen(
        [*PROGRAM, "sql", "FROM tokens", "--index", topics.path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    "command", ["neighbours wave", "density wave", "collocates wave", "senses bank", "concordance wave"]
)
def test_a_one_word_query_loads_nothing_heavy(topics, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "query", *command.split(), "--index", topics.path],
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "numpy" in loaded
    assert not loaded & {"numba", "scipy", "sqlalchemy", "alembic"}


@pytest.mark.parametrize("name", [name for name in dir(Index) if not name.startswith("_") and name != "close"])
def test_a_misspelt_keyword_is_refused(index, name):
    method = getattr(index, name)
    needed = [
        p for p in inspect.signature(method).parameters.values() if p.default is p.empty and p.kind != p.VAR_KEYWORD
    ]
    with pytest.raises(TypeError, match="thraeds"):
        method(*["a"] * len(needed), thraeds=2)


@pytest.mark.parametrize(
    "command",
    [
        "query neighbours bank --context wave --guess",
        "query similarity wave boat --weighting tf",
        "query similarity wave boat --field body",
        "query senses bank --encoding latin-1",
        "query senses bank --tag a.txt -n 1",
        "query project a.txt --field body",
        "export out --max-contexts 9",
        "export out --as index-vectors --top 9",
        "ingest a.txt --corpus-per-folder",
        "ingest a.jsonl --unit paragraph",
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(topics, tmp_path, command):
    write(tmp_path / "a.txt", "wave bank")
    write(tmp_path / "a.jsonl", '{"text": "wave"}')
    refused = [word for word in command.split() if word.startswith("-")][-1]
    assert refused in run(*command.split(), "--index", topics.path, status=2).stderr
    assert sorted(os.listdir()) == ["a.jsonl", "a.txt"]


def test_a_pipe_is_refused_by_ingest_and_read_by_project(topics):
    assert "pipe" in run("ingest", "/dev/stdin", input="dogs bark", status=2).stderr
    assert run_json("query", "project", "/dev/stdin", "--index", topics.path, input="wave boat")[0]["coverage"] == 1


def test_a_failed_first_import_leaves_nothing(tmp_path):
    write(tmp_path / "cut.txt", "3 2\na 1 2\nb 3 4\n")
    assert "promises" in run("import", "cut.txt", "--space", "x", status=1).stderr
    assert os.listdir() == ["cut.txt"]


@pytest.mark.parametrize("command", [("status",), ("sql", "FROM tokens"), ("--help",), ("status", "--help")])
def test_output_to_a_full_device_is_a_message(topics, command):
    with open("/dev/full", "w") as full:
        environment = {**os.environ, "LEXSPACE_INDEX": str(topics.path)}
        ended = subprocess.run([*PROGRAM, *command], stdout=full, stderr=subprocess.PIPE, text=True, env=environment)
    assert (ended.returncode, ended.stderr) == (1, "Error: Cannot write the output: No space left on device.\n")


def test_an_interrupt_at_any_moment_is_one_line(index, corpus):
    index.ingest(write(corpus / "a", zipfian(0, 300_000)))
    chance, interrupted = random.Random(0), 0
    commands = [("space", "refit", "semantic"), ("snapshot", "copy.duckdb", "--overwrite"), ("sql", "FROM tokens")]
    for number in range(9):
        stop = (signal.SIGINT, signal.SIGTERM)[number % 2]
        command = [*PROGRAM, *commands[number % 3]]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            time.sleep(chance.uniform(0.2, 1.2))
            process.send_signal(stop)
            notes = [line for line in process.stderr if not line.startswith("Refitting")]
        assert notes == ["Interrupted. Nothing is lost; run the command again to finish.\n"] * (process.returncode > 0)
        assert process.returncode in (0, -stop, 128 + stop)
        assert not [name for name in os.listdir() if name.startswith(".")]
        interrupted += process.returncode > 0
    assert interrupted >= 3
    assert_sound(index)


def test_a_closed_output_is_no_failure(topics):
    run("status", "--index", topics.path, preexec_fn=lambda: os.close(1))
