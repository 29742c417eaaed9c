"""Small files in the formats that programs write, and what lexspace reads in them."""

import io
import tarfile
import zipfile

from lexspace.text.reading import read_documents
from lexspace.text.words import tokeniser
from lexspace.text.words.rule import WORDS

OFFICE = "urn:oasis:names:tc:opendocument:xmlns"
DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


def documents(path, **options):
    return [document for _, document in read_documents([path], options, WORDS)[0]]


def words(path, **options):
    """Each document's, with spaces between them."""
    return [" ".join(tokeniser.split(document.text, WORDS)) for document in documents(path, **options)]


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return data.getvalue()


def tarred(members, compression=""):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            entry, raw = tarfile.TarInfo(name), content if isinstance(content, bytes) else content.encode()
            entry.size = len(raw)
            archive.addfile(entry, io.BytesIO(raw))
    return data.getvalue()


def docx(body, notes="", doctype=""):
    def part(root, content):
        return f'{doctype}<w:{root} xmlns:w="urn:w" xmlns:mc="urn:mc">{content}</w:{root}>'

    core = "<dc:title>Otters</dc:title><dc:creator>A Club</dc:creator><created>1999-05-01T10:00:00Z</created>"
    return zipped(
        {
            "_rels/.rels": '<R><Relationship Type="x/officeDocument" Target="word/document.xml"/></R>',
            "word/document.xml": part("document", f"<w:body>{body}</w:body>"),
            "word/footnotes.xml": part("footnotes", notes),
            "docProps/core.xml": f"<core {DUBLIN_CORE}>{core}</core>",
        }
    )


def odt(body, manifest="<manifest/>"):
    spaces = f'xmlns:office="{OFFICE}:office:1.0" xmlns:text="{OFFICE}:text:1.0"'
    meta = "<dc:title>Otters</dc:title><dc:creator>A Club</dc:creator><dc:date>1999-05-01T10:00:00</dc:date>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f"<office:document {spaces}><office:body>{body}</office:body></office:document>",
            "meta.xml": f"<meta {DUBLIN_CORE}>{meta}</meta>",
            "META-INF/manifest.xml": manifest,
        }
    )


def epub(chapters, extra=None):
    """The chapters are stored in the opposite order to that in which they are read."""
    items = "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in range(len(chapters)))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    meta = "<dc:title>Otters</dc:title><dc:creator>A Club</dc:creator><dc:date>1999-05-01</dc:date>"
    pages = {f"o/part {n}.xhtml": f"<html><head><title/></head><body>{x}</body></html>" for n, x in enumerate(chapters)}
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="o/book.opf"/></container>',
            "o/book.opf": f"<package {DUBLIN_CORE}>{meta}{items}{spine}</package>",
            **dict(reversed(pages.items())),
            **(extra or {}),
        }
    )


def pdf(pages):
    """From pages of lines. Readers find the objects without a table of them."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        "<< /Title (Otters) /Author (A Club) /CreationDate (D:19990501100000) >>",
    ]
    for lines in pages:
        text = "BT /F 12 Tf 14 TL 50 750 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        resources = f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {resources} >>")
        objects.append(f"<< /Length {len(text)} >>\nstream\n{text}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 4 0 R >>\n%%EOF\n".encode()
