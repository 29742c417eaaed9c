"""Documents with markup give their running text, and nothing else."""

import gzip
import html
import json
import shutil
import subprocess
from collections import Counter
from datetime import date
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import documents, docx, epub, odt, pdf, words
from support import data, select, words_of, write

from lexspace import InputError
from lexspace.text.readers.html import plain_text
from lexspace.text.words import tokeniser
from lexspace.text.words.rule import WORDS

FIELDS = {"title": "Otters", "author": "A Club", "date": date(1999, 5, 1)}
PAGE = """<!doctype html><title>Otters</title><meta name=author content="A Club"><meta name=date content=1999-05-01>
<style>p {}</style><nav><a href=/>Home</a></nav><p>Ot<b>ters</b>&nbsp;swim<sup><a href="#n">1</a></sup>
<div>herons<br>wade
<script>var x</script><span hidden>no</span><!-- no -->"""
TEI = """<?xml version="1.0"?><TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><titleStmt><title>Otters</title>
<author>A Club</author></titleStmt><publicationStmt><date when="2020"/></publicationStmt>
<sourceDesc><date when="1999-05-01"/></sourceDesc></teiHeader><text><front>no</front><body>
<lg><l>Ot<hi>ters</hi></l><l>sw<pb/>im
<note>wade</note><choice><sic>no</sic> <corr>her</corr></choice>-
<lb break="no"/>ons<del>no</del></l></lg></body></text></TEI>"""
WORD = """<w:p><w:pPr><w:tab/></w:pPr><w:r><w:t>Ot</w:t></w:r><w:del><w:r><w:t>no</w:t></w:r></w:del>
<w:r><w:t>ters</w:t>
<w:tab/><w:instrText>no</w:instrText><w:t>sw</w:t></w:r><w:r><w:txbxContent><w:p><w:t>herons</w:t></w:p></w:txbxContent>
<mc:Fallback><w:t>no</w:t></mc:Fallback><w:t>im</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>no</w:t></w:r></w:p>"""
OPEN = """<text:tracked-changes>no</text:tracked-changes>
<text:h>Ot<text:span>ters</text:span></text:h><text:p>swim<text:note>
<text:note-citation>1</text:note-citation><text:p>wade</text:p>
</text:note><text:s/>her<office:annotation>no</office:annotation>ons</text:p>"""
WITH_FIELDS = {
    "a.html": PAGE,
    "a.xml": TEI,
    "b.xml": "<doc><meta><title>Otters</title><author>A Club</author><date>1999-05-01</date></meta>"
    "<speech><who>Ot<b>ters</b></who><says>s<x>w</x>im<LINE>herons</LINE>wade</says></speech></doc>",
    "a.md": "---\ntitle: Otters\nauthor: A Club\ndate: 1999-05-01\n---\n# Ot*ters* {#no}\n[swim](http://no)[^1]\n\n"
    "|herons|\n|--|\n\n[^1]: wade\n",
    "a.docx": docx(WORD, "<w:p><w:t>wade</w:t></w:p>"),
    "a.odt": odt(OPEN),
    "a.epub": epub(["<p>Otters</p><a id='x'/><script/><p>swim</p>", "<nav>no</nav>herons wade"]),
    "a.pdf": pdf([["Otters swim her-"], ["ons wade"]]),
}
WITHOUT_FIELDS = {
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>Ot</i>ters\nswim\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nherons wade\n",
    "a.vtt": "WEBVTT\n\nNOTE no\n\nno\n00:01.000 --> 00:02.000 line:0\n<v No>Otters<00:01.500><c> swim</c>\n\n"
    "NOTE no\n\nno\n00:03.000 --> 00:04.000\nOtters swim\nherons&nbsp;wade\n",
    "a.vrt": "<text>\n<s>\nOt\tX\tno\n<g/>\nters\tX\tno\nswim\tX\tno\n<\tX\tno\n</s>\n"
    "<s>\nherons\tX\tno\nwade\tX\tno\n</s>\n</text>",
    "a.txt": "no\n*** START OF THE PROJECT GUTENBERG EBOOK NO\nNO ***\nOtters _swim_ herons wade\n"
    "End of the Project Gutenberg EBook of No\n*** END OF THE PROJECT GUTENBERG EBOOK NO ***\nno\n",
}


