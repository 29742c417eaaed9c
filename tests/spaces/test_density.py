import numpy as np
import pytest
from support import TOPICS, assert_sound, cosine, select, topical, write

from lexspace import Index, InputError


def operators(path, size):
    """Full matrices, rebuilt from the table."""
    rows = select(path, "SELECT w.word, factor, scales FROM store_factor f JOIN store_word w ON w.id = f.word")
    factors = {
        word: np.frombuffer(codes, np.int8).reshape(len(scales), -1)[:, :size] * np.array(scales)[:, None]
        for word, codes, scales in rows
    }
    return {word: factor.T @ factor for word, factor in factors.items()}


def test_answers_equal_those_from_full_matrices(topics):
    full = operators(topics.path, 32)
    assert all(np.trace(matrix) == pytest.approx(1, abs=1e-5) for matrix in full.values())
    flat = {word: (matrix - np.eye(32) / 32).ravel() for word, matrix in full.items()}
    for row in topics.neighbours("bank", n=30, space="density"):
        assert row.score == pytest.approx(cosine(flat["bank"], flat[row.word]), abs=1e-5)
    assert topics.similarity("wave", "loan", space="density")[0].score == pytest.approx(
        cosine(flat["wave"], flat["loan"]), abs=1e-5
    )
    assert topics.text_similarity("wave", "boat", space="density")[0].score == pytest.approx(
        cosine(flat["wave"], flat["boat"]), abs=1e-5
    )
    values = np.linalg.eigvalsh(full["bank"])[::-1][:10]
    rows = topics.density("bank")
    assert [row.eigenvalue for row in rows] == pytest.approx(values, abs=1e-5)
    assert rows[0].entropy == pytest.approx(-(values * np.log2(values)).sum(), abs=1e-4)


def test_two_senses_raise_entropy_and_a_context_picks_one(topics):
    assert topics.density("bank")[0].entropy > topics.density("lute")[0].entropy
    assert topics.density("bank")[0].entropy_rank > 0.8
    for topic, context in (("sea", "wave boat"), ("money", "loan debt")):
        assert {row.word for row in topics.neighbours("bank", n=3, context=context)} <= {
            *TOPICS[topic].split(),
            "cloud",
        }
        assert topics.density("bank", context=context)[0].neighbours[0] in TOPICS[topic] + " cloud"
        assert topics.density("bank", context=context)[0].entropy < topics.density("bank")[0].entropy
    by_cosine, by_trace = (topics.neighbours("bank", context="wave", metric=name)[0] for name in ("cosine", "inner"))
    assert by_trace.score < by_cosine.score
    with pytest.raises(InputError, match="context"):
        topics.density("bank", context="unheard")


def test_it_follows_the_text_and_refits_to_a_fresh_build(index, corpus):
    index.ingest(write(corpus / "a", topical(0, 600)), unit="line")
    index.space_add("density", "density", dimensions=16)
    index.ingest(write(corpus / "b", topical(1, 8, ("sea",), {"ketch": ("sea",)})), unit="line")
    assert index.neighbours("ketch", space="density")[0].word in TOPICS["sea"]
    assert_sound(index)
    with pytest.raises(InputError, match="built on"):
        index.space_drop("semantic")
    index.space_refit("density", fresh=True)
    fresh = Index("fresh.duckdb")
    fresh.ingest(corpus, unit="line")
    fresh.space_add("density", "density", dimensions=16)
    np.testing.assert_equal(operators(index.path, 16), operators(fresh.path, 16))
