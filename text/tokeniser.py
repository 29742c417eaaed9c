"""What a word is.

Under the rule `words`, a word is a run of letters, digits and marks, with apostrophes inside it, folded to one
spelling. Han and Hiragana give a word a character, and Thai, Lao, Khmer and Burmese a word a letter with its marks.
Under `whitespace`, a word is whatever stands between ASCII white space.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache, partial
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges, offsets_of

if TYPE_CHECKING:
    import pyarrow as pa

TokenRule = Literal["words", "whitespace"]

ASCII_SPACE = " \t\n\v\f\r"

# Less than most text has, with the space.
_CHARACTERS_A_WORD = 4
_FEW_WORDS = 12
_JOINERS = "\u200c\u200d"
# Soft hyphen, word joiner, byte-order mark, direction marks, and variation selectors.
_INVISIBLE = "\u00ad\u2060\ufeff\u200e\u200f" + "".join(map(chr, range(0xFE00, 0xFE10)))
_APOSTROPHES = "'’ʼ＇"
_FOLDED = str.maketrans({**dict.fromkeys(_INVISIBLE), **dict.fromkeys(_APOSTROPHES, "'")})
# Lower-cases ASCII letters, and blanks the ASCII characters that no word holds.
_ASCII_FOLDED = bytes(
    code if code > 127 or code == ord("'") else ord(chr(code).lower()) if chr(code).isalnum() else ord(" ")
    for code in range(256)
)


@cache
def pattern(rule: TokenRule) -> Any:
    """Matches one token in raw text."""
    if rule == "whitespace":
        return re.compile(f"[^{ASCII_SPACE}]+")
    import regex

    alphanumeric = r"[\p{L}\p{Nd}\p{Nl}]"
    unspaced = r"[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    katakana = r"[[\p{Katakana}ーｰﾞﾟ]&&\p{L}]"
    letter = f"[{alphanumeric}--{unspaced}--{katakana}--[{_APOSTROPHES}]]"
    run = rf"{letter}[{letter}\p{{M}}{_JOINERS}{_INVISIBLE}]*"
    return regex.compile(
        rf"{run}(?:[{_APOSTROPHES}]{run})*|{katakana}[{katakana}\p{{M}}]*|[{unspaced}&&{alphanumeric}]\p{{M}}*",
        regex.VERSION1,
    )


@lru_cache(maxsize=1 << 16)
def _fold(token: str) -> str:
    if token.isascii():
        return token.lower()
    lowered = unicodedata.normalize("NFKC", token.translate(_FOLDED)).lower()
    # Turkish İ lowers to i with a second dot, and a few compatibility forms expand to spaces.
    return unicodedata.normalize("NFC", lowered.replace("i\u0307", "i").replace(" ", "")).rstrip(_JOINERS)


def normalise(word: str, rule: TokenRule) -> str:
    """A typed word as the index would spell it."""
    if rule == "whitespace":
        return word
    return " ".join(map(_fold, word.split()))


def lemma(text: str, rule: TokenRule) -> str:
    """A parser's lemma as the index spells it: in one piece, and always in lower case."""
    lowered = text.lower() if text.isascii() else normalise(text, rule).lower()
    return lowered.strip() or "_"


def split(text: str, rule: TokenRule) -> list[str]:
    found: list[str] = pattern(rule).findall(text)
    return found if rule == "whitespace" else list(map(_fold, found))


def is_blank(text: str, rule: TokenRule) -> bool:
    return not text.strip(ASCII_SPACE if rule == "whitespace" else None)


def _count(text: str, rule: TokenRule) -> int:
    """Only unusual chunks meet the pattern."""
    if rule == "whitespace":
        return len(text.encode().split())
    chunks = text.encode().translate(_ASCII_FOLDED).split()
    unusual = list(filterfalse(bytes.isalnum, chunks))
    return len(chunks) - len(unusual) + len(pattern(rule).findall(b" ".join(unusual).decode()))


def locate(text: str, place: int, rule: TokenRule) -> tuple[int, int]:
    """Where the token with this number, counted from 0, starts and stops in the raw text."""
    skipped = 0
    # No word holds a space, so the words before one can be counted in bulk.
    while place > _FEW_WORDS and (stop := text.rfind(" ", skipped, skipped + _CHARACTERS_A_WORD * place) + 1):
        if (before := _count(text[skipped:stop], rule)) > place:
            break
        skipped, place = stop, place - before
    start, stop = next(islice(pattern(rule).finditer(text, skipped), place, None)).span()
    return start, stop


class Tokenised(NamedTuple):
    """Text i is `words[codes[offsets[i]:offsets[i + 1]]]`; `words` are distinct."""

    words: pa.Array
    offsets: Array
    codes: Array


def _ascii_folded(texts: pa.Array) -> pa.Array:
    import pyarrow as pa

    validity, offsets, data = texts.buffers()
    folded = pa.py_buffer(data.to_pybytes().translate(_ASCII_FOLDED) if data else b"")
    return pa.Array.from_buffers(texts.type, len(texts), [validity, offsets, folded], offset=texts.offset)


def _split_all(chunks: list[str], rule: TokenRule) -> tuple[list[str], list[int]]:
    """The chunks' words, and how many each has."""
    words: list[str] = []
    sizes = []
    # Under `whitespace` only empty chunks come here. Keeping the GIL is far quicker than trading it at each call.
    find = partial(pattern("words").findall, concurrent=False) if rule == "words" else list
    for chunk in chunks:
        found = find(chunk)
        words += map(_fold, found)
        sizes.append(len(found))
    return words, sizes


def tokenise(texts: pa.Array, rule: TokenRule) -> Tokenised:
    """`split` for many texts at once: Arrow cuts them into chunks, and only unusual chunks meet the pattern."""
    import pyarrow as pa
    import pyarrow.compute as pc

    lists = pc.ascii_split_whitespace(_ascii_folded(texts) if rule == "words" else texts)
    encoded = lists.flatten().dictionary_encode()
    chunks, occurrences = encoded.dictionary, encoded.indices.to_numpy()
    whole = pc.ascii_is_alnum(chunks) if rule == "words" else pc.not_equal(chunks, "")
    plain = whole.to_numpy(zero_copy_only=False)
    pieces, piece_sizes = _split_all(chunks.filter(~plain).to_pylist(), rule)
    spelt = pa.concat_arrays([chunks.filter(whole), pa.array(pieces, chunks.type)])
    words = spelt.dictionary_encode()

    sizes = np.ones(len(chunks), np.int32)
    sizes[~plain] = piece_sizes
    starts = np.empty(len(chunks), np.int64)
    starts[plain] = np.arange(plain.sum())
    starts[~plain] = plain.sum() + offsets_of(sizes[~plain])[:-1]
    counts = sizes.take(occurrences)
    codes = words.indices.to_numpy().take(concatenated_ranges(starts.take(occurrences), counts))
    return Tokenised(words.dictionary.cast(pa.large_string()), offsets_of(counts)[lists.offsets.to_numpy()], codes)
