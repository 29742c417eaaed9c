"""The `lexspace` command: one table of commands, and one handler for expected failures."""

import importlib.util
import os
import sys
from pathlib import Path

if not __package__:
    # Run as `python cli.py`: this folder is the package, whatever its name and whether or not it is installed.
    _folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != _folder]
    _spec = importlib.util.spec_from_file_location("lexspace", _folder / "__init__.py")
    assert _spec and _spec.loader
    sys.modules["lexspace"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["lexspace"])

import typer

from lexspace.commands import process, special, terminal
from lexspace.commands.binding import Commands
from lexspace.errors import LexspaceError, UsageError
from lexspace.index import Index

COMMANDS = Commands(
    {
        "ingest": Index.ingest,
        "remove": Index.remove,
        "watch": special.watch,
        "status": Index.status,
        "sql": Index.sql,
        "query neighbours": Index.neighbours,
        "query similarity": special.similarity,
        "query analogy": Index.analogy,
        "query map": Index.map,
        "query project": Index.project,
        "query documents": Index.documents,
        "query senses": special.senses,
        "query collocates": Index.collocates,
        "query concordance": Index.concordance,
        "query compare": Index.compare,
        "query shifts": Index.shifts,
        "query keywords": Index.keywords,
        "query density": Index.density,
        "evaluate similarity": Index.evaluate_similarity,
        "evaluate analogy": Index.evaluate_analogy,
        "evaluate senses": Index.evaluate_senses,
        "evaluate documents": Index.evaluate_documents,
        "space add": Index.space_add,
        "space list": Index.space_list,
        "space refit": Index.space_refit,
        "space drop": Index.space_drop,
        "import": Index.import_vectors,
        "export": Index.export,
        "snapshot": Index.snapshot,
        "compact": Index.compact,
        "check": Index.check,
        "serve": special.serve,
    },
    groups={
        "query": "Ask the index a question.",
        "evaluate": "Score a space against a test set.",
        "space": "Add, list, refit and drop spaces.",
    },
)


def application(arguments: list[str]) -> typer.Typer:
    """The program; only the command that the arguments name, if they name one, which is quicker to set up."""
    app = COMMANDS.application(arguments)
    if not COMMANDS.named_in(arguments):
        from lexspace.commands.sspace import random_indexing

        app.command("random-indexing", no_args_is_help=True)(random_indexing)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    process.tune()
    try:
        with terminal.notes():
            application(arguments)(arguments, prog_name="lexspace")
    except LexspaceError as error:
        terminal.say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


if __name__ == "__main__":
    main()
