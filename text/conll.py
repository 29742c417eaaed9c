"""The columns of CoNLL lines, a block of sentences at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace import limits
from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, concatenated_ranges, hash_runs, offsets_of
from lexspace.text import source
from lexspace.text.documents import NO_HEAD, Parse, form_marks
from lexspace.text.words import bulk, folding
from lexspace.text.words.rule import TokenRule

_SENTENCE_STARTS = ("\n\n", "\n1\t", "\n1 ", "\n<")
_NEW_DOCUMENT = r"^(<text[\s>/]|#\s*newdoc\b)"
_DOCUMENT_ID = re.compile(r"""\bid\s*=\s*(?:"([^"]*)"|'([^']*)'|([^>]*))""")
_WRITTEN = r"^#\s*text\s*=\s*"
_GLUED = "SpaceAfter=No"
_NO_NUMBER = "expected a token number; if the file has none, try --layout vertical"
_LEAST_PIECE = 500_000
_LONGEST_RANGE = 100
_DIGITS = r"^[0-9]{1,9}$"


class Columns(NamedTuple):
    """Where each column stands. CoNLL-U Plus may lack the last three."""

    number: int = 0
    form: int = 1
    lemma: int | None = 2
    head: int | None = 6
    relation: int | None = 7

    @staticmethod
    def declared(opening: str) -> "Columns":
        if not (found := re.match(r"\s*#\s*global\.columns\s*=(.*)", opening)):
            return Columns()
        places = {name: place for place, name in enumerate(found[1].upper().split())}
        if not {"ID", "FORM"} <= places.keys():
            raise InputError("line 1: global.columns must name ID and FORM")
        return Columns(places["ID"], places["FORM"], *map(places.get, ("LEMMA", "HEAD", "DEPREL")))


class Block(NamedTuple):
    """Each document's text and any parse, by the number of marks before it in the block, and each mark's id."""

    documents: dict[int, list[str | Parse]]
    ids: list[str | None]
    is_blank: bool


class _Tokens(NamedTuple):
    """Some lines, with their numbers in the file and their cells by column."""

    lines: pa.Array
    line_numbers: Array
    cells: dict[int, pa.Array]


