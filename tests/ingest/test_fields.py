"""Ids and typed fields, from records, a table of metadata and files' names."""

import json
from datetime import date

import openpyxl
import pytest
from support import assert_sound, done, select, write

from lexspace import InputError


def documents(index):
    return {name: json.loads(meta) for name, meta in select(index.path, "SELECT id, meta FROM documents")}


def test_a_tables_cells_keep_their_types(index, corpus):
    table = "id,text,year,share,day,ok,zip\n007,one,1990,0.5,1990-01-31,true,01234\n008,two,,2,2001-02-03,FALSE,99999\n"
    index.ingest(write(corpus / "a.csv", table))
    assert index.document("007")[0].meta == {
        "year": 1990,
        "share": 0.5,
        "day": date(1990, 1, 31),
        "ok": True,
        "zip": "01234",
    }
    assert index.document("008")[0].meta == {"share": 2, "day": date(2001, 2, 3), "ok": False, "zip": "99999"}


def test_a_date_with_two_readings_gets_a_message(index, corpus):
    summary = index.ingest(write(corpus / "a.csv", "text,day\none,01/02/2020\ntwo,03/04/2020\n"))
    assert "two ways" in summary.problems[0]["reason"]
    assert index.document("corpus/a.csv#1")[0].meta == {"day": "01/02/2020"}


def test_fields_are_chosen_joined_and_reached_into(index, corpus):
    record = {"key": 5, "title": "Title", "body": {"text": "The body"}, "user": {"name": "n"}, "spam": 1}
    index.ingest(write(corpus / "a.jsonl", json.dumps(record)), id="key", field="title,body.text", meta=["user.name"])
    (found,) = index.document("5")
    assert (found.text, found.meta, found.document) == ("Title\nThe body", {"user.name": "n"}, 1)


def test_a_record_that_is_left_out_keeps_its_number(index, corpus):
    index.ingest(write(corpus / "a.jsonl", '{"text": "a"}\n{"text": null}\n{"text": "b"}\n{"text": "c"}\n'))
    assert list(documents(index)) == [f"corpus/a.jsonl#{number}" for number in (1, 3, 4)]


def test_names_give_fields_and_a_rename_changes_them(index, corpus):
    write(corpus / "1990_first_one.txt", "some words")
    index.ingest(corpus, name_fields="{year}_{name}")
    assert list(documents(index).values()) == [{"year": 1990, "name": "first_one"}]
    (corpus / "1990_first_one.txt").rename(corpus / "1991_other.txt")
    index.ingest(corpus)
    assert documents(index) == {"corpus/1991_other.txt#1": {"year": 1991, "name": "other"}}
    assert_sound(index)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_of_metadata_is_followed(index, corpus, tmp_path, suffix):
    def save(*rows):
        if suffix == "csv":
            return write(tmp_path / "table.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    for name in "ab":
        write(corpus / f"{name}.txt", f"words of {name}")
    index.ingest(corpus, metadata=save(["file", "year"], ["a.txt", 1990], ["b", 1991]))
    assert documents(index) == {"corpus/a.txt#1": {"year": 1990}, "corpus/b.txt#1": {"year": 1991}}
    save(["file", "year"], ["a.txt", 1990], ["b", 2002])
    assert done(index.ingest(corpus)) == {"replaced": 1, "unchanged": 1}
    assert documents(index)["corpus/b.txt#1"] == {"year": 2002}
    with pytest.raises(InputError, match="two different rows"):
        index.ingest(corpus, metadata=save(["file", "year"], ["a.txt", 1990], ["a.txt", 1991]))


def test_a_date_with_two_readings_in_a_name_gets_a_message(index, corpus):
    summary = index.ingest(write(corpus / "05-01-2020_x.txt", "words"), name_fields="{day}_{name}")
    assert "two ways" in summary.problems[0]["reason"]
