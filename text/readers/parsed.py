"""Dependency-parsed text: CDT's `<text>`/`<s>` format, CoNLL-X and CoNLL-U."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace import limits
from lexspace.errors import InputError
from lexspace.numeric.arrays import Array
from lexspace.store.settings import TokenRule
from lexspace.text import source, tokeniser
from lexspace.text.readers.plain import Fragment

_COLUMNS = 8
_NUMBER, _FORM, _LEMMA, _HEAD, _RELATION = 0, 1, 2, 6, 7
_SENTENCE_STARTS = ("\n1\t", "\n1 ", "\n\n", "\n<")
_NEW_DOCUMENT = r"^(<text[\s>/]|#\s*newdoc\b)"
_DIGITS = r"^[0-9]{1,9}$"


class Arcs(NamedTuple):
    """One item a word of the parse. `head` is a token number in the file, or 0; `lemma` indexes `lemmas`."""

    document: Array
    token: Array
    head: Array
    lemma: Array
    lemmas: pa.Array
    relation: pa.Array


class _Block(NamedTuple):
    """Whole sentences. Documents are numbered by the marks before them in the block, and tokens from 1."""

    arcs: Arcs
    texts: dict[int, str]
    marks: int
    is_blank: bool


def _sentences(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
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
    """Each head as a token number in the block."""
    _require((numbers == 1) | (np.diff(numbers, prepend=-1) == 1), line_numbers, "the token number is out of order")
    firsts = np.flatnonzero(numbers == 1)
    sizes = np.diff(firsts, append=len(numbers))
    _require(heads <= np.repeat(sizes, sizes), line_numbers, "the head points outside its sentence")
    return np.where(heads > 0, heads + np.repeat(firsts, sizes), 0)


def _texts(forms: pa.Array, numbers: Array, documents: Array) -> dict[int, str]:
    """Each document's word forms, a sentence a line."""
    firsts = np.flatnonzero(numbers == 1)
    sentences = pc.binary_join(pa.ListArray.from_arrays(np.append(firsts, len(forms)), forms), " ")
    present, starts = np.unique(documents[firsts], return_index=True)
    joined = pc.binary_join(pa.ListArray.from_arrays(np.append(starts, len(firsts)), sentences), "\n")
    return {number: text + "\n" for number, text in zip(present.tolist(), joined.to_pylist(), strict=True)}


def _parse(first_line: int, text: str, rule: TokenRule) -> _Block:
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
    lemmas = [tokeniser.lemma(lemma, rule) for lemma in encoded.dictionary.to_pylist()]
    # The reader of the text reports the word, and leaves it out.
    lemmas = [lemma if len(lemma) <= limits.TOKEN_CHARACTERS else "_" for lemma in lemmas]
    arcs = Arcs(
        documents,
        np.arange(1, len(numbers) + 1),
        heads,
        encoded.indices.to_numpy(),
        pa.array(lemmas, pa.large_string()),
        pc.ascii_trim(columns[_RELATION], " ").dictionary_encode(),
    )
    return _Block(arcs, _texts(columns[_FORM], numbers, documents), len(marks), not text.strip())


def fragments(
    chunks: Iterable[str],
    rule: TokenRule,
    on_arcs: Callable[[Arcs], None],
    mapper: Callable[..., Iterator[Any]] = map,
) -> Iterator[Fragment]:
    """The word forms as text. Blocks are parsed through `mapper`, and their arcs handed to `on_arcs`."""
    documents = tokens = 0
    is_blank = True
    for block in mapper(lambda piece: _parse(piece[0], piece[1], rule), _sentences(chunks)):
        # Words before the first mark make a document too.
        documents = documents or int(0 in block.texts)
        arcs, is_blank = block.arcs, is_blank and block.is_blank
        if len(arcs.token):
            heads = np.where(arcs.head > 0, arcs.head + tokens, 0)
            on_arcs(arcs._replace(document=arcs.document + documents, token=arcs.token + tokens, head=heads))
        tokens += len(arcs.token)
        yield block.texts.get(0, ""), False
        for mark in range(1, block.marks + 1):
            if documents:
                yield "", True
            documents += 1
            yield block.texts.get(mark, ""), False
    if documents:
        yield "", True
    elif not is_blank:
        raise InputError("holds comments or markup, but no line of CoNLL columns")
