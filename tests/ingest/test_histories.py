"""Any history of changes ends where a fresh build does, and costs what the changes cost."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_sound, select, topical, views, write, zipfian

from lexspace import Index, LexspaceError
from lexspace.store.postings import Postings, Stretches

LINES = topical(0, 40, topics=("sea", "money")).splitlines()
RECORD = st.fixed_dictionaries(
    {"id": st.sampled_from("abcde"), "text": st.sampled_from([*LINES, "", "lone"]), "year": st.integers(1, 3)}
)
STEP = st.one_of(
    st.tuples(st.just("file"), st.sampled_from(["x.jsonl", "y.jsonl"]), st.lists(RECORD, max_size=6)),
    st.tuples(st.just("add"), st.sampled_from(["one", "two"]), st.lists(RECORD, min_size=1, max_size=5)),
    st.tuples(st.just("remove"), st.sampled_from(["one", "two"]), st.lists(RECORD, max_size=3)),
)


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    return list(map(rounded, value)) if isinstance(value, list) else round(value, 4) if type(value) is float else value


def answers(index, space):
    questions = [
        lambda: index.concordance("wave", 99),
        lambda: index.concordance("the", 3, near="of", where="year > 1"),
        lambda: index.collocates("the", corpus="one"),
        lambda: index.keywords("one", "two"),
        lambda: index.document("a"),
        lambda: index.neighbours("the", space=space),
        lambda: index.neighbours("of", space=space, where="year < 3"),
        lambda: index.compare("the", space=space),
        lambda: index.shifts("one", "two", space=space),
        lambda: index.documents("the wave of the coin", space=space, weighting="tfidf"),
        lambda: index.project_texts(["the boat of the coin"], space=space),
        lambda: index.senses("the", space=space),
    ]
    found = []
    for question in questions:
        try:
            found.append(rounded(list(map(asdict, question()))))
        except LexspaceError as error:
            found.append(type(error))
    return found


def started(path):
    index = Index(path)
    index.add([{"id": "first", "text": "the wave of the coin " * 5, "year": 2}], corpus="one")
    index.space_add("random", "random", dimensions=30, min_count=2)
    return index


def apply(index, step, folder, added):
    kind, name, records = step
    if kind == "add":
        index.add(records, corpus=name)
        added[name] |= {record["id"]: record for record in records}
    elif kind == "remove":
        ids = {record["id"] for record in records} & added[name].keys()
        if ids:
            index.remove(ids=ids, corpus=name)
        added[name] = {key: record for key, record in added[name].items() if key not in ids}
    elif records:
        index.ingest(write(folder / name, "".join(json.dumps(record) + "\n" for record in records)))
    elif (folder / name).exists():
        (folder / name).unlink()
        index.remove(folder / name)


@settings(max_examples=12)
@given(st.lists(STEP, min_size=4, max_size=10))
def test_any_history_equals_a_fresh_build(steps):
    with tempfile.TemporaryDirectory() as name:
        folder, added = Path(name), {"one": {}, "two": {}}
        lived, fresh = started(folder / "lived.duckdb"), started(folder / "fresh.duckdb")
        for step in steps:
            apply(lived, step, folder, added)
            # What these prepare must not outlive its truth.
            answers(lived, "random")
        for corpus, records in added.items():
            fresh.add(reversed(records.values()), corpus=corpus)
        for path in sorted(folder.glob("*.jsonl"), reverse=True):
            fresh.ingest(path)
        assert views(lived.path) == views(fresh.path)
        assert answers(lived, "random") == answers(fresh, "random")
        for index in (lived, fresh):
            index.space_refit("semantic", fresh=True)
        assert views(lived.path, ["vectors", "index_vectors"]) == views(fresh.path, ["vectors", "index_vectors"])
        assert answers(lived, "semantic") == answers(fresh, "semantic")
        assert_sound(lived)


def test_shifts_do_not_depend_on_the_order_in_which_text_came(tmp_path):
    found = []
    for step in (1, -1):
        with Index(tmp_path / f"{step}.duckdb") as index:
            for seed in (0, 1):
                index.add(topical(seed, 800).splitlines()[::step], corpus=str(seed))
            index.space_refit("semantic", fresh=True)
            found.append(index.shifts("0", "1", 99))
    assert [row.word for row in found[0]] == [row.word for row in found[1]]
    assert [(row.count_a, row.count_b) for row in found[0]] == [(row.count_a, row.count_b) for row in found[1]]
    np.testing.assert_allclose(*([(row.p, row.q) for row in rows] for rows in found), atol=1e-4)
    np.testing.assert_allclose(*([row.score for row in rows] for rows in found), atol=1e-6)


def test_editing_one_record_recounts_that_record_alone(index, corpus):
    def save(texts):
        return write(corpus / "a.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))

    texts = topical(0, 2_000).splitlines()
    index.ingest(save(texts))
    index.ingest(save(["brand new", *texts[:900], "edited record here", *texts[901:]]))
    assert select(index.path, "SELECT sum(churn) FROM store_count") == [(2_000 * 12 + 2 + 12 + 3,)]
    assert index.document("corpus/a.jsonl#903")[0].text == texts[901]
    assert_sound(index)


@pytest.fixture
def tokens_read(monkeypatch):
    """Counts every token that is read in a stretch, and every place that is taken from the postings."""
    read, pieces, take = [], Stretches.pieces, Postings.take
    monkeypatch.setattr(Stretches, "pieces", lambda self, tokens: read.append(self.size) or pieces(self, tokens))
    monkeypatch.setattr(Postings, "take", lambda self, at, sizes: read.append(sizes.sum()) or take(self, at, sizes))
    return read


def test_the_work_of_an_update_and_of_the_queries_after_it_does_not_grow_with_the_index(tmp_path, tokens_read):
    def ask(index):
        index.concordance("wave")
        index.collocates("wave", corpus="small")
        index.neighbours("wave", corpus="small")
        index.documents("wave boat", weighting="tfidf")

    work = []
    for tokens in (250_000, 1_500_000):
        with Index(tmp_path / f"{tokens}.duckdb") as index:
            index.add(topical(0).splitlines(), corpus="small")
            index.add(zipfian(0, tokens, words=500).splitlines())
            ask(index)
            tokens_read.clear()
            index.add([{"id": "new", "text": topical(1, 50)}], corpus="small")
            ask(index)
            index.remove(ids=["new"])
            ask(index)
            work.append(sum(tokens_read))
    assert 0 < work[1] <= 1.1 * work[0] < 100_000


def test_search_that_was_kept_up_equals_search_prepared_afresh(index):
    index.add(zipfian(0, 250_000, words=500).splitlines() + topical(0, 300).splitlines() + ["ketch"])
    index.documents("wave")
    index.add([f"ketch wave boat sail {word}" for word in ("tide", "fish", "coast", "anchor")])
    with Index(shutil.copy(index.path, "copy.duckdb")) as copy:
        for text in ("ketch", "wave boat", "loan"):
            kept, fresh = index.documents(text, 5), copy.documents(text, 5)
            assert [row.id for row in kept] == [row.id for row in fresh]
            np.testing.assert_allclose([row.score for row in kept], [row.score for row in fresh], atol=1e-6)
    assert "ketch" in [row.preview for row in index.documents("ketch", 5)]
