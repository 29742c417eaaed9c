import math
from collections import Counter

import numpy as np
import pytest
from support import TOPICS, cosine, documents_of, select, topical, vectors, write

from lexspace import InputError


@pytest.mark.parametrize("space", ["semantic", "random"])
def test_s_spaces_weightings_are_plain_sums(topics, tmp_path, space):
    known, file = vectors(topics.path, space), write(tmp_path / "a", "Wave wave boat elf\nelf")
    for weighting, times in (("tf", 2), ("binary", 1)):
        first, second = topics.project(file, unit="line", weighting=weighting, space=space)
        np.testing.assert_allclose(first.vector, times * known["wave"] + known["boat"], atol=1e-5)
        assert (first.coverage, second.document, second.coverage, second.vector) == (0.75, 2, 0, None)


@pytest.mark.parametrize("weighting", ["sif", "tfidf"])
def test_the_other_weightings_take_out_the_corpus_mean(topics, weighting):
    known, stored = vectors(topics.path), documents_of(topics.path)
    counts, holders = (
        Counter(word for words in stored for word in words),
        Counter(word for words in stored for word in set(words)),
    )
    weights = {
        word: 5e-5 / (5e-5 + count / counts.total())
        if weighting == "sif"
        else math.log((len(stored) + 1) / (holders[word] + 0.5))
        for word, count in counts.items()
    }
    mean = np.average(
        [known[word] for word in counts], axis=0, weights=[weights[word] * counts[word] for word in counts]
    )
    expected = sum(weights[word] * (known[word] - 0.6 * mean) for word in ("the", "wave", "wave"))
    np.testing.assert_allclose(
        topics.project_texts(["the wave wave"], weighting=weighting)[0].vector, expected, atol=1e-5
    )


@pytest.mark.parametrize("space", ["semantic", "random", "density"])
def test_search_equals_comparing_every_projection(topics, space):
    stored = select(topics.path, "SELECT text FROM passages WHERE corpus = 'new'")
    query, *others = (
        row.vector for row in topics.project_texts(["violin choir", *(text for (text,) in stored)], space=space)
    )
    found = topics.documents("violin choir", n=5, space=space, corpus="new")
    assert [row.score for row in found] == pytest.approx(
        sorted((cosine(query, other) for other in others), reverse=True)[:5], abs=1e-5
    )
    assert all(row.corpus == "new" and set(row.preview.split()) & set(TOPICS["music"].split()) for row in found)


def test_search_follows_ingest_and_remove(index, corpus):
    index.ingest(write(corpus / "a", topical(0, 800)), unit="line")
    assert index.documents("rose violin")[0].path == "corpus/a"
    index.ingest(write(corpus / "b", "Rose, violin."))
    best = index.documents("rose violin")[0]
    assert (best.path, best.document, best.preview, best.score) == (
        "corpus/b",
        1,
        "Rose, violin.",
        pytest.approx(1),
    )
    index.remove(corpus / "b")
    assert index.documents("rose violin")[0].path == "corpus/a"


def test_files_and_scores(topics, tmp_path):
    texts = ["wave boat", "sail tide", "loan debt"]
    files = [write(tmp_path / str(number), text) for number, text in enumerate(texts)]
    ours = [topics.file_similarity(files[a], files[b])[0].score for a, b in ((0, 1), (0, 2), (1, 2))]
    assert ours[0] > ours[1]
    (row,) = topics.evaluate_documents(
        write(tmp_path / "t", "\n".join(texts)), write(tmp_path / "s", "1 .9 .2\n0 1 .1\n0 0 1\n")
    )
    assert row.pearson == pytest.approx(np.corrcoef(ours, [0.9, 0.2, 0.1])[0, 1])
    for ask in (
        lambda: topics.documents("elf"),
        lambda: topics.project(write(tmp_path / "x", "elf")),
        lambda: topics.text_similarity("wave", ""),
    ):
        with pytest.raises(InputError, match="No word"):
            ask()


def test_a_texts_own_line_is_found_among_many_ties(index, corpus):
    write(corpus / "a", topical(0))
    write(corpus / "b", "wave boat tide\n" * 70 + "wave boat\n")
    index.ingest(corpus, unit="line")
    assert index.documents("wave boat")[0].document == 71
    assert [row.document for row in index.documents("wave boat tide", n=3)] == [1, 2, 3]
