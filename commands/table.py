"""The table of commands, and finding the one that was typed."""

import sys

from lexspace import __version__
from lexspace.commands import process, special, terminal
from lexspace.commands.binding import Command
from lexspace.commands.sspace import RandomIndexing
from lexspace.errors import UsageError
from lexspace.index import Index

COMMANDS: dict[str, Command] = {
    "ingest": Command(Index.ingest),
    "add": Command(Index.add_file),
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
    "query document": Command(Index.document),
    "query senses": Command(special.senses),
    "query frequency": Command(Index.frequency),
    "query ngrams": Command(Index.ngrams),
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


def run(arguments: list[str]) -> int:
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
        with process.writing_output():
            sys.stdout.write(f"lexspace {__version__}\n" if asked == ["--version"] else _overview(group) + "\n")
        return 0
    terminal.say(_overview(group))
    raise UsageError(
        f"There is no command {group + asked[0]!r}. Options go after the command." if asked else "Name a command."
    )
