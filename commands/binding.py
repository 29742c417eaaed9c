"""Makes a command of a function whose first parameter is an `Index`, from its signature and docstring."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from typing import Annotated, Any

import typer

from lexspace.commands import terminal
from lexspace.errors import UsageError
from lexspace.index import Index
from lexspace.query import rendering
from lexspace.query.options import FilePath
from lexspace.query.signatures import help_for, parameters_of

_PROGRAM = "A persistent word-space index: exact counts in DuckDB, and vectors that follow the text."
# Python callers may give more than a command line can.
_TYPED: dict[object, object] = {
    FilePath: str,
    FilePath | None: str | None,
    FilePath | Sequence[FilePath]: list[str],
    Sequence[str]: list[str],
    str | int | None: str | None,
}
_FLAGS = {
    "n": ["-n"],
    "k": ["-k"],
    "normalise": ["--normalise/--no-normalise"],
    "overwrite": ["--overwrite", "--force"],
}
_COMMON = [
    Parameter("index", Parameter.KEYWORD_ONLY, default=None, annotation=str | None),
    Parameter("format", Parameter.KEYWORD_ONLY, default="table", annotation=rendering.Format),
]


def _for_typer(command: str, parameter: Parameter) -> Parameter:
    name, default = parameter.name, parameter.default
    annotation = _TYPED.get(parameter.annotation, parameter.annotation)
    described = help_for(command, name)
    if (default is Parameter.empty and name != "space") or default == ():
        marker = typer.Argument(help=described, show_default=False)
        annotation, default = (annotation | None, None) if default == () else (annotation, default)
    else:
        flags = _FLAGS.get(name, ["--" + name.rstrip("_").replace("_", "-")])
        marker = typer.Option(*flags, help=described, show_default=default not in (None, False))
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[annotation, marker])


def _require_unicode(parameters: list[Parameter], given: Mapping[str, Any]) -> None:
    for parameter in parameters:
        value = given.get(parameter.name)
        if (
            isinstance(value, str)
            and parameter.annotation in (str, str | None)
            and value.encode(errors="replace").decode() != value
        ):
            raise UsageError(f"{value!r} is not valid text; check the terminal's encoding.")


def _title(command: str, index: Index, given: Mapping[str, Any], rows: Sequence[Any]) -> str:
    """For a table: the space that answered, and an analogy as a sentence."""
    lines = []
    if command.startswith(("query", "evaluate")) and "space" in given and command != "query concordance":
        kinds = ("density", "cdt") if command == "query density" or given.get("context") else ()
        corpus = f", corpus: {given['corpus']}" if given.get("corpus") else ""
        lines.append(f"space: {index.space_name(given['space'], kinds)}{corpus}")
    if command == "query analogy" and rows:
        lines.append(f"{given['a']} is to {given['b']} as {given['c']} is to {rows[0].word}")
    return "\n".join(
        map(
            rendering.printable, [*lines, *(["dry run: nothing was changed"] if given.get("dry_run") else [])]
        )
    )


def _bound(command: str, function: Callable[..., Any]) -> Callable[..., None]:
    parameters = parameters_of(function)

    def run(index: str | None, format: rendering.Format, **given: Any) -> None:
        _require_unicode(parameters, given)
        with terminal.progress() as progress, Index(index, progress=progress) as opened:
            result = function(opened, **{name: value for name, value in given.items() if value is not None})
        if result is not None:
            rows = result if isinstance(result, list) else [result]
            rendering.write(
                rows, format, sys.stdout, _title(command, opened, given, rows) if format == "table" else ""
            )
            sys.stdout.flush()
            if getattr(result, "failed", 0) or (command == "check" and not all(row.ok for row in rows)):
                raise typer.Exit(1)

    typed = [_for_typer(command, parameter) for parameter in (*parameters, *_COMMON)]
    run.__signature__ = inspect.Signature(typed)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in typed}
    run.__doc__ = function.__doc__
    return run


class Commands:
    def __init__(self, functions: Mapping[str, Callable[..., Any]], groups: Mapping[str, str]) -> None:
        self.functions = functions
        self._groups = groups

    def named_in(self, arguments: list[str]) -> str | None:
        return next(
            (name for name in (" ".join(arguments[:2]), " ".join(arguments[:1])) if name in self.functions),
            None,
        )

    def application(self, arguments: list[str]) -> typer.Typer:
        def group(description: str) -> typer.Typer:
            return typer.Typer(
                help=description,
                no_args_is_help=True,
                add_completion=False,
                pretty_exceptions_enable=False,
                rich_markup_mode=None,
            )

        app, named = group(_PROGRAM), self.named_in(arguments)
        app.callback()(_version)
        groups: dict[str, typer.Typer] = {"": app}
        for command in [named] if named else self.functions:
            parent, _, name = command.rpartition(" ")
            if parent not in groups:
                groups[parent] = group(self._groups[parent])
                app.add_typer(groups[parent], name=parent)
            groups[parent].command(name)(_bound(command, self.functions[command]))
        return app


def _print_version(asked: bool) -> None:
    if asked:
        from lexspace import __version__

        typer.echo(f"lexspace {__version__}")
        raise typer.Exit


def _version(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
