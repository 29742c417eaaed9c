"""Excel and OpenDocument workbooks: each sheet that has the text's column is a table."""

from collections.abc import Iterator
from itertools import count

from lexspace.errors import InputError
from lexspace.text import records, table_rows, workbooks
from lexspace.text.documents import Document
from lexspace.text.readers import tables
from lexspace.text.readers.base import Content
from lexspace.text.workbooks import Row


def _table(rows: list[Row], content: Content) -> tuple[list[str], list[Row]]:
    """The columns' names, and the rows under them. A title above the header has one cell, or fewer than that."""
    field, widest = content.options.field, list[str]()
    if content.options.no_header:
        return table_rows.numbered_names(len(rows[0][1]), field), rows
    for place, (_, cells) in enumerate(rows[: table_rows.HEADER_LINES]):
        names = [cell.strip() for cell in cells]
        filled = list(filter(None, names))
        if records.text_names(names, field) and len(widest) < max(2, len(filled)):
            return names, rows[place + 1 :]
        widest = max(widest, filled, key=len)
        # A row as wide as nearly any is the header, and not a title.
        if len(widest) > 2 and len(widest) >= len(cells) - 1:
            break
    raise records.unclear(widest, field, table_rows.NO_HEADER_ADVICE)


def read(content: Content) -> Iterator[Document]:
    found, unread = {}, {}
    for name, rows in workbooks.sheets(content.data()):
        try:
            found[name] = _table(rows, content)
        except InputError as error:
            unread[name] = error
    if unread and not found:
        raise next(iter(unread.values()))
    for name in unread:
        content.omitted.add_doubt(f"the sheet {name!r} has no such column of text, and was left out")
    numbers = count(1)
    for name, (names, rows) in found.items():
        for document in tables.documents(names, iter(rows), content, numbers):
            has_sheet = len(found) > 1 and content.options.meta is None
            yield document._replace(fields={"sheet": name, **document.fields}) if has_sheet else document
