"""The columns of CoNLL lines, a block of sentences at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace import limits
from lexspace.errors import InputError
from lexspace.numeric.arrays import Array
from lexspace.text import source
from lexspace.text.documents import NO_HEAD, Parse
from lexspace.text.words import folding
from lexspace.text.words.rule import TokenRule

_COLUMNS = 8
_NUMBER, _FORM, _LEMMA, _HEAD, _RELATION = 0, 1, 2, 6, 7
_SENTENCE_STARTS = ("\n1\t", "\n1 ", "\n\n", "\n<")
_NEW_DOCUMENT = r"^(<text[\s>/]|#\s*newdoc\b)"
_DIGITS = r"^[0-9]{1,9}$"


class Block(NamedTuple):
    """Each document's text and parse, by the number of marks before it in the block."""

    documents: dict[int, tuple[str, Parse]]
    marks: int
    is_blank: bool


def sentences(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Pieces that hold whole sentences, each with the number of its first line."""
    line, held = 1, ""
    for piece in source.whole_lines(chunks):
        held += piece
        if cut := next((place + 1 for start in _SENTENCE_STARTS if (place := held.rfind(start)) > 0), 0):
            yield line, held[:cut]
            line, held = line + held.count("\n", 0, cut), held[cut:]
        elif len(held) > limits.SENTENCE_CHARACTERS:
            raise InputError(f"line {line}: a sentence is longer than {limits.SENTENCE_CHARACTERS:,} characters")
    yield line, held


def _mask(condition: pa.Array) -> Array:
    return np.asarray(condition.to_numpy(zero_copy_only=False))


def _require(good: Array, line_numbers: Array, complaint: str) -> None:
    if not good.all():
        raise InputError(f"line {line_numbers[np.argmin(good)]}: {complaint}")


def _word_columns(lines: pa.Array, line_numbers: Array) -> tuple[dict[int, pa.Array], Array]:
    """The columns of the lines that are words, leaving out ranges (2-4) and empty nodes (5.1)."""
    tabbed = pc.match_substring(lines, "\t")
    if not pc.all(tabbed, min_count=0).as_py():
        lines = pc.if_else(tabbed, lines, pc.replace_substring_regex(lines, " +", "\t"))
    cells = pc.split_pattern(lines, "\t", max_splits=_COLUMNS)
    starts, values = cells.offsets.to_numpy(), cells.flatten()
    first = values.take(starts[:-1])
    words = _mask(pc.ascii_is_decimal(first))
    others = _mask(pc.match_substring_regex(first.filter(~words), r"^[0-9]+[-.][0-9]+$"))
    _require(others, line_numbers[~words], "expected a token number")
    _require(np.diff(starts)[words] >= _COLUMNS, line_numbers[words], "expected the ten CoNLL columns")
    columns = {place: values.take(starts[:-1][words] + place) for place in (_NUMBER, _FORM, _LEMMA, _HEAD, _RELATION)}
    return columns, line_numbers[words]


def _integers(column: pa.Array, line_numbers: Array, name: str) -> Array:
    """Whole numbers; `_`, which an unparsed file has for a head, is 0."""
    encoded = column.dictionary_encode()
    distinct = [text.strip() for text in encoded.dictionary.to_pylist()]
    values = np.array([int(text) if re.match(_DIGITS, text) else 0 if text == "_" else -1 for text in distinct], int)
    numbers = values[encoded.indices.to_numpy()]
    _require(numbers >= 0, line_numbers, f"the {name} is not a whole number")
    return np.asarray(numbers)


def _heads(numbers: Array, heads: Array, line_numbers: Array) -> Array:
    """How far on each word's head stands."""
    _require((numbers == 1) | (np.diff(numbers, prepend=-1) == 1), line_numbers, "the token number is out of order")
    firsts = np.flatnonzero(numbers == 1)
    sizes = np.diff(firsts, append=len(numbers))
    _require(heads <= np.repeat(sizes, sizes), line_numbers, "the head points outside its sentence")
    return np.where(heads > 0, heads - numbers, NO_HEAD).astype(np.int32)


def _texts(forms: pa.Array, numbers: Array, documents: Array) -> dict[int, str]:
    """Each document's word forms, a sentence a line."""
    firsts = np.flatnonzero(numbers == 1)
    lines = pc.binary_join(pa.ListArray.from_arrays(np.append(firsts, len(forms)), forms), " ")
    present, starts = np.unique(documents[firsts], return_index=True)
    joined = pc.binary_join(pa.ListArray.from_arrays(np.append(starts, len(firsts)), lines), "\n")
    return {number: text + "\n" for number, text in zip(present.tolist(), joined.to_pylist(), strict=True)}


def parse(first_line: int, text: str, rule: TokenRule) -> Block:
    lines = pc.ascii_trim(pc.split_pattern(pa.array([text]), "\n").flatten(), " \t")
    line_numbers = first_line + np.arange(len(lines))
    other = _mask(pc.or_(pc.equal(lines, ""), pc.or_(pc.starts_with(lines, "#"), pc.starts_with(lines, "<"))))
    marks = line_numbers[other][_mask(pc.match_substring_regex(lines.filter(other), _NEW_DOCUMENT))]
    columns, line_numbers = _word_columns(lines.filter(~other), line_numbers[~other])
    numbers = _integers(columns[_NUMBER], line_numbers, "token number")
    heads = _heads(numbers, _integers(columns[_HEAD], line_numbers, "head"), line_numbers)
    documents = np.searchsorted(marks, line_numbers)
    _require((numbers == 1) | (np.diff(documents, prepend=0) == 0), line_numbers, "a document begins mid-sentence")

    missing = pc.is_in(columns[_LEMMA], pa.array(["_", ""]))
    encoded = pc.if_else(missing, columns[_FORM], columns[_LEMMA]).dictionary_encode()
    lemmas = [folding.lemma(lemma, rule) for lemma in encoded.dictionary.to_pylist()]
    # The reader of the text reports the word, and leaves it out.
    lemmas = [lemma if len(lemma) <= limits.TOKEN_CHARACTERS else "_" for lemma in lemmas]
    relations = pc.ascii_trim(columns[_RELATION], " ").dictionary_encode()
    by_word = (encoded.indices.to_numpy(), heads, relations.indices.to_numpy())
    lists = pa.array(lemmas, pa.large_string()), relations.dictionary.to_pylist()
    found = {}
    for number, forms in _texts(columns[_FORM], numbers, documents).items():
        own = slice(*np.searchsorted(documents, [number, number + 1]))
        found[number] = forms, Parse(by_word[0][own], by_word[1][own], by_word[2][own], *lists)
    return Block(found, len(marks), not text.strip())
