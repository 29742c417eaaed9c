"""What a file that holds no running text is, so that it can be named."""

import mimetypes
import os
import re

from lexspace.errors import InputError

LOCKED = "is locked with a password"

_MAGIC = {
    rb"%PDF-\d": "a PDF",
    rb"PK\x03\x04(?s:.*)ppt/": "a PowerPoint presentation; save it as PDF",
    rb"PK\x03\x04(?s:.{26})mimetypeapplication/vnd.oasis": "an OpenDocument presentation or drawing; save it as PDF",
    rb"PK\x03\x04": "a zip archive, which is read if its name ends in .zip",
    rb"(?s:.{257})ustar(?:\0|  \0)": "a tar archive, which is read if its name ends in .tar or .tar.gz",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive; unpack it",
    rb"\xd0\xcf\x11\xe0": "an Office 97 document; save it as .docx",
    rb"{\\rtf": "an RTF document; save it as .docx",
    rb"%!PS|AT&TFORM": "a PostScript or DjVu document; save it as PDF",
    rb"(?s:.{60})BOOKMOBI": "a Kindle book; save it as EPUB",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF(?s:....)WEBP": "an image",
    rb"ID3[\x02-\x04]|OggS\0|RIFF(?s:....)(?:WAVE|AVI )|\x1aE\xdf\xa3|\0\0\0.ftyp": "sound, video or an image",
    rb"SQLite format 3\0|(?s:.{8})DUCK.\0": "a database; export its table as CSV or Parquet",
    rb"ARROW1\0|\xff\xff\xff\xff(?s:..)\0\0": "an Arrow table; save it as Parquet",
    rb"\x7fELF|MZ.\0": "a program",
    rb"\x93NUMPY": "a NumPy array",
    rb"\xba\x16\x4f\x2f": "a fastText model; `import` takes the .vec file that comes with it",
    rb"\x80[\x02-\x05][\x95c}\](]": (
        "a Python pickle, such as a gensim model; `import` takes what gensim's save_word2vec_format writes"
    ),
}
_ANY_MAGIC = b"|".join(b"(%s)" % magic for magic in _MAGIC)
# Text that is for programs. A saved page comes with a folder of it.
_ONE_FILE = "a page saved as one file; save it as HTML"
_SUFFIXES = {
    ".mht": _ONE_FILE,
    ".mhtml": _ONE_FILE,
    ".css": "a style sheet",
    ".js": "a script",
    ".mjs": "a script",
    ".svg": "an image",
}
_MEDIA = {"image": "an image", "audio": "sound", "video": "video", "font": "a font"}
_SYSTEM_NAMES = frozenset(("desktop.ini", "thumbs.db", "ehthumbs.db", "icon\r"))
_SYSTEM_SUFFIXES = (".lnk", ".url", ".webloc", ":zone.identifier")
_SYSTEM_FOLDERS = frozenset(("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found"))
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")
_MOST_STRAY_NULS = 8


class NotTextError(InputError):
    """The file is sound, but has no text that can be read."""


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def is_system_file(name: str) -> bool:
    return name.lower() in _SYSTEM_NAMES or name.lower().endswith(_SYSTEM_SUFFIXES)


def is_locked_office(data: bytes) -> bool:
    return "EncryptedPackage".encode("utf-16-le") in data


def refuse_known(opening: bytes) -> None:
    if (found := re.match(_ANY_MAGIC, opening)) and found.lastindex:
        raise NotTextError(f"is {list(_MAGIC.values())[found.lastindex - 1]}")


def refuse_by_name(path: str) -> None:
    # Browsers add this ending to the scripts that they save.
    if kind := _SUFFIXES.get(os.path.splitext(path.lower().removesuffix(".download"))[1]):
        raise NotTextError(f"is {kind}; --layout text reads it all the same")


def has_only_stray_nuls(text: str) -> bool:
    """A crash or a careless program leaves a few in what is text all the same."""
    runs, rest = len(re.findall("\0+", text)), len(text) - text.count("\0")
    return runs <= min(_MOST_STRAY_NULS, rest // 10) and not _CONTROLS.search(text)


def binary(opening: bytes, path: str = "") -> NotTextError:
    """For a file that is of no kind known by its first bytes."""
    if kind := _MEDIA.get((mimetypes.guess_type(path)[0] or "").partition("/")[0]):
        return NotTextError(f"is {kind}")
    if re.match(rb"(?:\0{0,3}[\t\n\r -~]\0{0,3}){2}|\xff\xfe\0\0|\0\0\xfe\xff", opening) and b"\0" in opening[:4]:
        return NotTextError("is binary, or UTF-32, or UTF-16 with no byte-order mark; if it is text, save it as UTF-8")
    return NotTextError("is binary, not text")
