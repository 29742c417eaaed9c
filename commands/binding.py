"""Makes a command of a function, from its signature and docstring.

argparse does the parsing because it starts in a tenth of the time that its rivals take.
"""

import argparse
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from lexspace import rendering
from lexspace.commands import process, terminal
from lexspace.errors import flag
from lexspace.index import Index
from lexspace.query.options import OPERATORS
from lexspace.signatures import described, parameters_of

_FLAGS = {"overwrite": ["--overwrite", "--force"], "ids": ["--id"]}
# These use a space only to find senses.
_SPACELESS = ("query concordance", "query collocates", "query frequency")
_COMMON = [
    Parameter("index", Parameter.KEYWORD_ONLY, default=None, annotation=str),
    Parameter("format", Parameter.KEYWORD_ONLY, default="table", annotation=rendering.Format),
]


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"lexspace {command}", description=description, allow_abbrev=False)

    def print_help(self, file: Any = None) -> None:
        with process.writing_output():
            sys.stdout.write(self.format_help())
            sys.stdout.flush()

    def error(self, message: str) -> Any:
        terminal.say(f"{self.format_usage()}Error: {message}")
        sys.exit(2)


def text(typed: str) -> str:
    if typed.encode(errors="replace").decode() != typed:
        raise argparse.ArgumentTypeError(f"{typed!r} is not valid text; check the terminal's encoding")
    return typed


def _add(parser: Parser, command: str, parameter: Parameter) -> None:
    name, default, (annotation, meaning) = parameter.name, parameter.default, described(command, parameter)
    types = [annotation] if get_origin(annotation) in (None, Literal, Sequence) else get_args(annotation)
    first = next(item for item in types if item is not NoneType)
    first = str if get_origin(first) is Sequence else first
    shown = f" Default: {default}." if default not in (None, (), Parameter.empty) and first is not bool else ""
    details: dict[str, Any] = {"help": (meaning if "Default" in meaning else meaning + shown).replace("%", "%%")}
    flags = _FLAGS.get(name, [flag(name)])
    if first is bool:
        parser.add_argument(
            *flags, action=argparse.BooleanOptionalAction if default else "store_true", default=default, **details
        )
        return
    if get_origin(first) is Literal:
        details["choices"] = get_args(first)
    else:
        details |= {"type": text if first is str else first, "metavar": name.upper()}
    is_list = any(get_origin(item) is Sequence for item in types)
    if is_list and parameter.kind is Parameter.KEYWORD_ONLY:
        parser.add_argument(*flags, dest=name, nargs="+", action="extend", **details)
    elif is_list:
        parser.add_argument(name, nargs="*" if default == () else "+", **details)
    elif default is Parameter.empty and name != "space":
        parser.add_argument(name, **details)
    else:
        required = default is Parameter.empty
        parser.add_argument(*flags, dest=name, required=required, default=None if required else default, **details)


def _title(command: str, index: Index, given: Mapping[str, Any], rows: Sequence[Any]) -> str:
    """For a table: the space that answered, and an analogy as a sentence."""
    lines = ["dry run: nothing was changed"] if given.get("dry_run") else []
    if command.startswith(("query", "evaluate")) and "space" in given and command not in _SPACELESS:
        purpose = OPERATORS if command == "query density" or given.get("context") else ""
        selected = "".join(f", {name}: {given[name]}" for name in ("corpus", "where") if given.get(name))
        lines.append(f"space: {index.space_name(given['space'], purpose)}{selected}")
    if command == "query analogy" and rows:
        lines.append(f"{given['a']} is to {given['b']} as {given['c']} is to {rows[0].word}")
    return "\n".join(map(rendering.printable, lines))


class Command:
    """A function whose first parameter is an `Index`, and which returns rows, one row or nothing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.description = inspect.getdoc(function) or ""

    def parser(self, name: str) -> Parser:
        parser = Parser(name, self.description)
        for parameter in (*parameters_of(self._function), *_COMMON):
            _add(parser, name, parameter)
        return parser

    def run(self, name: str, given: dict[str, Any]) -> int:
        """The exit status."""
        path, style = given.pop("index"), given.pop("format")
        with terminal.progress() as progress, Index(path, progress=progress) as index:
            result = self._function(index, **{key: value for key, value in given.items() if value is not None})
        if result is None:
            return 0
        rows = result if isinstance(result, list) else [result]
        title = _title(name, index, given, rows) if style == "table" else ""
        with process.writing_output():
            rendering.write(rows, style, sys.stdout, title)
        for note in () if style == "table" else getattr(rows, "notes", ()):
            terminal.say(rendering.printable(note))
        return int(bool(getattr(result, "failed", 0)) or (name == "check" and not all(row.ok for row in rows)))
