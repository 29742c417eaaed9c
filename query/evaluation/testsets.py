"""The files that `evaluate` scores against."""

import csv
import logging
import math
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array
from lexspace.text import source
from lexspace.text.file_types import is_hidden, is_system_file

log = logging.getLogger("lexspace")

_DELIMITERS = "\t;, "
_TITLE_LINES = 3


class SenseInstance(NamedTuple):
    sense: str
    left: str
    word: str
    right: str


def _content(path: source.FilePath, encoding: str) -> list[tuple[int, str]]:
    """Numbered lines, without comments and without blank ones, a spreadsheet's included."""
    lines = enumerate(source.read_lines(path, encoding), 1)
    return [
        (n, line) for n, line in lines if line.strip('\t ,;"\u00a0') and not line.lstrip().startswith(("#", "sep="))
    ]


def _number(text: str) -> float | None:
    try:
        value = float(unicodedata.normalize("NFKC", text).replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _cells(line: str, delimiter: str) -> list[str]:
    cells = (
        line.split()
        if delimiter == " "
        else next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
    )
    return [cell.strip() for cell in cells]


def _pair(line: str) -> tuple[tuple[str, str, float], int] | None:
    """Two words and the first number after or else before them, with that number's column."""
    for delimiter in _DELIMITERS:
        cells = [cell for cell in _cells(line, delimiter) if cell]
        # Data frames are saved with a column of row numbers.
        cells = cells[1:] if len(cells) > 3 and cells[0].isdigit() and _number(cells[2]) is None else cells
        numbers = list(map(_number, cells))
        for column, score in enumerate(numbers):
            if column > 1 and score is not None:
                return (cells[0], cells[1], score), column
        if len(cells) == 3 and numbers[0] is not None and numbers[1] is None:
            return (cells[1], cells[2], numbers[0]), 0
    return None


def read_pairs(path: source.FilePath, encoding: str) -> list[tuple[str, str, float]]:
    lines = [(number, line, _pair(line)) for number, line in _content(path, encoding)]
    # A header may number the raters' columns, but it has a name where the others have their score.
    columns = Counter(found[1] for _, _, found in reversed(lines) if found)
    pairs: list[tuple[str, str, float]] = []
    for place, (number, line, found) in enumerate(lines):
        if found and (pairs or found[1] == columns.most_common(1)[0][0]):
            pairs.append(found[0])
        elif pairs or place >= _TITLE_LINES:
            raise InputError(f"{path}: line {number} is not two words and a score: {line[:60]!r}")
        else:
            log.info("%s: line %s is taken as a header: %r", path, number, line[:60])
    if not pairs:
        raise InputError(f"{path} holds no lines of two words and a score.")
    return pairs


def read_questions(path: source.FilePath, encoding: str) -> dict[str, list[list[str]]]:
    """Analogy questions by section: a file's `: name` lines, or else the file's own name."""
    paths = [Path(path)]
    if paths[0].is_dir():
        listed = [item for item in sorted(paths[0].iterdir()) if item.is_file() and not is_hidden(item.name)]
        paths = [item for item in listed if ".txt" in item.suffixes] or [
            item for item in listed if not is_system_file(item.name)
        ]
    sections: dict[str, list[list[str]]] = {}
    for file in paths:
        section = re.sub(r"(\.txt)?(\.(gz|bz2|xz|zst))?$", "", file.name)
        for number, line in _content(file, encoding):
            if line.lstrip().startswith(":"):
                section = line.strip().removeprefix(":").strip()
            elif words := next((cells for mark in " \t;," if len(cells := _cells(line, mark)) == 4), None):
                sections.setdefault(section, []).append(words)
            else:
                raise InputError(f"{file}: line {number} is not four words: {line[:60]!r}")
    if not sections:
        raise InputError(f"{path} holds no analogy questions.")
    return sections


def read_sense_instances(path: source.FilePath, encoding: str) -> list[SenseInstance]:
    instances = []
    for number, line in _content(path, encoding):
        cells = line.split("\t")
        # Editors strip the tab before an empty right context.
        if len(cells) < 3 or any(cells[4:]) or not cells[2].strip():
            raise InputError(
                f"{path}: line {number} is not sense, left context, word and right context, with tabs between"
            )
        instances.append(SenseInstance(cells[0].strip(), cells[1], cells[2].strip(), "".join(cells[3:])))
    if instances and (instances[0].sense.lower(), instances[0].word.lower()) == ("sense", "word"):
        del instances[0]
    if not instances:
        raise InputError(f"{path} holds no labelled contexts.")
    return instances


def read_score_matrix(path: source.FilePath, size: int, encoding: str) -> Array:
    """The scores above the diagonal of a square matrix, row by row."""
    rows = []
    for number, line in _content(path, encoding):
        candidates = ([_number(cell) for cell in _cells(line, mark) if cell] for mark in _DELIMITERS)
        row = next((cells for cells in candidates if len(cells) == size and None not in cells), None)
        if row is None:
            raise InputError(f"{path}: line {number} is not {size} numbers, one for each text")
        rows.append(row)
    if len(rows) != size:
        raise InputError(f"{path} has {len(rows)} rows, but there are {size} texts.")
    return np.array(rows, float).reshape(size, size)[np.triu_indices(size, 1)]
