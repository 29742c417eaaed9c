import os
import typing

import numpy as np
import pytest
from support import data, vectors, write

from lexspace import InputError, StorageError
from lexspace.exchange.formats import VectorFormat


@pytest.mark.parametrize("space", ["semantic", "random"])
def test_every_format_comes_back_the_same(topics, index, space):
    for number, name in enumerate(typing.get_args(VectorFormat)):
        file = name + ["", ".gz", ".zst"][number % 3]
        topics.export(file, name, space=space)
        index.import_vectors(file, name)
        found, expected = vectors(index.path, name), vectors(topics.path, space)
        assert found.keys() == expected.keys()
        np.testing.assert_allclose([found[word] for word in expected], list(expected.values()), atol=1e-7)


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_reads_ours_and_we_read_its(topics, index, binary):
    from gensim.models import KeyedVectors

    topics.export("ours", "word2vec-binary" if binary else "word2vec", top=20)
    theirs = KeyedVectors.load_word2vec_format("ours", binary=binary)
    assert theirs.index_to_key == [row.word for row in topics.sql("FROM words ORDER BY count DESC, word LIMIT 20")]
    theirs.save_word2vec_format("theirs", binary=binary)
    index.import_vectors("theirs", "theirs")
    assert [row.word for row in index.neighbours("bank", n=5)] == [
        word for word, _ in theirs.most_similar("bank", topn=5)
    ]


@pytest.mark.parametrize("name", ["binary", "sparse_binary", "text", "edge-binary", "edge-sparse_binary"])
def test_s_space_files_are_written_back_byte_for_byte(index, tmp_path, name):
    file = data("sspace", f"{name}.sspace")
    index.import_vectors(file, "theirs")
    index.export("ours", "sspace-" + name.removeprefix("edge-").replace("_", "-"))
    assert (tmp_path / "ours").read_bytes() == file.read_bytes()


def test_words_that_a_format_cannot_hold_are_reported(index, tmp_path, caplog):
    index.import_vectors(write(tmp_path / "v", "new york 1 2\na|b 3 4\nnil 0 0\nplain 5 6\n"), "v")
    assert index.export("a", "word2vec")[0].left_out == 1 and "new york" in caplog.text
    index.export("b", "sspace-sparse-text")
    assert (tmp_path / "a").read_text().splitlines()[:2] == ["3 2", "a|b 3 4"]
    assert (tmp_path / "b").read_bytes() == b"\0s\x0023 2\nnew york|0,1,1,2\nnil|0,0\nplain|0,5,1,6\n"


def test_nothing_is_overwritten_unasked_or_left_half_written(topics, tmp_path):
    mine = write(tmp_path / "mine", "precious")
    for target, options in (
        (mine, {}),
        (mine, {"overwrite": True, "space": "density"}),
        (topics.path, {"overwrite": True}),
    ):
        with pytest.raises(InputError):
            topics.export(target, **options)
    with pytest.raises(StorageError, match="No such file"):
        topics.export("missing/out")
    assert (os.listdir(), mine.read_text()) == (["mine"], "precious")
    assert topics.export(mine, overwrite=True)[0].bytes == mine.stat().st_size > 100
