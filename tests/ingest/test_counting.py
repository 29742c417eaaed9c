import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_sound, naive_pairs, select, vectors, views, write, zipfian

from lexspace import Index, UsageError
from lexspace.numeric.workers import Workers

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=30), min_size=1, max_size=6)


def assert_naive(path, documents, window):
    counts, weights = naive_pairs(documents, window)
    rows = select(path, "SELECT word, context, count, weight FROM cooccurrences")
    assert len(rows) == len(counts)
    assert {(word, context): count for word, context, count, _ in rows} == counts
    np.testing.assert_allclose([row[3] for row in rows], [weights[row[:2]] for row in rows], rtol=1e-6)


@settings(max_examples=12)
@given(DOCUMENTS, st.sampled_from([1, 2, 10, 25]))
def test_counts_equal_a_naive_loop(tmp_path_factory, documents, window):
    folder = tmp_path_factory.mktemp("counts")
    file = write(folder / "a.txt", "\n".join(map(" ".join, documents)))
    Index(folder / "i.duckdb").ingest(file, unit="line", window=window)
    assert_naive(folder / "i.duckdb", documents, window)
    tokens = select(folder / "i.duckdb", "SELECT document, position, word FROM tokens ORDER BY ALL")
    assert tokens == [(d, p, word) for d, words in enumerate(documents, 1) for p, word in enumerate(words, 1)]


def test_one_long_line_is_one_document(index, corpus):
    text = zipfian(0, 20_000, words=200, line=20_000)
    index.ingest(write(corpus / "text8", text))
    assert_naive(index.path, [text.split()], 10)
    assert select(index.path, "SELECT string_agg(text, '' ORDER BY passage) FROM passages") == [(text,)]


def test_short_memory_changes_no_count_and_no_vector(tmp_path, corpus, monkeypatch):
    for number in range(4):
        write(corpus / f"{number}.txt", zipfian(number, 12_000, words=600, line=5_000))
    roomy, tight = Index(tmp_path / "roomy.duckdb"), Index(tmp_path / "tight.duckdb")
    roomy.ingest(corpus, unit="line")
    roomy.space_add("random", "random", dimensions=64, order="position")
    # At the least memory everything set aside goes to disk; smaller segments stand in for a larger corpus.
    monkeypatch.setattr(Workers, "segment_tokens", 7_000)
    monkeypatch.setattr(Workers, "commit_tokens", 20_000)
    tight.ingest(corpus, unit="line", memory="500MB")
    tight.space_add("random", "random", dimensions=64, order="position", memory="500MB")
    names = ("words", "cooccurrences", "vectors")
    assert views(tight.path, names) == views(roomy.path, names)
    assert not list(tight.path.with_name("tight.duckdb.cache").glob("scratch-*"))
    assert_sound(tight)


def test_a_growing_file_is_counted_from_where_it_was(index, corpus, tmp_path):
    text = zipfian(1, 30_000, words=300, line=30_000).strip()
    index.ingest(write(corpus / "log", text))
    index.space_add("random", "random", dimensions=50, window=30)
    for version in (
        text + "7 and more",
        text + "7 and more\nstill",
        text[:70_000] + " edited " + text[70_000:],
        text[:60_000],
    ):
        before = select(index.path, "SELECT sum(churn) FROM store_count")[0][0]
        index.ingest(write(corpus / "log", version))
        if version.startswith(text):
            assert select(index.path, "SELECT sum(churn) FROM store_count")[0][0] - before < 6_000
        assert_naive(index.path, [version.split()], 10)
    assert_sound(index)
    assert set(vectors(index.path, "random")) == set(vectors(index.path))


@pytest.mark.parametrize(
    "options", [{"window": 0}, {"window": 101}, {"memory": "10MB"}, {"memory": "lots"}, {"threads": 0}]
)
def test_limits_are_refused_before_anything_is_made(index, corpus, options):
    with pytest.raises(UsageError):
        index.ingest(corpus, **options)
    assert not index.path.exists()