@pytest.mark.parametrize("name", [*WITH_FIELDS, *WITHOUT_FIELDS])
def test_each_layout(tmp_path, name):
    content = {**WITH_FIELDS, **WITHOUT_FIELDS}[name]
    file = write(tmp_path / name, content)
    assert words(file) == ["otters swim herons wade"]
    assert documents(file)[0].fields == (FIELDS if name in WITH_FIELDS else {})
    assert documents(write(tmp_path / f"{name}.gz", gzip.compress(file.read_bytes()))) == documents(file)
    if name not in ("a.md", "b.xml"):
        assert documents(write(tmp_path / "unnamed", content)) == documents(file)
    if isinstance(content, str):
        assert documents(write(tmp_path / f"b{name}", content.replace("\n", "\r\n").encode("utf-16"))) == documents(
            file
        )


def test_units_and_fields(index, corpus):
    write(corpus / "1920_Guild.html", PAGE)
    index.ingest(corpus, unit="paragraph", name_fields="{year}_{author}", meta="year,author")
    assert [(row["tokens"], json.loads(row["meta"])) for row in index.sql("FROM documents ORDER BY document")] == [
        (2, {"author": "Guild", "year": 1920})
    ] * 2


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["b", "span", "p", "li", "h1"]), st.text("ab &<é", max_size=5))))
def test_inline_markup_splits_no_word_and_blocks_join_none(parts):
    page = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for tag, text in parts)
    shown = "".join(text if tag in ("b", "span") else f" {text} " for tag, text in parts)
    assert plain_text(page).split() == shown.split()


@pytest.mark.parametrize("name", ["a.html", "a.xml"])
def test_a_declared_encoding_holds_unless_another_is_named(tmp_path, name):
    declared = "<?xml version='1.0' encoding='{}'?><p>café caf&eacute;</p>"
    assert words(write(tmp_path / name, declared.format("ISO-8859-1").encode("latin-1"))) == ["café café"]
    file = write(tmp_path / name, declared.format("UTF-8").encode("latin-1"))
    with pytest.raises(InputError, match="--encoding"):
        words(file)
    assert words(file, encoding="latin-1") == ["café café"]


def test_collections(tmp_path):
    articles = (
        '<doc id="7" url="u" title="A & "B"">\nA\n\nx &amp; y\n</doc>\n<doc id="9" url="v" title="C">\n</doc>\n' * 2
    )
    found = documents(write(tmp_path / "wiki_00", articles))
    assert [(item.id, item.fields["title"], item.text) for item in found] == [("7", 'A & "B"', "A\n\nx & y")] * 2
    vertical = '<corpus>\n<text id="a" year="1900">\nx\tN\n</text>\n<text id="b" year="1901">\ny\tN\n</text>\n</corpus>'
    found = documents(write(tmp_path / "a.xml", vertical))
    assert [item[1:] for item in found] == [("x\n", "a", {"year": 1900}), ("y\n", "b", {"year": 1901})]
    work = "<TEI><text><body><s><w>x</w><w>y</w></s></body></text></TEI>"
    assert words(write(tmp_path / "b.xml", f"<teiCorpus>{work}{work}</teiCorpus>")) == ["x y"] * 2
    assert words(write(tmp_path / "c.xml", "<DOC><A>x</A><B2>y</B2></DOC>\n<DOC>z</DOC>")) == ["x y", "z"]
    assert words(write(tmp_path / "books.txt", WITHOUT_FIELDS["a.txt"] * 2)) == ["otters swim herons wade"] * 2


def test_a_pdf_loses_its_margins_and_keeps_its_own_hyphens(tmp_path):
    lines = ["a well-", "known govern-", "ment is known", "well", "Anglo-", "Saxon"]
    pages = [["The Journal 7", name, name * 2, *lines, name * 3, name * 4, f"- {n} -"] for n, name in enumerate("xyz")]
    text = "a well known government is known well anglo saxon"
    assert words(write(tmp_path / "a.pdf", pdf(pages))) == [
        " ".join(f"{name} {name * 2} {text} {name * 3} {name * 4}" for name in "xyz")
    ]


