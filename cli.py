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

from lexspace import __version__
from lexspace.commands import process, special, terminal
from lexspace.commands.binding import Command
from lexspace.commands.sspace import RandomIndexing
from lexspace.errors import LexspaceError, UsageError
from lexspace.index import Index

COMMANDS: dict[str, Command] = {
    "ingest": Command(Index.ingest),
    "remove": Command(Index.remove),
    "watch": Command(special.watch),
    "status": Command(Index.status),
    "sql": Command(Index.sql),
    "query neighbours": Command(Index.neighbours),
    "query similarity": Command(special.similarity),
    "query analogy": Command(Index.analogy),
    "query map": Command(Index.map),
    "query project": Command(Index.project),
    "query documents": Command(Index.documents),
    "query senses": Command(special.senses),
    "query collocates": Command(Index.collocates),
    "query concordance": Command(Index.concordance),
    "query compare": Command(Index.compare),
    "query shifts": Command(Index.shifts),
    "query keywords": Command(Index.keywords),
    "query density": Command(Index.density),
    "evaluate similarity": Command(Index.evaluate_similarity),
    "evaluate analogy": Command(Index.evaluate_analogy),
    "evaluate senses": Command(Index.evaluate_senses),
    "evaluate documents": Command(Index.evaluate_documents),
    "space add": Command(Index.space_add),
    "space list": Command(Index.space_list),
    "space refit": Command(Index.space_refit),
    "space drop": Command(Index.space_drop),
    "import": Command(Index.import_vectors),
    "export": Command(Index.export),
    "snapshot": Command(Index.snapshot),
    "compact": Command(Index.compact),
    "check": Command(Index.check),
    "serve": Command(special.serve),
    "random-indexing": RandomIndexing(),
}


def _overview(group: str) -> str:
    chosen = {name: command for name, command in COMMANDS.items() if name.startswith(group)}
    lines = [f"  {name:21}{command.description.splitlines()[0]}" for name, command in chosen.items()]
    return "\n".join(
        ["usage: lexspace COMMAND [options]", "", *lines, "", "`lexspace COMMAND --help` lists a command's options."]
    )


def _run(arguments: list[str]) -> int:
    for size in (1, 2):
        if (name := " ".join(arguments[:size])) in COMMANDS:
            parser, rest = COMMANDS[name].parser(name), arguments[size:]
            # Options may stand between arguments, except where `--` ends them.
            return COMMANDS[name].run(
                name, vars(parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest))
            )
    group = arguments[0] + " " if arguments and any(name.startswith(arguments[0] + " ") for name in COMMANDS) else ""
    asked = arguments[bool(group) :][:1]
    if asked in (["--help"], ["-h"], ["help"], ["--version"]):
        sys.stdout.write(f"lexspace {__version__}\n" if asked == ["--version"] else _overview(group) + "\n")
        return 0
    terminal.say(_overview(group))
    raise UsageError(
        f"There is no command {group + asked[0]!r}. Options go after the command." if asked else "Name a command."
    )


def main() -> None:
    process.tune()
    try:
        with terminal.notes():
            status = _run(sys.argv[1:])
        sys.stdout.flush()
    except LexspaceError as error:
        terminal.say(f"Error: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        terminal.say("Interrupted. Nothing is lost; run the command again to finish.")
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    process.leave(status)


if __name__ == "__main__":
    main()