def sentences(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Pieces that hold whole sentences, each with the number of its first line."""
    line, held = 1, ""
    for piece in source.whole_lines(chunks):
        held += piece
        if len(held) < _LEAST_PIECE:
            continue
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


def _tokens(lines: pa.Array, line_numbers: Array, columns: Columns) -> tuple[_Tokens, _Tokens]:
    """The lines that are words, and those that are ranges of words (2-4). Empty nodes (5.1) are neither."""
    tabbed = pc.match_substring(lines, "\t")
    if not pc.all(tabbed, min_count=0).as_py():
        lines = pc.if_else(tabbed, lines, pc.replace_substring_regex(lines, " +", "\t"))
    places = [place for place in columns if place is not None]
    cells = pc.split_pattern(lines, "\t", max_splits=max(places) + 1)
    starts, values = cells.offsets.to_numpy(), cells.flatten()
    widths, numbers = np.diff(starts), values.take(np.minimum(starts[:-1] + columns.number, starts[1:] - 1))
    words = _mask(pc.ascii_is_decimal(numbers))
    others = numbers.filter(~words)
    _require(_mask(pc.match_substring_regex(others, r"^[0-9]+[-.][0-9]+$")), line_numbers[~words], _NO_NUMBER)
    _require(widths[words] > max(places), line_numbers[words], "some of the CoNLL columns are missing")
    ranges = np.flatnonzero(~words)[_mask(pc.match_substring(others, "-")) & (widths[~words] > columns.form)]

    def taken(rows: Array, wanted: list[int]) -> _Tokens:
        return _Tokens(lines.take(rows), line_numbers[rows], {at: values.take(starts[rows] + at) for at in wanted})

    return taken(np.flatnonzero(words), places), taken(ranges, [columns.number, columns.form])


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
    firsts = np.flatnonzero(numbers == 1)
    sizes = np.diff(firsts, append=len(numbers))
    _require(heads <= np.repeat(sizes, sizes), line_numbers, "the head points outside its sentence")
    return np.where(heads > 0, heads - numbers, NO_HEAD).astype(np.int32)


def _spaced(tokens: _Tokens, form: int) -> pa.Array:
    spaces = pc.if_else(pc.match_substring(tokens.lines, _GLUED), "", " ")
    return pc.binary_join_element_wise(tokens.cells[form], spaces, "")


def _in_ranges(words: _Tokens, ranges: _Tokens, columns: Columns) -> tuple[Array, Array]:
    """The words that lie in a range, each beside that range's number."""
    bounds = pc.split_pattern(ranges.cells[columns.number], "-").flatten().cast(pa.float64()).to_numpy()
    sizes = (bounds[1::2] - bounds[::2] + 1).clip(0, _LONGEST_RANGE).astype(int)
    covered = concatenated_ranges(words.line_numbers.searchsorted(ranges.line_numbers), sizes)
    return covered[covered < len(words.lines)], np.repeat(np.arange(len(sizes)), sizes)[covered < len(words.lines)]


def _as_written(words: _Tokens, ranges: _Tokens, columns: Columns) -> pa.Array:
    """Each word's form with any space after it. A range's form stands for all its words."""
    (covered, owners), places = _in_ranges(words, ranges, columns), np.arange(len(words.lines))
    places[covered] = len(places) + np.where(np.diff(owners, prepend=-1) > 0, 1 + owners, 0)
    return pa.concat_arrays([_spaced(words, columns.form), pa.array([""]), _spaced(ranges, columns.form)]).take(places)


def _form_marks(words: _Tokens, ranges: _Tokens, columns: Columns, rule: TokenRule) -> Array:
    forms = pa.concat_arrays([words.cells[columns.form], ranges.cells[columns.form]])
    places = np.arange(len(words.lines))
    if rule.folds:
        covered, owners = _in_ranges(words, ranges, columns)
        places[covered] = len(places) + owners
    encoded = forms.dictionary_encode()
    # `l'` is the word l, and a form such as `well-known` goes by its last word.
    found, offsets, codes = bulk.tokenise(encoded.dictionary.cast(pa.large_string()), rule)
    spelt = [word.encode() for word in found.to_pylist()]
    hashes = hash_runs(np.frombuffer(b"".join(spelt), np.uint8), offsets_of(np.array(list(map(len, spelt)), int)))
    last = np.where(np.diff(offsets) > 0, np.append(codes, 0)[offsets[1:] - 1], -1)
    return form_marks(np.append(hashes, np.uint64(0))[last]).take(np.asarray(encoded.indices.to_numpy()[places]))


def _sentences(words: _Tokens, ranges: _Tokens, remarks: _Tokens, firsts: Array, columns: Columns) -> pa.Array:
    """As a comment gives them, or else as their words do."""
    forms = pa.ListArray.from_arrays(np.append(firsts, len(words.lines)), _as_written(words, ranges, columns))
    made = pc.ascii_rtrim(pc.binary_join(forms, ""), " ")
    is_text = _mask(pc.match_substring_regex(remarks.lines, _WRITTEN + r"\S"))
    given = pc.replace_substring_regex(remarks.lines.filter(is_text), _WRITTEN, "")
    owners, places = words.line_numbers[firsts].searchsorted(remarks.line_numbers[is_text]), np.arange(len(firsts))
    places[owners[owners < len(firsts)]] = len(firsts) + np.flatnonzero(owners < len(firsts))
    return pa.concat_arrays([made, given]).take(places)


def _parse(words: _Tokens, ranges: _Tokens, numbers: Array, columns: Columns, rule: TokenRule) -> Parse | None:
    if columns.head is None or columns.relation is None:
        return None
    heads = _heads(numbers, _integers(words.cells[columns.head], words.line_numbers, "head"), words.line_numbers)
    forms = words.cells[columns.form]
    given = forms if columns.lemma is None else words.cells[columns.lemma]
    encoded = pc.if_else(pc.is_in(given, pa.array(["_", ""])), forms, given).dictionary_encode()
    lemmas = [folding.lemma(lemma, rule) for lemma in encoded.dictionary.to_pylist()]
    # The reader of the text reports the word, and leaves it out.
    lemmas = [lemma if len(lemma) <= limits.TOKEN_CHARACTERS else "_" for lemma in lemmas]
    relations = pc.ascii_trim(words.cells[columns.relation], " ").dictionary_encode()
    lists = pa.array(lemmas, pa.large_string()), relations.dictionary.to_pylist()
    return Parse(
        encoded.indices.to_numpy(),
        heads,
        relations.indices.to_numpy(),
        _form_marks(words, ranges, columns, rule),
        *lists,
    )


def _id_in(mark: str) -> str | None:
    return "".join(found.groups("")).strip() or None if (found := _DOCUMENT_ID.search(mark)) else None


def parse(first_line: int, text: str, columns: Columns, rule: TokenRule) -> Block:
    lines = pc.ascii_trim(pc.split_pattern(pa.array([text]), "\n").flatten(), " \t")
    line_numbers = first_line + np.arange(len(lines))
    other = _mask(pc.or_(pc.equal(lines, ""), pc.or_(pc.starts_with(lines, "#"), pc.starts_with(lines, "<"))))
    remarks = _Tokens(lines.filter(other), line_numbers[other], {})
    is_mark = _mask(pc.match_substring_regex(remarks.lines, _NEW_DOCUMENT))
    words, ranges = _tokens(lines.filter(~other), line_numbers[~other], columns)
    line_numbers = words.line_numbers
    numbers = _integers(words.cells[columns.number], line_numbers, "token number")
    _require((numbers == 1) | (np.diff(numbers, prepend=-1) == 1), line_numbers, "the token number is out of order")
    documents = np.searchsorted(remarks.line_numbers[is_mark], line_numbers)
    _require((numbers == 1) | (np.diff(documents, prepend=0) == 0), line_numbers, "a document begins mid-sentence")

    firsts = np.flatnonzero(numbers == 1)
    if rule.folds and ("#" in text or _GLUED in text or len(ranges.lines)):
        sentences = _sentences(words, ranges, remarks, firsts, columns)
    else:
        # Under `whitespace` the words are the treebank's own.
        forms = pa.ListArray.from_arrays(np.append(firsts, len(numbers)), words.cells[columns.form])
        sentences = pc.binary_join(forms, " ")
    present, starts = np.unique(documents[firsts], return_index=True)
    texts = pc.binary_join(pa.ListArray.from_arrays(np.append(starts, len(firsts)), sentences), "\n").to_pylist()
    whole, found = _parse(words, ranges, numbers, columns, rule), dict[int, list[str | Parse]]()
    for number, own_text in zip(present.tolist(), texts, strict=True):
        own = slice(*np.searchsorted(documents, [number, number + 1]))
        found[number] = [own_text + "\n"]
        if whole:
            found[number].append(Parse._make([*(column[own] for column in whole[:4]), *whole[4:]]))
    return Block(found, list(map(_id_in, remarks.lines.filter(is_mark).to_pylist())), not text.strip())
