"""Records that a program gives: dictionaries or strings, from any iterable or a data frame."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from lexspace.errors import InputError, UsageError
from lexspace.text import markup, records
from lexspace.text.documents import Document, ReadingOptions
from lexspace.text.omissions import Omissions
from lexspace.text.reading import Reading, require_applicable, through
from lexspace.text.words.rule import TokenRule

_STEP_ROWS = 10_000


def _rows(given: Any) -> Iterator[object]:
    """Data frames are known by their methods, so that none of their libraries is needed."""
    if isinstance(given, str | Mapping):
        yield given
    elif hasattr(given, "iloc") and hasattr(given, "columns"):
        frame = given.reset_index() if given.index.name and given.index.name not in given.columns else given
        for start in range(0, len(frame), _STEP_ROWS):
            yield from frame.iloc[start : start + _STEP_ROWS].to_dict("records")
    elif hasattr(given, "iter_rows"):
        yield from given.iter_rows(named=True)
    elif hasattr(given, "to_pylist"):
        for start in range(0, len(given), _STEP_ROWS):
            yield from given.slice(start, _STEP_ROWS).to_pylist()
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for item in given:
            # A stream of Arrow's record batches.
            yield from _rows(item) if type(item) is not dict and hasattr(item, "to_pylist") else (item,)
    else:
        raise UsageError(f"`add` takes dictionaries or strings, or a table of them, not {type(given).__name__}.")


def _document(schema: records.Schema, record: object, options: ReadingOptions) -> Document:
    if not isinstance(record, str | Mapping):
        raise records.BadRecordError(f"it is {type(record).__name__}, not a dictionary or a string")
    document = schema.document(0, record)
    if options.id and document.id is None:
        raise records.BadRecordError(f"no id in {options.id!r}")
    texts = [str(document.text), document.id or ""]
    for name, value in document.fields.items():
        texts += (name, value) if type(value) is str else (name, *map(str, value)) if type(value) is list else (name,)
    records.require_text(*texts)
    return document


def of_records(given: object, options: ReadingOptions, omitted: Omissions) -> Iterator[Document]:
    return markup.heeding(_documents(given, options, omitted), options.markup, omitted)


def _documents(given: object, options: ReadingOptions, omitted: Omissions) -> Iterator[Document]:
    rows = _rows(given)
    # Only the first is looked at, as the next may be long in coming.
    first = list(islice(rows, 1))
    names = records.names_in(first)
    text = [records.find_name(names, name) or name for name in records.listed(names, options.field or "text")]
    schema = records.Schema(names, text, options, omitted)
    for number, record in enumerate(chain(first, rows), 1):
        try:
            yield _document(schema, record, options)
        except records.BadRecordError as error:
            has = (
                f" Its fields are: {', '.join(records.names_in([record])[:30])}." if isinstance(record, Mapping) else ""
            )
            raise InputError(f"Record {number} cannot be added: {error}.{has}") from None


def _strictly(reading: Reading, options: ReadingOptions) -> Iterator[Document]:
    """There is no later run to mend a bad record in, so one fails the batch."""
    omitted = reading.omitted
    for document in reading.documents():
        if omitted.records:
            break
        if options.id and document.id is None:
            raise InputError(f"record {document.number} has no id in {options.id!r}")
        yield document
    if omitted.records:
        raise InputError(f"has a bad record at {omitted.first_record}")
    if omitted.waiting_line:
        raise InputError(f"line {omitted.waiting_line} is not a whole record")


def of_file(path: str, named: Mapping[str, Any], rule: TokenRule, omitted: Omissions) -> Generator[Document]:
    """Of a file, of an archive's members, or with `-` of standard input."""
    # Standard input has no name to say that it is a table, so its first line must.
    options = ReadingOptions(**{"field": "text" if path == "-" else None, **named})

    def take(reading: Reading) -> Iterator[Document]:
        if reading.path == path or path == "-":
            require_applicable(named, [reading.layout])
        yield from _strictly(reading, options)
        if reading.omitted.outcome:
            omitted.add_doubt(str(reading.omitted))

    real, shown = ("/dev/stdin", "standard input") if path == "-" else (path, None)
    return (document for _, document in through(real, options, rule, take, shown))