@pytest.mark.parametrize("name", ["FRA00101_Adam.xml", "FRA02001_Gilbert.xml"])
def test_a_novel_has_the_counts_of_its_body(index, name):
    body = ElementTree.parse(data("formats", name)).find(".//{*}body")
    index.ingest(data("formats", name))
    assert words_of(index.path) == Counter(tokeniser.split("".join(body.itertext()), WORDS))


def test_real_pdfs(index):
    summary = index.ingest(sorted(data("formats").glob("*.pdf")))
    assert (summary.added, summary.skipped, summary.failed) == (4, 2, 0)
    assert ["images" in item["reason"] or "locked" in item["reason"] for item in summary.problems] == [True] * 2
    assert not {"adip", "iscing", "sectetuer"} & words_of(index.path).keys()


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
def test_what_pandoc_writes_has_the_words_that_it_was_given(index, corpus):
    text = "L’histoire of 10,000 well-known otters & herons — “café” <x> 日本の首都. " * 40
    page = f"<h1>One</h1><p>{html.escape(text)}</p><ul><li>two</li><li>th<em>ree</em></li></ul>"
    for suffix in ("docx", "odt", "html", "epub", "md"):
        command = ["pandoc", "-s", "-f", "html", "-M", "pagetitle=x", "-o", corpus / f"a.{suffix}"]
        subprocess.run(command, input=page.encode(), check=True, capture_output=True)
    assert index.ingest(corpus).added == 5
    found = select(index.path, "SELECT list(word ORDER BY position) FROM tokens GROUP BY path")
    assert found == [(tokeniser.split(f"one {text} two three", WORDS),)] * 5


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", "Use the <title> tag.\n\nThen <script> too", "use the title tag then script too"),
        ("b.md", "---\ntitle: Otters: a life\n---\nswim", "swim"),
        ("a.xml", "<TEI><text><s><w>a</w><w>b</w></s>\n<s><w>c</w><w>d</w>\n</s></text></TEI>", "a b c d"),
        ("b.xml", "<TEI><text>Zei-<lb/>\n<fw>no</fw><lb/><pb/>tung wa-<pb/>ter</text></TEI>", "zeitung water"),
        ("c.xml", "<TEI><text><hi>ita-</hi><lb break='no'/>lic</text></TEI>", "italic"),
        ("d.xml", "<TEI><text><forename>a</forename><surname>b</surname></text></TEI>", "a b"),
        ("e.xml", "<TEI><text><app><rdgGrp><rdg>no</rdg><lem>a</lem></rdgGrp></app></text></TEI>", "a"),
        ("f.xml", "<r><HEADER>no</HEADER><t>a<lb/>b <w>do</w><w>n't </w><w>c </w></t></r>", "a b don't c"),
        ("g.xml", "<a>one</a> two <a>three</a>", "one two three"),
        ("a.txt", "*END*THE SMALL PRINT! NO\na\n   *** END OF THE PROJECT GUTENBERG EBOOK ***\nno", "a"),
        ("b.txt", "⽇本の⼈", "日本 の 人"),
        ("a.vrt", "<!-- #vrt positional-attributes: ref word -->\n<text>\n1\ta\n2\tb\n</text>", "a b"),
        ("a.ass", "[Script Info]\n[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,No,,0,0,0,,{\\i1}a\\Nb", "a b"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nin\n2001\n", "in 2001"),
        ("a.pdf", pdf([["swim) Tj 4 Ts (12) Tj 0 Ts ( in H2 3.5"]]), "swim in h2 3.5"),
    ],
    ids=lambda value: value if isinstance(value, str) and value[1:2] == "." else "",
)
def test_habits_of_each_layout(tmp_path, name, content, expected):
    assert words(write(tmp_path / name, content)) == [expected]
