"""Groups, what is more than chance between them, and their pictures."""

import gzip
import json
import random
import subprocess
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from support import PROGRAM, data, run, write

from lexspace import InputError
from lexspace.numeric import chance

PARTIES = ("Democratic", "Republican")


def test_groups(index):
    days = [date(1999, 12, 31), date(2000, 1, 3), date(2000, 1, 9), None]
    tags = [["x", "y"], ["x"], [], ["y", "y"]]
    index.add({"id": n, "text": "a " * 2**n, "day": days[n], "tags": tags[n], "size": n - 1.5} for n in range(4))
    expected = {
        "day:year": {date(1999, 1, 1): 1, date(2000, 1, 1): 6},
        "day:week": {date(1999, 12, 27): 1, date(2000, 1, 3): 6},
        "day:10": {1990: 1, 2000: 6},
        "size:2": {-2: 3, 0: 12},
        "tags": {"x": 3, "y": 9},
        "year(day) >= 2000": {False: 1, True: 6},
    }
    for by, counts in expected.items():
        assert {row.group: row.count for row in index.frequency("a", by=by)} == counts
    index.add([{"text": "b", "day": "1998-05"}, {"text": "b b", "day": 1997}], corpus="vague")
    assert [(row.group.year, row.count) for row in index.frequency("b", by="day:year", corpus="vague")] == [
        (1997, 2),
        (1998, 1),
    ]
    index.remove(corpus="vague")
    assert "Left out 1 document" in index.frequency("a", by="day:month").notes[0]
    found = index.keywords("2000", "1999", by="day:year")
    assert "too few documents" in found.notes[0]
    with pytest.raises(InputError, match="day, size, tags"):
        index.frequency("a", by="year")


def test_an_interval_covers_the_true_rate_of_a_word_that_clusters():
    generator, labels, covered = np.random.default_rng(0), np.zeros(40, int), 0
    for _ in range(400):
        lengths = generator.integers(500, 5_000, 40)
        counts = generator.poisson(lengths * generator.gamma(0.7, 0.01 / 0.7, 40))
        low, high = chance.interval(chance.Uses.of(counts, lengths, labels, 1), chance.Sizes.of(lengths, labels, 1))
        covered += low[0] <= 0.01 <= high[0]
    assert 0.9 < covered / 400 < 0.99


def test_p_and_q_agree_with_scipys_and_with_shuffles():
    generator = np.random.default_rng(0)
    a, b, lengths, labels = generator.poisson(30, 20) * 3, generator.poisson(33, 20) * 3, np.full(20, 9_999), [0] * 20
    sizes = chance.Sizes.of(lengths, labels, 1)
    contrast = chance.RateContrast(*(chance.Uses.of(counts, lengths, labels, 1) for counts in (a, b)), sizes, sizes)
    assert contrast.p()[0] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    p = generator.random(50) ** 3
    np.testing.assert_allclose(chance.q_values(p), stats.false_discovery_control(p))
    vectors = generator.standard_normal((30, 6), np.float32) + np.float32(0.45) * (np.arange(30) < 12)[:, None]
    shuffled = np.stack([vectors, *(generator.permutation(vectors) for _ in range(5_000))])
    p = chance.mean_contrasts(shuffled, np.full(5_001, 12), np.full(5_001, 18))[1]
    distances = np.square(shuffled[:, :12].mean(axis=1) - shuffled[:, 12:].mean(axis=1)).sum(axis=1)
    assert p[0] == pytest.approx((distances >= distances[0]).mean(), rel=0.5) and (p < 0.01).mean() <= 0.012


def test_the_speeches(index):
    with gzip.open(data("speeches", "state-of-the-union.jsonl.gz"), "rt") as file:
        speeches = list(map(json.loads, file))
    recent = [speech for speech in speeches if speech["year"] >= 1933]
    for turn in range(20):
        parties = random.Random(turn).sample([speech["party"] for speech in recent], len(recent))
        for speech, party in zip(recent, parties, strict=True):
            speech[f"party{turn}"] = party
    index.add(speeches)

    def passes(by):
        asked = ((ask, *pair) for ask in (index.keywords, index.shifts) for pair in (PARTIES, PARTIES[::-1]))
        return any(ask(a, b, 1, by=by)[0].q < 0.05 for ask, a, b in asked)

    assert sum(passes(f"party{turn}") for turn in range(20)) <= 2
    found = index.keywords("true", "false", 0, by="year >= 1977", where="year >= 1933")
    passing = [row.q < 0.05 for row in found]
    assert (
        sum(passing) >= 200
        and passing == sorted(passing, reverse=True)
        and f"{sum(passing)} keywords" in found.notes[0]
    )
    assert index.compare("welfare", by="year >= 1933")[1].q < 0.05
    assert index.compare("welfare", by="year:50")[0].baseline == 1800


def test_pictures(topics, tmp_path):
    plot = tmp_path / "a.svg"
    for ask, label in (
        (lambda: topics.frequency(["wave", "$x$ <b>"], by="document:50", plot=plot), "$x$ <b>"),
        (lambda: topics.frequency(plot=plot), "the"),
        (lambda: topics.compare("cloud", plot=plot), "old"),
        (lambda: topics.senses("bank", by="corpus", plot=plot), "new"),
        (lambda: topics.keywords("new", "old", plot=plot), "newish"),
        (lambda: topics.map("wave", plot=plot), "boat"),
    ):
        ask()
        assert label in list(ElementTree.parse(plot).getroot().itertext())
    for _ in range(2):
        assert "█" in run("query", "frequency", "wave", "--plot", "a.png", "--index", topics.path).stdout
    with pytest.raises(InputError, match="no figure that lexspace drew"):
        topics.frequency(plot=write(tmp_path / "mine.png", "mine"))


def test_a_saved_table_keeps_its_accents_in_excel(index, tmp_path):
    index.add(["café"])
    command = ["query", "frequency", "--format", "csv"]
    with (tmp_path / "a.csv").open("w") as file:
        subprocess.run([*PROGRAM, *command], stdout=file, check=True)
    assert (tmp_path / "a.csv").read_text("utf-8") == "\ufeff" + run(*command).stdout
