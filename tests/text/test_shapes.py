"""Records in the shapes that programs write them."""

import json
from datetime import date

import openpyxl
import pandas as pd
import pytest
from samples import documents, words
from support import words_of, write

from lexspace import InputError, UsageError

RECORDS = [{"id": "a", "year": 1900, "text": "otters swim"}, {"id": "b", "year": 1901, "text": "herons wade"}]
EXPECTED = [(1, "otters swim", "a", {"year": 1900}), (2, "herons wade", "b", {"year": 1901})]
FRAME = pd.DataFrame(RECORDS)
SHAPES = {
    **{orient: FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "records")},
    "table": FRAME.to_json(orient="table", index=False, indent=1),
    "lists": json.dumps(FRAME.to_dict("list")),
    "by id": json.dumps(FRAME.set_index("id").to_dict("index")),
    "glued": "".join(map(json.dumps, RECORDS)),
    "pretty": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"name": "x", "users": [{"id": 1}], "result": {"items": RECORDS}}, indent=1),
    "a record a line": '{"data": [\n' + ",\n".join(map(json.dumps, RECORDS)) + "\n]}",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_json(tmp_path, shape):
    assert documents(write(tmp_path / "a.json", SHAPES[shape])) == EXPECTED


def test_several_lists_need_a_choice(tmp_path):
    page = json.dumps({"posts": RECORDS, "replies": [{"text": "no"}]})
    with pytest.raises(InputError, match=r"posts, replies.*--records"):
        documents(write(tmp_path / "a.json", page))
    assert (
        words(write(tmp_path / "a.jsonl", f"{page}\n{page}\n"), records="posts") == ["otters swim", "herons wade"] * 2
    )


def test_text_in_lists(tmp_path):
    lines = [{"text": ["ot", {"type": "bold", "text": "ters"}, " swim"]}, {"text": ["herons", "wade"]}]
    assert words(write(tmp_path / "a.json", json.dumps(lines))) == ["otters swim", "herons wade"]
    chat = json.dumps({"turns": [{"says": "otters"}, {"says": "swim"}]})
    assert words(write(tmp_path / "a.jsonl", chat), field="turns.says") == ["otters swim"]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_what_pandas_saves(tmp_path, suffix):
    frame = FRAME.assign(day=[date(2020, 1, 2)] * 2, share=0.5, seen=True)
    getattr(frame, "to_excel" if suffix == "xlsx" else "to_parquet")(tmp_path / f"a.{suffix}")
    fields = {"day": date(2020, 1, 2), "share": 0.5, "seen": True}
    assert documents(tmp_path / f"a.{suffix}") == [(*item[:3], item[3] | fields) for item in EXPECTED]
    assert documents((tmp_path / f"a.{suffix}").rename(tmp_path / "unnamed"), meta="year") == EXPECTED
    with pytest.raises(InputError, match=r"fields are: .*year, text"):
        documents(tmp_path / "unnamed", field="body")


def test_every_sheet_with_the_column_is_read(index, corpus):
    book = openpyxl.Workbook()
    sheets = {"one": [["A title"], [], [None, "Text", "n"], [None, "otters", 1]], "two": [["text"], ["swim"]]}
    for name, rows in {**sheets, "notes": [["a", "b"], ["c", "d"]]}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(corpus / "a.xlsx")
    assert documents(corpus / "a.xlsx") == [
        (1, "otters", None, {"sheet": "one", "n": 1}),
        (2, "swim", None, {"sheet": "two"}),
    ]
    assert "'notes'" in index.ingest(corpus).problems[0]["reason"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '7,"otters, swim"\n8,herons wade\n'),
        ("a.txt", "7\totters, swim\n8\therons, wade\n"),
        ("a.json", '[[7, "otters swim"], [8, "herons wade"]]'),
    ],
)
def test_no_header(tmp_path, name, content):
    file = write(tmp_path / name, content)
    assert words(file, no_header=True, field=2) == ["otters swim", "herons wade"]
    assert [item.id for item in documents(file, no_header=True, field="2", id="1")] == ["7", "8"]
    with pytest.raises((InputError, UsageError), match=r"--no-header|--field"):
        words(file, field="2")


@pytest.mark.parametrize(
    "content",
    [
        '"id"\t"text"\n"1"\t"a"\t"otters"\n"2"\t"b"\t"swim"\n',
        '"id"\t"text"\t"note"\n"1"\t"a"\t"otters"\t""\n"2"\t"b"\t"swim"\t""\n',
        "id\ttext\n1\ta\totters\n2\tb\tswim\n",
        "id\ttext\na\totters\t\nb\tswim\t\n",
    ],
)
def test_the_row_names_of_r(tmp_path, content):
    assert [item[1:3] for item in documents(write(tmp_path / "a.tsv", content))] == [("otters", "a"), ("swim", "b")]


def test_html_in_records_is_reported_or_left_out(index, corpus):
    write(corpus / "a.csv", "text\nfine<br />film &amp; cast\n")
    assert "--markup html" in index.ingest(corpus).problems[0]["reason"]
    assert not index.ingest(corpus, markup="none").problems and "br" in words_of(index.path)
    assert not index.ingest(corpus, markup="html").problems
    index.add(["<p>fine</p><p>film</p>"], markup="html")
    assert words_of(index.path) == {"fine": 2, "film": 2, "cast": 1}
