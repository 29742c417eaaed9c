import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import TOPICS, documents_of, naive_pairs, write

from lexspace import NotFoundError, UnknownWordError, UsageError
from lexspace.numeric import association


def test_concordance_shows_the_text_as_the_file_had_it(index, corpus):
    index.ingest(write(corpus / "z.txt", "The ﬁsh swam.\r\nNo fish, «FISH»!"), unit="line")
    index.ingest(write(corpus / "a.txt", "filler " * 571 + "fish near the cut " + "filler " * 20 + "end"))
    rows = [tuple(vars(row).values())[:5] for row in index.concordance("Fish", width=9)]
    assert rows == [
        ("corpus/a.txt", 1, "filler ", "fish", " near the"),
        ("corpus/z.txt", 1, "The ", "ﬁsh", " swam."),
        ("corpus/z.txt", 2, "No ", "fish", ", «FISH»!"),
        ("corpus/z.txt", 2, "fish, «", "FISH", "»!"),
    ]
    assert [len(index.concordance("fish", near=other)) for other in ("filler", "swam", "fish", "end")] == [
        1,
        1,
        2,
        0,
    ]
    assert len(index.concordance("fish", n=2)) == 2
    with pytest.raises(UnknownWordError, match="fish"):
        index.concordance("fishh")


def test_collocates_follow_their_formulas(topics):
    stored = documents_of(topics.path)
    counts, pairs = Counter(word for words in stored for word in words), naive_pairs(stored, 10)[0]
    row_total = sum(count for (word, _), count in pairs.items() if word == "lute")
    for row in topics.collocates("lute", n=99):
        assert (row.count, row.score) == (
            pairs["lute", row.word],
            pytest.approx(14 + math.log2(2 * row.count / (counts["lute"] + counts[row.word]))),
        )
    for row in topics.collocates("lute", measure="pmi"):
        assert row.score == pytest.approx(math.log2(row.count / row_total / (counts[row.word] / counts.total())))
    assert topics.collocates("lute", measure="log-likelihood")[0].word in TOPICS["music"]
    assert topics.collocates("cloud", corpus="new")[0].word in TOPICS["money"] + " bank"


def test_log_likelihood_equals_scipys():
    expected = stats.chi2_contingency([[30, 70], [20, 880]], correction=False, lambda_="log-likelihood")[0]
    assert association.log_likelihood(np.array([30, 0]), 100, 50, 1000).tolist() == [
        pytest.approx(expected),
        pytest.approx(-10.8, abs=0.1),
    ]


@pytest.mark.parametrize("space", ["semantic", "random", "density"])
def test_corpora_compare_under_one_basis(topics, space):
    old, new = topics.compare("cloud", ["old", "new"], n=3, space=space)
    assert set(old.neighbours) <= {*TOPICS["sea"].split(), "bank"} and set(new.neighbours) <= {
        *TOPICS["money"].split(),
        "bank",
    }
    assert old.similarity == pytest.approx(1)
    assert new.similarity < topics.compare("lute", ["old", "new"], space=space)[1].similarity - 0.2
    assert [(row.count > 0, row.similarity) for row in topics.compare("oldish", space=space)] == [
        (False, None),
        (True, pytest.approx(1)),
    ]
    with pytest.raises(UnknownWordError, match="corpus 'new'"):
        topics.neighbours("oldish", corpus="new", space=space)


def test_shifts_and_keywords(topics):
    for space in ("semantic", "random"):
        assert topics.shifts("old", "new", space=space)[0].word == "cloud"
    best = topics.keywords("new", "old")[0]
    assert (best.word, best.count_a, best.count_b) == (
        "newish",
        topics.sql("FROM words WHERE word = 'newish'")[0].count,
        0,
    )
    with pytest.raises(NotFoundError, match="new, old"):
        topics.keywords("old", "missing")
    with pytest.raises(UsageError):
        topics.shifts("old", "old")
