import os

import numpy as np
import pytest
from support import TOPICS, assert_sound, cosine, data, run, topical, vectors, write, zipfian

from lexspace import Index, InputError, NotFoundError, UnknownWordError, UsageError
from lexspace.numeric import algebra
from lexspace.numeric.arrays import Codes, SparseRows
from lexspace.numeric.workers import Workers
from lexspace.spaces import pmi as association
from lexspace.spaces.semantic.lending import Grams, Lenders


def test_pmi_follows_its_formula():
    counts, rates = np.array([[4, 1, 0], [0, 2, 8]]), np.array([0.2, 0.3, 0.5], np.float32)
    found = association.positive_pmi(SparseRows.from_dense(counts), rates).dense(3)
    np.testing.assert_allclose(found, [[np.log(0.8 / 0.2), 0, 0], [0, 0, np.log(0.8 / 0.5)]], rtol=1e-6)


def test_the_basis_gives_numpys_svd():
    random = np.random.default_rng(0)
    matrix = (random.standard_normal((300, 6)) @ random.standard_normal((6, 5000))).astype(np.float32)
    with Workers() as workers:
        bands = []
        for rows in (slice(0, 120), slice(120, 300)):
            part = SparseRows.from_dense(matrix[rows])
            bands.append(
                algebra.Band(rows, workers.keep(part, part), workers.keep(algebra.transposed(part, 5000), part))
            )
        basis = algebra.svd_basis(bands, Codes.of(random.standard_normal((5000, 32))), 6, 2, 0.5, workers)
    ours = algebra.product(SparseRows.from_dense(matrix), basis)
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    expected = (left[:, :6] * values[:6]) @ left[:, :6].T
    assert np.linalg.norm(ours @ ours.T - expected) < 0.02 * np.linalg.norm(expected)


def test_a_word_lends_nothing_to_its_own_spelling():
    words, axes = ["walking", "walked", "zebra"], np.eye(3, 32, dtype=np.float32)
    found = Lenders(Grams.of(words), np.arange(1, 4), np.full(3, 9), np.arange(3), Codes.of(axes)).directions(
        words, np.arange(3), axes
    )
    np.testing.assert_allclose(found[:, :3], [[0, 1, 0], [1, 0, 0], [0, 0, 0]], atol=1e-4)


def test_neighbours_share_a_topic(topics):
    for words in map(str.split, TOPICS.values()):
        assert {row.word for row in topics.neighbours(words[0], n=5)} <= {
            *words,
            "cloud",
            "bank",
            "lute",
            "oldish",
            "newish",
        }


def test_a_refit_equals_a_fresh_build_whatever_the_order_threads_and_hash_seed(tmp_path, corpus):
    files = [write(corpus / f"{number}.txt", zipfian(number, 20_000)) for number in range(3)]
    run(
        "ingest",
        corpus,
        "--unit",
        "line",
        "--threads",
        "1",
        "--index",
        "fresh.duckdb",
        env={**os.environ, "PYTHONHASHSEED": "7"},
    )
    lived = Index("lived.duckdb")
    for file in [write(tmp_path / "passing.txt", zipfian(9, 3_000)), *files[::-1]]:
        lived.ingest(file, unit="line", threads=3)
    lived.remove(tmp_path / "passing.txt")
    assert any((a != vectors("fresh.duckdb")[word]).any() for word, a in list(vectors(lived.path).items())[:1])
    lived.space_refit("semantic", fresh=True, threads=3)
    np.testing.assert_equal(vectors(lived.path), vectors("fresh.duckdb"))


def test_a_small_change_is_folded_in_and_a_large_one_refits(index, corpus):
    index.ingest(write(corpus / "a", topical(0, 2000)), unit="line")
    before = vectors(index.path)
    for name in "bc":
        with pytest.raises(UnknownWordError, match="unseen" if name == "b" else "too rare"):
            index.neighbours("ketch")
        index.ingest(write(corpus / name, topical(name, 3, ("sea",), {"ketch": ("sea",)})), unit="line")
    after = vectors(index.path)
    assert all((after[word] == vector).all() for word, vector in before.items())
    assert cosine(after["ketch"], after["boat"]) > cosine(after["ketch"], after["loan"]) + 0.3
    assert_sound(index)
    index.ingest(write(corpus / "d", topical(3, 400)), unit="line")
    assert (vectors(index.path)["loan"] != before["loan"]).any()


@pytest.mark.parametrize("text", ["", "too few words", "a " * 9, "a b " * 15, "a\n" * 9])
def test_tiny_corpora_work_or_say_why_not(index, corpus, text):
    index.ingest(write(corpus / "a", text), unit="line")
    index.space_add("density", "density")
    assert all(np.isfinite(vector).all() for vector in vectors(index.path).values())
    assert_sound(index)
    for space in ("semantic", "density"):
        try:
            assert all(np.isfinite(row.score) for row in index.neighbours("a", space=space))
        except (NotFoundError, InputError) as error:
            assert "more text" in str(error)


def test_spaces_are_added_filtered_and_dropped(index, corpus, tmp_path):
    index.ingest(write(corpus / "a", topical(0)), unit="line")
    (corpus / "a").unlink()
    only, never = write(tmp_path / "only", "Wave\r\nboat\nloan\nthe\n"), write(tmp_path / "never", "the\n")
    (row,) = index.space_add("few", dimensions=8, min_count=1, include_words=only, exclude_words=never)
    assert (row.words, row.dimensions, set(vectors(index.path, "few"))) == (3, 8, {"wave", "boat", "loan"})
    with pytest.raises(InputError, match="already"):
        index.space_add("few")
    with pytest.raises(UsageError, match="--nonzeros does not apply"):
        index.space_add("other", nonzeros=3)
    index.space_drop("semantic")
    index.ingest(write(corpus / "b", topical(1)))
    assert [row.word for row in index.neighbours("wave")] == ["boat", "loan"]


def test_real_text_gives_sensible_vectors(index):
    index.ingest([data("wiki-b", f"b{number:02}.txt.gz") for number in range(12)], unit="line")
    assert index.evaluate_similarity(data("similarity", "men.txt"))[0].spearman > 0.45
    assert index.analogy("man", "men", "woman")[0].word == "women"
