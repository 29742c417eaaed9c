from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_sound, data, select, topical, vectors, write

from lexspace import Index, InputError
from lexspace.numeric.arrays import mix
from lexspace.spaces import ternary


def mapping(path, space, size):
    found = defaultdict(lambda: np.zeros(size))
    for word, dimension, sign in select(
        path, f"SELECT word, dimension, sign FROM index_vectors WHERE space = '{space}'"
    ):
        found[word][dimension] = sign
    return found


@given(st.integers(1, 12), st.integers(0, 11), st.integers(0, 20))
def test_index_vectors_have_distinct_nonzeros_within_their_variance(nonzeros, variance, room):
    variance = min(variance, nonzeros - 1)
    size = nonzeros + variance + room
    dense = ternary.index_vectors(mix(np.arange(400)), size, nonzeros, variance).dense(size)
    assert set(np.count_nonzero(dense, axis=1)) == set(range(nonzeros - variance, nonzeros + variance + 1))
    assert set(dense.ravel()) - {0} == {-1, 1}


@pytest.mark.parametrize("order", ["none", "direction", "position"])
def test_vectors_equal_a_naive_sum_after_changes(index, corpus, tmp_path, order):
    index.ingest(write(corpus / "gone", topical(0, 20, extra={"passing": ("sea",)})), unit="line")
    index.space_add(
        "r",
        "random",
        dimensions=30,
        window=3,
        order=order,
        min_count=1,
        exclude_words=write(tmp_path / "stop", "the"),
    )
    text = topical(1, 30)
    index.ingest(write(corpus / "stays", text), unit="line")
    index.remove(corpus / "gone")
    drawn, step = mapping(index.path, "r", 30), np.eye(30)[ternary.permutations(30, 1, "direction", 0)[1, 0]]
    expected = defaultdict(lambda: np.zeros(30))
    for words in map(str.split, text.splitlines()):
        for i, word in enumerate(words):
            for j in set(range(max(0, i - 3), min(len(words), i + 4))) - {i}:
                power = {"none": 0, "direction": np.sign(j - i), "position": j - i}[order]
                expected[word] += drawn[words[j]] @ np.linalg.matrix_power(step, int(power))
    del expected["the"]
    assert not drawn["the"].any()
    np.testing.assert_equal(vectors(index.path, "r"), dict(expected))
    assert_sound(index)


def test_a_mapping_follows_the_seed_and_survives_export(tmp_path):
    one, two = Index("one.duckdb"), Index("two.duckdb")
    one.ingest(write(tmp_path / "a", "shared only_here"))
    two.ingest(write(tmp_path / "b", "other shared words"))
    for index, name, seed in ((one, "r", 5), (two, "r", 5), (two, "reseeded", 6)):
        index.space_add(name, "random", dimensions=99, seed=seed)
    one.export("map.json", "index-vectors")
    two.space_add("loaded", "random", index_vectors="map.json", seed=6)
    first = mapping(one.path, "r", 99)["shared"].tolist()
    assert [mapping(two.path, name, 99)["shared"].tolist() == first for name in ("r", "reseeded", "loaded")] == [
        True,
        False,
        True,
    ]
    with pytest.raises(InputError, match="99 dimensions"):
        two.space_add("wrong", "random", index_vectors="map.json", dimensions=50)


def test_s_space_s_own_vectors_come_out_exactly(index):
    folder = data("sspace")
    index.ingest(folder / "corpus.txt", unit="line", tokens="whitespace")
    for name, options in (("text", {}), ("filtered-text", {"exclude_words": folder / "stopwords.txt"})):
        index.space_add(name, "random", index_vectors=folder / "index-vectors.ser", min_count=1, **options)
        index.import_vectors(folder / f"{name}.sspace", "theirs " + name)
        np.testing.assert_equal(vectors(index.path, name), vectors(index.path, "theirs " + name))
