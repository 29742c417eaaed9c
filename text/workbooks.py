"""A workbook's cells, spelt as a CSV file would have them."""

import io
from collections.abc import Iterator
from datetime import datetime, time

from lexspace.errors import InputError
from lexspace.text import archives, fields
from lexspace.text.file_types import LOCKED, NotTextError, is_locked_office

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# A row's number, and its cells.
Row = tuple[int, list[str]]


def _spelt(value: object) -> str:
    if type(value) is str:
        return value
    value = value.date() if isinstance(value, datetime) and value.time() == time() else value
    return fields.as_id(value) or ""


def sheets(data: bytes) -> Iterator[tuple[str, list[Row]]]:
    """The name and the filled rows of each sheet that is neither hidden nor empty."""
    import python_calamine as calamine

    if data.startswith(b"PK"):
        archives.opened_zip(io.BytesIO(data), archives.allowance(len(data)))
    try:
        book = calamine.load_workbook(io.BytesIO(data))
        for sheet in book.sheets_metadata:
            if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                values = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
                rows = [(n, cells) for n, row in enumerate(values, 1) if any(cells := list(map(_spelt, row)))]
                if rows:
                    yield sheet.name, rows
    except calamine.CalamineError as error:
        is_locked = isinstance(error, calamine.PasswordError) or is_locked_office(data)
        if is_locked or b"encrypted-package" in data:
            raise NotTextError(LOCKED) from None
        raise InputError(f"cannot be read as a spreadsheet: {error}") from error
