import os
from pathlib import Path

import numpy as np
import pytest
from support import data, run, topical, vectors, write

from lexspace.exchange.reading import VectorFile
from lexspace.numeric.arrays import SparseRows


def read(path):
    file, found = VectorFile(path), {}
    for words, rows in file.entries():
        found.update(zip(words, rows.dense(file.dimensions) if isinstance(rows, SparseRows) else rows, strict=True))
    return found


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-o TEXT", "text"),
        ("--outputFormat=binary -F exclude={}", "filtered-text"),
        ("--tokenFilter {}=exclude", "filtered-text"),
    ],
)
def test_it_writes_what_s_space_wrote(options, expected):
    folder = data("sspace")
    flags = [flag.format(folder / "stopwords.txt") for flag in options.split()]
    done = run(
        "random-indexing",
        "-d",
        folder / "corpus.txt",
        "-l32",
        "-t",
        "1",
        "-L",
        folder / "index-vectors.ser",
        *flags,
        "out",
    )
    theirs = {word: row for word, row in read(folder / f"{expected}.sspace").items() if word}
    np.testing.assert_equal(read("out"), theirs)
    assert (done.stdout, os.listdir()) == ("output File: out\n", ["out"])


def test_it_equals_a_random_space_and_saves_its_mapping(index, tmp_path):
    file = write(tmp_path / "a.txt", topical(0, 40))
    run("random-indexing", "-d", file, "-l", "50", "-s", "3", "-p", "True", "--seed", "4", "-S", "map", "out")
    index.ingest(file, unit="line", tokens="whitespace")
    index.space_add("r", "random", window=3, order="position", seed=4, min_count=1, index_vectors="map")
    np.testing.assert_equal(read("out"), vectors(index.path, "r"))


def test_lists_compounds_limits_and_output_names(tmp_path):
    write(tmp_path / "one", "in New York\nCity now cut")
    write(tmp_path / "phrases", "New York\nNew York City\n")
    (tmp_path / "out").mkdir()
    flags = [
        "-f",
        write(tmp_path / "list", " one \nmissing\n"),
        "-C",
        "phrases",
        "-z",
        "3",
        "-l",
        "16",
        "-r",
        "false",
    ]
    assert "missing" in run("random-indexing", *flags, "out", status=1).stderr
    named = Path("out/random-indexing-16v-2w-noPermutations.sspace")
    assert set(read(named)) == {"in", "New York City", "now"}
    before = named.read_bytes()
    run("random-indexing", "-d", "one", "-w", "false", "-s", "0", named)
    assert (named.read_bytes(), len(os.listdir("out"))) == (before, 2)


@pytest.mark.parametrize(
    ("flags", "named", "status"),
    [("-R X,f", "-R", 2), ("-d a -Z X", "-Z", 2), ("-d a -l 3", "nonzeros", 2), ("-d nowhere", "nowhere", 1)],
)
def test_errors_exit_non_zero_and_write_nothing(flags, named, status):
    assert named in run("random-indexing", *flags.split(), "out", status=status).stderr
    assert os.listdir() == []
