"""SRT, WebVTT and SubStation: what is said, a cue to a paragraph."""

import html
import re
from collections.abc import Iterator

import pysubs2

from lexspace.errors import InputError
from lexspace.text.documents import Document
from lexspace.text.readers import prose
from lexspace.text.readers.base import Content

_TAG = re.compile(r"<rt>.*?</rt>|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_TIMED_WORD = re.compile(r"<\d[\d:.]+>")


def _is_substation(text: str) -> bool:
    return text.lstrip().startswith("[Script Info]")


def _cues(text: str) -> Iterator[str]:
    if _is_substation(text):
        yield from (cue.plaintext for cue in pysubs2.SSAFile.from_string(text, format_="ass") if cue.is_text)
        return
    # pysubs2 takes a last line of digits for the next cue's number.
    text += "\n\n0\n"
    is_vtt = text.lstrip().startswith("WEBVTT")
    # Captions that roll up the screen show each line in several cues.
    rolls, last = bool(_TIMED_WORD.search(text)), ""
    for cue in pysubs2.SSAFile.from_string(text, format_="vtt" if is_vtt else "srt", keep_html_tags=True):
        # pysubs2 gives a WebVTT cue all up to the next one's time, with any notes and that one's name.
        own = cue.text.partition(r"\N\N")[0] if is_vtt else cue.text
        lines = [line for part in own.split(r"\N") if (line := html.unescape(_TAG.sub("", part)).strip())]
        new = lines[1:] if rolls and lines[:1] == [last] else lines
        last = lines[-1] if lines else last
        if new:
            yield "\n".join(new)


def read(content: Content) -> Iterator[Document]:
    text = content.whole_text()
    if text.strip() and "-->" not in text and not text.lstrip().startswith("WEBVTT") and not _is_substation(text):
        raise InputError("has no cue with its times, as subtitles do; --layout text reads it as it stands")
    return prose.documents([prose.Work("\n\n".join(_cues(text)), {})], content)
