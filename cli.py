"""The `lexspace` command: its entry, and its one handler for expected failures."""

import importlib.util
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

from lexspace.commands import process
from lexspace.errors import LexspaceError, UsageError


def _run() -> int:
    # Imported only now, so that Ctrl-C is already handled while they load.
    from lexspace.commands import table, terminal

    try:
        with terminal.notes():
            status = table.run(sys.argv[1:])
        with process.writing_output():
            sys.stdout.flush()
    except LexspaceError as error:
        if process.interruption():
            raise
        terminal.say(f"Error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        return 1
    return status


def main() -> None:
    process.tune()
    process.leave(process.interruptibly(_run))


if __name__ == "__main__":
    main()
