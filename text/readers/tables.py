"""CSV and TSV: one document a row."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from lexspace.errors import InputError
from lexspace.text import cells, records, source, table_rows
from lexspace.text.documents import Document
from lexspace.text.readers.base import Content, Reader
from lexspace.text.table_rows import DELIMITERS, HEADER_LINES, Header

# Each column's type is found from the rows that hold this much text.
_SAMPLE_CHARACTERS = 4_000_000


def _header(opening: list[str], delimiters: str, field: str | None) -> Header:
    return table_rows.find_header(opening, delimiters, field, partial(records.text_names, field=field))


def _sample(rows: Iterator[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    taken, size = [], 0
    while size < _SAMPLE_CHARACTERS and (row := next(rows, None)):
        taken.append(row)
        size += sum(map(len, row[1])) + 20 * len(row[1])
    return taken


def _read(delimiters: str, content: Content) -> Iterator[Document]:
    lines, omitted = source.split_lines(content.text()), content.omitted
    opening = list(islice(lines, HEADER_LINES))
    if not "".join(opening).strip():
        return
    header = _header(opening, delimiters, content.options.field)
    names = [name.strip() for name in header.names]
    schema = records.Schema(names, records.text_names(names, content.options.field), content.options, omitted)
    rows = iter(table_rows.Rows(opening, lines, header, omitted))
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
    for number, (line, row) in enumerate(chain(sample, rows), 1):
        if len(row) < least or "".join(row[len(names) :]).strip():
            omitted.add_record(f"line {line}", f"{len(row)} fields, not {len(names)}" if row else "unbalanced quotes")
            continue
        good += 1
        yield schema.document(
            number, {name: convert(row[place]) for name, place, convert in columns if place < len(row)}
        )
    omitted.refuse_if_most(good)


def _recognises(content: Content) -> bool:
    """Spreadsheets save tables as .txt too. The first line must name the field, and most after it be as wide."""
    if not content.options.field:
        return False
    opening = content.head.split("\n", HEADER_LINES)[:HEADER_LINES]
    try:
        header = _header(opening[:1], DELIMITERS, content.options.field)
    except InputError:
        return False
    widths = [len(row) for row in csv.reader(opening, delimiter=header.delimiter) if row]
    return len(header.names) > 1 and 2 * widths.count(len(header.names)) > len(widths)


CSV_READER = Reader(partial(_read, DELIMITERS), _recognises, takes=("field",))
TSV_READER = Reader(partial(_read, "\t"), takes=("field",))
