"""Documents that a program gives, and takes out by id."""

import json
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_sound, done, run, run_json, select, words_of, write

from lexspace import InputError, NotFoundError, UsageError
from lexspace.numeric.workers import Workers

RECORDS = [
    {"id": 1, "text": "first wave", "year": 1990, "day": date(1990, 1, 2), "tags": ["a", "b"], "ok": True},
    {"id": 2, "text": "second wave", "year": 2001, "day": date(2001, 3, 4), "tags": [], "ok": False},
]


@pytest.mark.parametrize("table", [list, iter, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_any_table_gives_the_same_documents(index, table):
    assert done(index.add(table(RECORDS))) == {"added": 2}
    for record in RECORDS:
        (found,) = index.document(record["id"])
        assert {"id": int(found.id), "text": found.text, **found.meta} == record
        assert (found.corpus, found.path, found.document) == ("default", None, None)


def test_the_same_id_in_the_same_corpus_replaces(index):
    index.add(RECORDS)
    changed = [RECORDS[0], {"id": "2", "text": "lost"}, {"id": "2", "text": "other words"}]
    assert done(index.add(changed)) == {"unchanged": 1, "replaced": 2}
    assert done(index.add(RECORDS[:1], corpus="more")) == {"added": 1}
    assert words_of(index.path) == {"first": 2, "wave": 2, "other": 1, "words": 1}
    with pytest.raises(InputError, match="default, more"):
        index.remove(ids=[1])
    assert done(index.remove(ids=[1], corpus="more")) == {"removed": 1}
    assert_sound(index)


def test_a_text_without_an_id_is_held_once(index):
    index.add(["same words", "other words"])
    assert done(index.add(["same words"])) == {"unchanged": 1}


def test_removal_is_all_or_nothing_and_spares_files(index, corpus):
    index.ingest(write(corpus / "a.jsonl", '{"id": "filed", "text": "from a file"}\n'))
    index.add(RECORDS)
    with pytest.raises(InputError, match=r"corpus/a\.jsonl"):
        index.remove(ids=["1", "filed"])
    with pytest.raises(NotFoundError, match="nowhere"):
        index.remove(ids=["1", "nowhere"])
    with pytest.raises(UsageError):
        index.remove(corpus, ids=["1"])
    assert index.remove(ids=["1"], dry_run=True).tokens == -2
    assert index.remove(ids=[]).removed == 0
    assert index.status()[0].documents == 3


def test_a_bad_record_takes_its_batch_with_it_and_no_other(index, monkeypatch):
    index.add(RECORDS)
    with pytest.raises(InputError, match=r"Record 2 .* Nothing was added"):
        index.add([{"id": 3, "text": "fine"}, {"id": 4, "body": "no text"}])
    assert index.status()[0].documents == 2

    def failing():
        yield from ({"id": f"n{number}", "text": "some words " * 2_000} for number in range(3_000))
        raise ConnectionError

    monkeypatch.setattr(Workers, "commit_tokens", 100_000)
    with pytest.raises(ConnectionError):
        index.add(failing())
    held = {name for (name,) in select(index.path, "SELECT id FROM documents WHERE id LIKE 'n%'")}
    assert held and held == {f"n{number}" for number in range(len(held))}
    assert_sound(index)


def test_the_commands(tmp_path):
    lines = "".join(json.dumps(record, default=str) + "\n" for record in RECORDS)
    assert run_json("add", "-", input=lines)[0]["added"] == 2
    assert run_json("add", write(tmp_path / "more.csv", "key,text\nk,third wave\n"), "--id", "key")[0]["added"] == 1
    assert run_json("query", "document", "k")[0]["text"] == "third wave"
    assert run_json("remove", "--id", "1", "k")[0]["removed"] == 2
    shown = run("query", "concordance", "wave", "--show", "ok,year", "--format", "csv").stdout
    assert shown == "path,document,left,word,right,id,corpus,total,ok,year\n,,second ,wave,,2,default,1,False,2001\n"
    assert "line 1" in run("add", "-", "--layout", "jsonl", input='{broken\n{"text": "x"}\n', status=1).stderr


def test_names_are_matched_as_in_files_and_a_misspelt_one_is_reported(index):
    summary = index.add([{"ID": "up", "Title": 1984, "body": ["one", "two"]}], field="title,body,nots")
    assert index.document("up")[0].text == "1984\none\ntwo"
    assert "nots" in summary.problems[0]["reason"]


def test_a_table_on_standard_input_is_known_by_its_header(index):
    run("add", "-", input="id,text,zip\n007,hello,01234\n")
    assert [(row.text, row.meta) for row in index.document("007")] == [("hello", {"zip": "01234"})]


def test_a_files_id_is_not_taken_over_but_one_that_was_added_first_stays_in_use(index, corpus):
    index.add([{"id": "a", "text": "added"}])
    index.ingest(write(corpus / "a.csv", "id,text\na,filed\nb,filed\n"))
    assert done(index.add([{"id": "a", "text": "again"}])) == {"replaced": 1}
    with pytest.raises(InputError, match=r"a\.csv.* Nothing was added"):
        index.add([{"id": "a", "text": "again"}, {"id": "b", "text": "added"}])
