"""Rows as a table, JSON or CSV. Whatever the text holds, it stays text."""

import csv
import io
import json
import math
import os
import re
import stat
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, TextIO

Format = Literal["table", "json", "csv"]
Row = Mapping[str, Any]

# Control characters, line and paragraph separators, and those that reverse the direction of what follows.
_UNSAFE = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_IN_TERMINAL = re.compile(f"[\0-\x1f{_UNSAFE}]")
_IN_LINES = re.compile(f"[\0-\x08\x0b-\x1f{_UNSAFE}]")
_IN_JSON = re.compile(f"[{_UNSAFE}]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SHOWN_NUMBERS = 6
_RICH_ROWS = 500
_BAR_WIDTH, _EIGHTHS = 16, " ▏▎▍▌▋▊▉"
_RATES = ("per_million", "low", "high")


class _Rate(float):
    """A number that a table shows with one decimal, or with two figures if it is smaller."""


def as_mapping(row: Any) -> Row:
    return row if isinstance(row, Mapping) else vars(row)


def printable(text: str, *, lines: bool = False) -> str:
    """Text with nothing in it that a terminal would obey; with `lines`, tabs and line ends stay."""
    return (_IN_LINES if lines else _IN_TERMINAL).sub(lambda match: ascii(match[0])[1:-1], text)


def _plain(value: Any) -> Any:
    """Only what JSON has: no NaN, and text for dates and the like."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) or type(value).__name__ == "Decimal":
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else str(value)


def to_json(value: Any) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
    except (ValueError, TypeError):
        text = json.dumps(_plain(value), ensure_ascii=False)
    return _IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | tuple | Mapping):
        return to_json(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run a cell that begins like a formula.
    return ("'" if _FORMULA.match(value) else "") + printable(value, lines=True)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, _Rate):
        return f"{value:.1f}" if value >= 1 else f"{value:.2g}"
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or abs(value) >= 1e-3 else f"{value:.3e}"
    if isinstance(value, Mapping):
        return ", ".join(f"{_cell(key)} {_cell(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list | tuple):
        if len(value) > _SHOWN_NUMBERS and isinstance(value[0], float):
            return f"{_cell(value[:_SHOWN_NUMBERS])}, ... ({len(value)} numbers)"
        sentences = any(isinstance(item, Mapping) or (isinstance(item, str) and len(item) > 40) for item in value)
        return ("\n" if sentences else ", ").join(map(_cell, value))
    return "" if value is None else printable(str(value).replace("\n", " "))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _write_aligned(lines: list[list[str]], right: list[bool], out: TextIO) -> None:
    split = [[cell.split("\n") for cell in line] for line in lines]
    widths = [max(_width(part) for cell in column for part in cell) for column in zip(*split, strict=True)]
    for line in split:
        for depth in range(max(map(len, line))):
            parts = [cell[depth] if depth < len(cell) else "" for cell in line]
            gaps = [" " * (width - _width(part)) for part, width in zip(parts, widths, strict=True)]
            out.write(
                "  ".join(g + p if r else p + g for p, g, r in zip(parts, gaps, right, strict=True)).rstrip() + "\n"
            )


def _write_wrapped(lines: list[list[str]], right: list[bool], out: TextIO) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for name, to_right in zip(lines[0], right, strict=True):
        table.add_column(Text(name), justify="right" if to_right else "left", overflow="fold")
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    Console(file=out).print(table)


def _write_table(rows: Sequence[Row], names: list[str], out: TextIO) -> None:
    if len(rows) == 1 and len(names) > 8 and not {"left", ""} & set(names):
        lines = [
            ["item", "value"],
            *(
                [_cell(name).replace("_", " "), _cell(value)]
                for name, value in rows[0].items()
                if value not in ([], {}, None)
            ),
        ]
        right = [False, False]
    else:
        names = [name for name in names if any(row[name] is not None for row in rows)] or names
        lines = [list(map(_cell, names)), *([_cell(row[name]) for name in names] for row in rows)]
        right = [name == "left" or any(type(row[name]) in (int, float, _Rate) for row in rows[:100]) for name in names]
    (_write_wrapped if out.isatty() and len(rows) <= _RICH_ROWS else _write_aligned)(lines, right, out)


def _spread(rows: list[Row]) -> list[Row]:
    """With a column for each field of `meta`. One whose name is taken is called `meta.NAME`."""
    fields = list(dict.fromkeys(name for row in rows for name in row["meta"]))
    names = {name: f"meta.{name}" if name in rows[0] else name for name in fields}
    return [
        {key: value for key, value in row.items() if key != "meta"}
        | {names[key]: row["meta"].get(key) for key in fields}
        for row in rows
    ]


def _for_reading(rows: list[Row]) -> list[Row]:
    """Without what a row says twice, or what the notes say."""
    first = rows[0]
    if "sources" in first:
        sources = ([{"id": item["id"], **item["meta"]} for item in row["sources"]] for row in rows)
        return [{"group": None, **row, "sources": own} for row, own in zip(rows, sources, strict=True)]
    if "baseline" in first:
        return [{"group": None, **row, "corpus": None, "baseline": None} for row in rows]
    if "per_million" in first:
        return [{**row, **{name: None if row[name] is None else _Rate(row[name]) for name in _RATES}} for row in rows]
    rows = [{**row, "total": None} for row in rows] if "left" in first else rows
    if "id" in first and all(row["id"] == f"{row['path']}#{row['document']}" for row in rows):
        return [{**row, "id": None} for row in rows]
    return rows


def _with_bars(rows: list[Row], name: str) -> list[Row]:
    """After the column of this name, or after the last of those that follow it and hold numbers."""
    most, names = max(row[name] or 0 for row in rows), list(rows[0])
    later = (n for n, key in enumerate(names) if n > names.index(name) and isinstance(rows[0][key], list | str))
    place = next(later, len(names))

    def bar(value: float | None) -> str:
        whole, part = divmod(round(8 * _BAR_WIDTH * max(value or 0, 0) / most) if most > 0 else 0, 8)
        return "█" * whole + _EIGHTHS[part].strip()

    return [dict([*(items := list(row.items()))[:place], ("", bar(row[name])), *items[place:]]) for row in rows]


def _is_new_file(out: TextIO) -> bool:
    with suppress(OSError, ValueError):
        status = os.fstat(out.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False


def _write_csv(rows: list[Row], names: list[str], out: TextIO) -> None:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([map(_csv_cell, names)] if rows else [])
    writer.writerows(map(_csv_cell, row.values()) for row in rows)
    # Excel takes a file for UTF-8 only by this mark. A program at the other end of a pipe would trip over it.
    out.write("\ufeff" if not text.getvalue().isascii() and _is_new_file(out) else "")
    out.write(text.getvalue())


def write(results: Sequence[Any], style: Format, out: TextIO, title: str = "") -> None:
    """`title` and any notes are for people, and so appear with a table only."""
    rows = [as_mapping(row) for row in results]
    if rows and style != "json" and not isinstance(results[0], Mapping):
        rows = _spread(rows) if "meta" in rows[0] else rows
        rows = _for_reading(rows) if style == "table" else rows
        rows = _with_bars(rows, results[0].BAR) if style == "table" and hasattr(results[0], "BAR") else rows
    names = list(rows[0]) if rows else []
    if style == "json":
        out.write("[" + ",\n ".join(map(to_json, rows)) + "]\n")
    elif style == "csv":
        _write_csv(rows, names, out)
    else:
        out.write(printable(title, lines=True) + "\n" if title else "")
        if rows:
            _write_table(rows, names, out)
        else:
            out.write("(no rows)\n")
        out.writelines(printable(note) + "\n" for note in getattr(results, "notes", ()))
