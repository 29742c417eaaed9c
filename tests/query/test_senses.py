import random

import numpy as np
import pytest
from support import TOPICS, data, topical, write

from lexspace import Index, NotFoundError
from lexspace.query.evaluation import sense_scores

SEA, MONEY = ({*TOPICS[name].split(), "cloud"} for name in ("sea", "money"))


def sea_sense(index, **options):
    return next(row.sense for row in index.senses("bank", **options) if row.words[0] in SEA)


@pytest.mark.parametrize("space", ["semantic", "random"])
def test_two_uses_give_two_senses_with_vectors(topics, space):
    rows = topics.senses("bank", space=space)
    assert [row.sense for row in rows] == ["bank#1", "bank#2"]
    assert sum(row.count for row in rows) == topics.sql("FROM words WHERE word = 'bank'")[0].count
    for row in rows:
        own = SEA if row.words[0] in SEA else MONEY
        assert set(row.words[:5]) <= own
        assert all(set(line.split()[1:-1]) <= own | {"bank", "the", "of"} for line in row.examples)
        assert {near.word for near in topics.neighbours(row.sense, n=4, space=space)} <= own
    assert (
        topics.similarity("bank#1", "bank#2", space=space)[0].score
        < topics.similarity("bank#1", "bank", space=space)[0].score
    )
    assert topics.analogy("bank#1", "bank#2", "wave", space=space)
    with pytest.raises(NotFoundError, match="2 senses"):
        topics.neighbours("bank#3", space=space)


def test_one_use_gives_one_sense(topics, index, corpus):
    assert [row.share for row in topics.senses("lute")] == [1]
    assert len(topics.senses("the", k=4)) == 4
    chance = random.Random(0)
    noise = "\n".join(" ".join(f"w{chance.randrange(60)}" for _ in range(25)) for _ in range(600))
    index.ingest(write(corpus / "a", noise + " once"), unit="line")
    assert [len(index.senses(word)) for word in ("w1", "w2", "once")] == [1, 1, 1]


def test_results_repeat_whatever_the_file_order(corpus):
    files = [write(corpus / str(seed), topical(seed, extra={"bank": ("sea", "money")})) for seed in range(2)]
    found = []
    for number, order in enumerate((files, files[::-1])):
        index = Index(f"{number}.duckdb")
        for file in order:
            index.ingest(file, unit="line")
        found.append(index.senses("bank", max_contexts=80))
    assert found[0] == found[1]


def test_tagging_and_lines_by_sense(topics):
    sea = sea_sense(topics)
    rows = topics.tag("bank", "boat tide Bank sail\r\nnothing\nloan bank debt tax bank")
    assert [(row.line, row.sense == sea) for row in rows] == [(1, True), (3, False), (3, False)]
    for line in topics.concordance(sea, n=50, width=200):
        assert not set(f"{line.left} {line.right}".split()) & (MONEY - {"cloud"})


@pytest.mark.parametrize("method", ["vectors", "pb1", "pb2", "pb3", "sc1", "sc2", "sc3"])
def test_every_method_separates_plain_cases(topics, tmp_path, method):
    lines = [(name, line.split()) for name in ("sea", "money") for line in topical(name, 150, (name,)).splitlines()]
    file = write(
        tmp_path / "s.tsv",
        "".join(f"{name}\t{' '.join(words[:6])}\tbank\t{' '.join(words[6:])}\n" for name, words in lines),
    )
    (row,) = topics.evaluate_senses(file, method=method, k=2)
    assert (row.ari > 0.8, row.f > 0.9, row.baseline) == (True, True, 0.5)
    assert topics.senses("bank", method=method)


def test_the_scores_on_cases_worked_by_hand():
    truth = np.array([0, 0, 0, 1, 1, 1])
    assert sense_scores.adjusted_rand_index(truth, np.array([0, 0, 1, 1, 2, 2])) == pytest.approx(8 / 33)
    assert sense_scores.adjusted_rand_index(truth, np.zeros(6, int)) == 0
    # Three right of five clustered and of six in all.
    assert sense_scores.f_measure(truth, np.array([0, 0, 1, 1, 2, -1])) == pytest.approx(2 * 0.6 * 0.5 / 1.1)


def test_the_sense_space_is_exported(topics, tmp_path):
    topics.export("senses.txt", "glove", senses=True, words=write(tmp_path / "list", "bank\nlute\n"))
    other = Index("other.duckdb")
    other.import_vectors("senses.txt", "senses")
    assert sorted(row.word for row in other.sql("FROM vectors")) == ["bank#1", "bank#2", "lute#1"]
    assert other.similarity("bank#1", "bank#2")[0].score == pytest.approx(
        topics.similarity("bank#1", "bank#2")[0].score, abs=1e-4
    )


def test_real_senses_beat_chance(index, tmp_path):
    file = data("senses", "serve.tsv")
    index.ingest(
        write(
            tmp_path / "contexts",
            "\n".join(line.partition("\t")[2] for line in file.read_text().splitlines()),
        ),
        unit="line",
    )
    index.ingest([data("wiki-b", f"b{number:02}.txt.gz") for number in range(12)], unit="line")
    assert index.evaluate_senses(file)[0].ari > 0.1
