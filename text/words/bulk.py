"""`tokeniser.split` for many texts at once. Arrow cuts them into chunks, and only unusual chunks meet the pattern."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.numeric.arrays import Array
from lexspace.text.words import folding, tokeniser
from lexspace.text.words.rule import TokenRule

# These are inside a word only between certain neighbours.
_DELICATE = b'.,":'
_REST_OF_CHUNK = re.compile(rb"\S*")
_ENDS_IN_HYPHEN = rf"[{tokeniser.HYPHENS}][ \t\r\x{{a0}}]*\n"
_MAY_BE_DIGIT = np.array([code > 127 or chr(code).isdigit() for code in range(256)])
_MARKED = 1


class Tokenised(NamedTuple):
    """Text i is `words[codes[offsets[i]:offsets[i + 1]]]`; `words` are distinct."""

    words: pa.Array
    offsets: Array
    codes: Array


@cache
def _table(language: str) -> bytes:
    """Lower-cases ASCII letters, marks the delicate characters, and blanks those that no word holds."""
    kept = b"'`_" + (b"I" if folding.has_dotless_i(language) else b"")
    table = bytearray(bytes([code]).lower()[0] if bytes([code]).isalnum() or code > 127 else 32 for code in range(256))
    for code in kept:
        table[code] = code
    for code in _DELICATE:
        table[code] = _MARKED
    return bytes(table)


def _rejoined(texts: pa.Array, rule: TokenRule) -> pa.Array:
    broken = pc.match_substring_regex(texts, _ENDS_IN_HYPHEN)
    mended = [tokeniser.rejoined(text, rule) for text in texts.filter(broken).to_pylist()]
    return pc.replace_with_mask(texts, broken, pa.array(mended, texts.type)) if mended else texts


def _simplified(data: bytes, language: str) -> Array:
    """The same words, with as little else as is quick to rule out. Keeping a character as it was is never wrong."""
    raw, simple = np.frombuffer(data, np.uint8), np.frombuffer(bytearray(data).translate(_table(language)), np.uint8)
    places = np.flatnonzero(simple == _MARKED)
    marks, before, after = raw[places], simple.take(places - 1, mode="clip"), raw.take(places + 1, mode="clip")
    is_colon = marks == ord(":")
    is_kept = _MAY_BE_DIGIT[before] & _MAY_BE_DIGIT[after] | (is_colon & (language in tokeniser.COLON_LANGUAGES))
    simple[places] = np.where(is_kept, marks, ord(" "))
    follows_ww = (before == ord("w")) & (simple.take(places - 2, mode="clip") == ord("w"))
    for start in places[is_colon & (after == ord("/")) | follows_ww].tolist():
        stop = _REST_OF_CHUNK.match(data, start).end()  # type: ignore[union-attr]
        simple[start:stop] = raw[start:stop]
    return simple


def _chunks(texts: pa.Array, rule: TokenRule) -> pa.Array:
    if rule.folds:
        data = bytes(texts.buffers()[2] or b"")
        if b"\n" in data and (mended := _rejoined(texts, rule)) is not texts:
            texts, data = mended, bytes(mended.buffers()[2])
        buffers = [*texts.buffers()[:2], pa.py_buffer(_simplified(data, rule.language))]
        texts = pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)
    return pc.ascii_split_whitespace(texts)


def _split_all(chunks: list[str], rule: TokenRule) -> tuple[pa.Array, Array]:
    """The chunks' words, and where each chunk's end."""
    found = pa.array(tokeniser.as_written(" ".join([*chunks, ""]), rule, with_spaces=True), pa.large_string())
    is_word = pc.not_equal(found, " ").to_numpy(zero_copy_only=False)
    distinct = found.filter(is_word).dictionary_encode()
    folded = [folding.fold(word, rule.language) for word in distinct.dictionary.to_pylist()]
    return pa.array(folded, pa.large_string()).take(distinct.indices), np.flatnonzero(~is_word) - np.arange(len(chunks))


def tokenise(texts: pa.Array, rule: TokenRule) -> Tokenised:
    lists = _chunks(texts, rule)
    encoded = lists.flatten().dictionary_encode()
    chunks = encoded.dictionary.cast(pa.large_string())
    whole = pc.not_equal(chunks, "")
    if rule.folds:
        whole = pc.and_(pc.ascii_is_alnum(chunks), pc.equal(chunks, pc.ascii_lower(chunks)))
    is_plain = whole.to_numpy(zero_copy_only=False)
    plain = np.count_nonzero(is_plain)
    pieces, ends = _split_all(chunks.filter(~is_plain).to_pylist(), rule)
    words = pa.concat_arrays([chunks.filter(whole), pieces]).dictionary_encode()

    # Each chunk as a list of words, the plain ones first.
    by_chunk = pa.LargeListArray.from_arrays(np.append(np.arange(plain + 1), plain + ends), words.indices)
    places = np.where(is_plain, np.cumsum(is_plain), plain + np.cumsum(~is_plain)) - 1
    in_text = by_chunk.take(places).take(encoded.indices)
    offsets = in_text.offsets.to_numpy()[lists.offsets.to_numpy()]
    return Tokenised(words.dictionary, offsets, in_text.values.to_numpy())
