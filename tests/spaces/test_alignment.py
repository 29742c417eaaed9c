import gzip
import json

import numpy as np
import pytest
from support import assert_sound, cosine, data, select, topical, vectors, write, zipfian

from lexspace import Index
from lexspace.numeric.alignment import procrustes


def agreement(before, after):
    return np.mean([cosine(before[key], after[key]) for key in before])


def test_procrustes_finds_a_known_rotation():
    random = np.random.default_rng(0)
    points, rotation = random.standard_normal((50, 8)), np.linalg.qr(random.standard_normal((8, 8)))[0]
    found = procrustes(points, points @ rotation, random.random(50), random.integers(-1, 50, (9, 9)))
    np.testing.assert_allclose(found, rotation, atol=1e-5)


def test_a_refit_keeps_the_axes_and_changes_no_similarity(index, corpus):
    index.ingest(write(corpus / "a", zipfian(0, 30_000, words=300)), unit="line")
    before = vectors(index.path)
    assert index.status()[0].spaces[0]["refitted"] is None
    assert index.ingest(write(corpus / "b", zipfian(1, 5_000, words=300)), unit="line").refitted == 1
    (status,) = index.status()
    assert status.last_change["refitted"] == 1 and status.spaces[0]["refitted"]
    fresh = Index("fresh.duckdb")
    assert fresh.ingest(corpus, unit="line").refitted == 0
    aligned, unaligned = vectors(index.path), vectors(fresh.path)
    assert agreement(before, aligned) > 0.85 > 0.5 > agreement(before, unaligned)
    ours, theirs = (np.array([found[word] for word in before]) for found in (aligned, unaligned))
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=2e-4)
    index.space_refit("semantic")
    assert agreement(aligned, vectors(index.path)) > 0.9999
    assert index.ingest(write(corpus / "c", "w200 " * 30), unit="line").refitted == 0
    assert_sound(index)


@pytest.mark.parametrize("name", ["semantic", "density"])
def test_a_refit_leaves_no_space_behind(index, corpus, name):
    index.ingest(write(corpus / "a", topical(0, 1000)), unit="line")
    for space in ("density", "second"):
        index.space_add(space, "density", dimensions=16)
    index.ingest(write(corpus / "b", topical(1, 20)), unit="line")
    index.space_refit(name)
    assert all(row.refitted for row in index.space_list()) and index.status()[0].current
    assert_sound(index)


def test_the_speeches_keep_their_axes_as_they_grow_by_a_quarter(index, corpus):
    with gzip.open(data("speeches", "state-of-the-union.jsonl.gz"), "rt") as file:
        lines = list(file)
    cut = np.searchsorted(np.cumsum(list(map(len, lines))), 0.8 * sum(map(len, lines)))
    index.ingest(write(corpus / "early.jsonl", "".join(lines[:cut])))
    index.space_add("density", "density", dimensions=64)
    common = [word for (word,) in select(index.path, "SELECT word FROM words ORDER BY count DESC LIMIT 2000")]
    texts = [json.loads(line)["text"][:3000] for line in lines[::5]]

    def measured():
        words = vectors(index.path)
        projected = (index.project_texts(texts, space=space) for space in ("semantic", "density"))
        return [
            {word: words[word] for word in common},
            *({row.document: row.vector for row in rows} for rows in projected),
        ]

    before = measured()
    assert index.ingest(write(corpus / "late.jsonl", "".join(lines[cut:]))).refitted == 2
    assert min(agreement(*pair) for pair in zip(before, measured(), strict=True)) >= 0.88
