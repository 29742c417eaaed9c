"""Each reader against its library's bare extraction plus our ingest of the same text. Needs pandoc and LibreOffice."""

import html
import json
import shutil
import statistics
import subprocess
import sys
import tarfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from corpora import files_in, lines_of
from measure import discard, heading, lexspace, row, span, timed

_FILES, _CHARACTERS = 60, 100_000
_ZIPPED = "import zipfile; from lxml import etree"
# For each layout: what its library is loaded by, and what gives the text of the file `f`.
_BARE = {
    "html": ("from selectolax.lexbor import LexborHTMLParser as P", "P(f.read_text()).body.text()"),
    "xml": ("from lxml import etree", "''.join(etree.parse(f).getroot().itertext())"),
    "md": ("from markdown_it import MarkdownIt; m = MarkdownIt()", "m.parse(f.read_text())"),
    "docx": (_ZIPPED, "''.join(etree.XML(zipfile.ZipFile(f).read('word/document.xml')).itertext())"),
    "odt": (_ZIPPED, "''.join(etree.XML(zipfile.ZipFile(f).read('content.xml')).itertext())"),
    "epub": (
        "import zipfile; from selectolax.lexbor import LexborHTMLParser as P",
        "z = zipfile.ZipFile(f); [P(z.read(n)).body.text() for n in z.namelist() if n.endswith('xhtml')]",
    ),
    "pdf": ("import pypdfium2 as p", "[page.get_textpage().get_text_range() for page in p.PdfDocument(f)]"),
    "srt": ("import pysubs2", "[cue.plaintext for cue in pysubs2.load(str(f))]"),
    "xlsx": (
        "import python_calamine as c",
        "c.load_workbook(f).get_sheet_by_index(0, load_merged_cells=False).to_python()",
    ),
    "parquet": ("import pyarrow.parquet as p", "p.read_table(f).to_pylist()"),
    "json": ("import json", "json.loads(f.read_text())"),
    "vrt": ("", "[line.partition('\\t')[0] for line in f.read_text().splitlines()]"),
    "tgz": ("import tarfile", "t = tarfile.open(f); [t.extractfile(m).read() for m in t if m.isfile()]"),
}


def _paragraphs(bench):
    words = []
    for file in files_in(bench.corpus):
        if len(words := words + " ".join(lines_of(file)).split()) > _FILES * _CHARACTERS // 6:
            break
    return [" ".join(words[start : start + 80]) for start in range(0, _FILES * _CHARACTERS // 6, 80)]


def _write(folder, name, paragraphs):
    def path(suffix):
        (folder / suffix).mkdir(parents=True, exist_ok=True)
        return folder / suffix / f"{name}.{suffix}"

    marked = "".join(f"<p>{html.escape(text)}</p>\n" for text in paragraphs)
    path("txt").write_text("\n\n".join(paragraphs))
    path("xml").write_text(f"<TEI><text><body>{marked}</body></text></TEI>")
    for suffix in ("html", "md", "docx", "odt", "epub"):
        command = ["pandoc", "-s", "-f", "html", "-o", path(suffix)]
        subprocess.run(command, input=marked.encode(), check=True, capture_output=True)
    words = " ".join(paragraphs).split()
    cues = (" ".join(words[start : start + 10]) for start in range(0, len(words), 10))
    path("srt").write_text("".join(f"{n}\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for n, cue in enumerate(cues, 1)))
    sentences = ("".join(f"{html.escape(word)}\tX\tx\n" for word in text.split()) for text in paragraphs)
    path("vrt").write_text("<text>\n" + "".join(f"<s>\n{lines}</s>\n" for lines in sentences) + "</text>\n")
    records = [{"id": number, "text": text} for number, text in enumerate(paragraphs)]
    path("json").write_text(json.dumps({"records": records}, indent=1))
    pq.write_table(pa.Table.from_pylist(records), path("parquet"))
    book = openpyxl.Workbook()
    for text in ("text", *paragraphs):
        book.active.append([f" {text}"])
    book.save(path("xlsx"))


def readers(bench):
    if not all(map(shutil.which, ("pandoc", "soffice"))):
        print("\nLeft out `readers`, which needs pandoc and LibreOffice.")
        return
    folder, paragraphs, index = bench.work / "formats", _paragraphs(bench), bench.work / "formats.duckdb"
    for number in range(_FILES):
        _write(folder, number, paragraphs[number::_FILES])
    command = ["soffice", "--headless", "--convert-to", "pdf", "--outdir", folder / "pdf", *(folder / "odt").iterdir()]
    subprocess.run(command, check=True, capture_output=True)
    (folder / "tgz").mkdir()
    with tarfile.open(folder / "tgz" / "all.tgz", "w:gz") as archive:
        archive.add(folder / "txt", "txt")

    def ingest(suffix):
        discard(index)
        return lexspace(index, "ingest", folder / suffix).seconds

    heading(f"{_FILES} files with 6 MB of text", "Layout", "`ingest`", "Library alone", "Plain `ingest`", "Ratio")
    for suffix, (loading, extracting) in _BARE.items():
        program = f"import pathlib, sys\n{loading}\nfor f in pathlib.Path(sys.argv[1]).iterdir():\n    {extracting}"
        runs = [
            (ingest(suffix), timed(sys.executable, "-c", program, folder / suffix).seconds, ingest("txt"))
            for _ in range(bench.repeats)
        ]
        ours, bare, plain = map(statistics.median, zip(*runs, strict=True))
        row(suffix, span(ours), span(bare), span(plain), f"{ours / (bare + plain):.2f}")
    discard(index)
