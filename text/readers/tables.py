"""CSV and TSV: one document a row."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import chain, count, islice

from lexspace.errors import InputError
from lexspace.text import cells, records, source, table_rows
from lexspace.text.documents import Document, ReadingOptions
from lexspace.text.readers.base import Content
from lexspace.text.table_rows import DELIMITERS, HEADER_LINES, Header

# Each column's type is found from the rows that hold this much text.
_SAMPLE_CHARACTERS = 4_000_000


def _header(opening: list[str], delimiters: str, options: ReadingOptions) -> Header:
    if options.no_header:
        return table_rows.absent_header(opening, delimiters, options.field)
    return table_rows.find_header(opening, delimiters, options.field, partial(records.text_names, field=options.field))


def _sample(rows: Iterator[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    taken, size = [], 0
    while size < _SAMPLE_CHARACTERS and (row := next(rows, None)):
        taken.append(row)
        size += sum(map(len, row[1])) + 20 * len(row[1])
    return taken


def documents(
    names: list[str], rows: Iterator[tuple[int, list[str]]], content: Content, numbers: Iterator[int]
) -> Iterator[Document]:
    """Of rows of cells, each with its line."""
    omitted = content.omitted
    schema = records.Schema(names, records.text_names(names, content.options.field), content.options, omitted)
    sample = _sample(rows)
    # Of two columns with one name, the first is meant.
    places = {name: names.index(name) for name in names}
    converters = {
        name: cells.converter(name, (row[place] for _, row in sample if place < len(row)), omitted)
        for name, place in places.items()
        if schema.wants(name) and name not in schema.ids
    }
    columns = [(name, place, converters.get(name, str)) for name, place in places.items()]
    least, good = min(places[name] for name in schema.text) + 1, 0
    for (line, row), number in zip(chain(sample, rows), numbers, strict=False):
        if len(row) < least or "".join(row[len(names) :]).strip():
            omitted.add_record(f"line {line}", f"{len(row)} fields, not {len(names)}" if row else "unbalanced quotes")
            continue
        good += 1
        yield schema.document(
            number, {name: convert(row[place]) for name, place, convert in columns if place < len(row)}
        )
    omitted.refuse_if_most(good)


def _read(delimiters: str, content: Content) -> Iterator[Document]:
    lines = source.split_lines(content.text())
    opening = list(islice(lines, HEADER_LINES))
    if not "".join(opening).strip():
        return iter(())
    rows = table_rows.Rows(opening, lines, _header(opening, delimiters, content.options), content.omitted)
    return documents([name.strip() for name in rows.names], iter(rows), content, count(1))


read_csv, read_tsv = partial(_read, DELIMITERS), partial(_read, "\t")


def recognises(content: Content) -> bool:
    """Spreadsheets save tables as .txt too. The first line must name the field, and most after it be as wide."""
    opening = content.glimpse.split("\n", HEADER_LINES)[:HEADER_LINES]
    try:
        header = _header(opening if content.options.no_header else opening[:1], DELIMITERS, content.options)
        widths = [len(row) for row in csv.reader(opening, delimiter=header.delimiter) if row]
    except (InputError, csv.Error):
        return False
    # R leaves its header one name short.
    fitting = sum(width - len(header.names) in (0, 1 if header.delimiter == "\t" else 0) for width in widths)
    return len(header.names) > 1 and 2 * fitting > len(widths)
