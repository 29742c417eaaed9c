"""What other processes see of an index that is being written to, killed, or held by a stock client."""

import gc
import os
import random
import signal
import subprocess
import sys
import time

import duckdb
from support import PROGRAM, STOCK_CLIENT, assert_sound, topical

from lexspace.store.state import State

# Each step replaces both documents in one batch, with text and fields that name the step.
STEPS = """
import os, sys
from lexspace import Index

def put(index, step):
    texts = {"a": "wave boat sail ", "b": "loan coin wave "}
    index.add({"id": name, "text": f"step{step} " + texts[name] * (1 + step % 5), "step": step} for name in texts)

def run(index):
    step = index.document("a")[0].meta["step"]
    while True:
        put(index, step := step + 1)
        os.write(1, b"%d\\n" % step)

with Index() as index:
    for step in (0, 1):
        put(index, step)
"""
# Forking spares each writer the time that it takes to start.
FORKING = f"""{STEPS}
for _ in sys.stdin:
    if not os.fork():
        os.write(1, b"%d\\n" % os.getpid())
        run(Index())
    os.wait()
    os.write(1, b"dead\\n")
"""


def text_of(name, step):
    return f"step{step} " + {"a": "wave boat sail ", "b": "loan coin wave "}[name] * (1 + step % 5)


def test_a_query_sees_one_state_however_updates_fall(index):
    index.add(topical(0, 50).splitlines(), corpus="rest")
    seen = set()
    with subprocess.Popen([sys.executable, "-c", STEPS + "run(Index())"], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            while len(seen) < 25 and writer.poll() is None:
                lines = index.concordance("wave", 99, width=200, corpus="default")
                (step,) = {line.meta["step"] for line in lines}
                assert len(lines) == 2 * (1 + step % 5)
                assert all(line.left + line.word + line.right == text_of(line.id, step).rstrip() for line in lines)
                best, other = index.documents("boat sail", where="step >= 0")
                assert (best.id, other.id, other.meta) == ("a", "b", best.meta)
                assert best.preview == text_of("a", best.meta["step"]).rstrip()
                seen.add(step)
        finally:
            writer.kill()
    assert len(seen) == 25


def test_two_hundred_kills_lose_nothing(index):
    index.add(topical(0, 100).splitlines(), corpus="rest")
    index.space_add("random", "random", dimensions=20)
    chance, promised = random.Random(0), 1
    with subprocess.Popen([sys.executable, "-c", FORKING], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        for kill in range(200):
            os.write(parent.stdin.fileno(), b"\n")
            writer = int(parent.stdout.readline())
            time.sleep(chance.uniform(0.02, 0.2))
            os.kill(writer, signal.SIGKILL)
            promised = max([promised, *map(int, iter(parent.stdout.readline, b"dead\n"))])
            step = index.document("a")[0].meta["step"]
            assert step in (promised, promised + 1)
            assert [index.document(name)[0].text for name in "ab"] == [text_of(name, step) for name in "ab"]
            promised = step
            if kill % 20 == 19:
                assert_sound(index)
    assert promised > 20


def test_every_query_but_sql_answers_while_a_stock_client_holds_the_file(topics):
    with subprocess.Popen([STOCK_CLIENT, topics.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        os.write(client.stdin.fileno(), b"SELECT 1;\n")
        client.stdout.readline()
        assert topics.concordance("bank#1", where="document > 7") and topics.collocates("tide", corpus="old")
        assert topics.senses("cloud") and topics.documents("drum") and topics.document("text/old/0.txt#1")
        assert topics.shifts("old", "new") and topics.keywords("old", "new") and topics.compare("cloud")
        assert topics.density("bank") and topics.status()


def test_a_read_only_client_keeps_its_state_and_does_not_stop_a_writer(index):
    index.add(["one two"])
    with duckdb.connect(index.path, read_only=True) as client:
        subprocess.run([*PROGRAM, "add", "-"], input=b"three", check=True, timeout=60, capture_output=True)
        assert client.execute("SELECT count(*) FROM words").fetchall() == [(2,)]
    assert index.status()[0].tokens == 3
    assert_sound(index)


def test_earlier_states_are_let_go_of_without_a_garbage_collection(index):
    index.add(topical(0).splitlines())
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(item, State) for item in gc.get_objects())
        for step in range(10):
            index.add([f"wave boat step{step}"])
            assert index.documents("wave") and index.senses("wave") and index.collocates("wave", where="true")
        assert sum(isinstance(item, State) for item in gc.get_objects()) <= before + 2
    finally:
        gc.enable()
