"""A file that cannot be read is named for what it is, and takes no other with it."""

import gzip
import io
import pickle
import threading
import zipfile

import openpyxl
import psutil
import pytest
from samples import docx, epub, odt, pdf, tarred, zipped
from support import eventually, words_of, write

from lexspace import limits

LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
# It is within the limit on nesting, and takes the parser minutes.
SLOW_PAGE = "<fieldset>" * 400_000


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a": "no"})


def bomb(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive, archive.open(name, "w") as member:
        for _ in range(150):
            member.write(b" " * 1_000_000)
    return data.getvalue()


def test_each_is_reported(index, corpus):
    secret = write(corpus.parent / "secret", "secret")
    outside = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    protected = {"META-INF/encryption.xml": '<e><r URI="o/part%200.xhtml"/></e>'}
    files = {
        "a.png": (b"\x89PNG\r\n", "skipped", "an image"),
        "a.bmp": (b"BM\x01\0\0\0\xff", "skipped", "an image"),
        "a.doc": (b"\xd0\xcf\x11\xe0", "skipped", "save it as .docx"),
        "a.model": (pickle.dumps({}), "skipped", "pickle"),
        "page_files/a.js.download": ("var x", "skipped", "a script"),
        "Desktop.ini": ("[no]".encode("utf-16"), "skipped", "a system file"),
        "wide.txt": ("no mark".encode("utf-16-le"), "skipped", "UTF-16"),
        "locked.odt": (odt("", "<encryption-data/>"), "skipped", "locked"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "skipped", "locked"),
        "locked.epub": (epub(["no"], protected), "skipped", "locked"),
        "blank.pdf": (pdf([[]]), "skipped", "no text"),
        "cut.pdf": (b"%PDF-1.4\n", "failed", "damaged"),
        "cut.docx": (docx("")[:-40], "failed", "damaged"),
        "cut.xml": ("<a>\n<b>no</a>", "failed", "line 2"),
        "cut.xlsx": (b"no", "failed", "spreadsheet"),
        "cut.parquet": (b"PAR1\x15", "failed", "damaged"),
        "cut_00": ('<doc id="1" url="u" title="t">\nno\n', "failed", "cut short"),
        "outside.xml": (outside + "<a>&x;</a>", "failed", "'x'"),
        "outside.docx": (docx("<w:t>&x;</w:t>", doctype=outside), "failed", "'x'"),
        "laughs.xml": (f'<!DOCTYPE a [<!ENTITY e0 "no">{LAUGHS}]><a>&e11;</a>', "failed", "amplification"),
        "deep.xml": ("<a>" * 5_000 + "</a>" * 5_000, "failed", "depth"),
        "deep.html": ("<div>" * 20_000, "failed", "limit"),
        "deep.md": (">" * 200 + " no", "failed", "limit"),
        "deep.zip": (nested(limits.ARCHIVE_DEPTH), "failed", "limit"),
        "bomb.zip": (bomb("a.txt"), "failed", "limit"),
        "bomb.docx": (bomb("word/document.xml"), "failed", "limit"),
        "bomb.tgz": (gzip.compress(tarred({"a": b" " * 150_000_000})), "failed", "limit"),
        "bomb.html.gz": (gzip.compress(b" " * 70_000_000), "failed", "limit"),
    }
    for name, (content, _, _) in files.items():
        write(corpus / name, content)
    write(corpus / "good.html", "<p>good")
    write(corpus / "nul.txt", "a stray\0 byte in a text\n")
    problems = {item["path"].removeprefix("corpus/"): item for item in index.ingest(corpus, memory="500MB").problems}
    problems["deep.zip"] = problems.pop("deep.zip" + "/a.zip" * limits.ARCHIVE_DEPTH)
    assert problems.keys() == files.keys()
    for name, (_, outcome, reason) in files.items():
        assert problems[name]["outcome"] == outcome and reason in problems[name]["reason"], problems[name]
    assert words_of(index.path).keys() == {"good", "a", "stray", "byte", "in", "text"}


def readers():
    return [child for child in psutil.Process().children() if "extraction" in " ".join(child.cmdline())]


@pytest.mark.parametrize("fault", ["crashed", "seconds"])
def test_a_reader_that_crashes_or_hangs_takes_only_its_file(index, corpus, monkeypatch, fault):
    write(corpus / "a.html", SLOW_PAGE)
    write(corpus / "b.html", "<p>good")
    if fault == "crashed":
        threading.Thread(target=lambda: eventually(readers)[0].kill()).start()
    else:
        monkeypatch.setattr(limits, "READER_SECONDS", 3)
        monkeypatch.setattr(limits, "READER_SECONDS_A_MB", 0)
    (problem,) = index.ingest(corpus, threads=1).problems
    assert problem["path"].endswith("a.html") and fault in problem["reason"]
    assert words_of(index.path) == {"good": 1} and not readers()


def test_a_sheet_with_a_cell_in_its_far_corner_costs_only_itself(index, corpus):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "text", "near", "far"
    book.save(corpus / "a.xlsx")
    write(corpus / "b.html", "<p>good")
    index.ingest(corpus, memory="500MB")
    assert "good" in words_of(index.path)
