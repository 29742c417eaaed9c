"""Expected failures. Each message is written for the user and says what to do next."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, get_args


class LexspaceError(Exception):
    """Any expected failure."""


class UsageError(LexspaceError):
    """An argument is out of range, or contradicts another."""


class InputError(LexspaceError):
    """A file or text cannot be read as what it should be."""


class NotFoundError(LexspaceError):
    """The index, space, corpus or file that was named does not exist."""


class UnknownWordError(NotFoundError):
    """A word has no vector or no occurrences; `suggestions` holds near spellings."""

    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        hint = f" Near spellings: {', '.join(suggestions)}." if suggestions else ""
        super().__init__(message + hint)
        self.suggestions = list(suggestions)


class StorageError(LexspaceError):
    """The index file cannot be opened or written."""


class IndexBusyError(StorageError):
    """Another program holds the index file."""


def counted(number: int, noun: str) -> str:
    """As in `1 file` and `2,000 files`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def flag(name: str) -> str:
    """A keyword as the command line spells it."""
    return f"-{name}" if len(name) == 1 else "--" + name.rstrip("_").replace("_", "-")


def refuse_given(reason: str, **options: object) -> None:
    """Refuse the first of these options that was given. `reason` follows its name."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise UsageError(f"{flag(name)} {reason}.")


def require_choice(name: str, value: object, allowed: Any) -> None:
    """Refuse a value that the `Literal` type, or the tuple, does not list."""
    choices = get_args(allowed) or allowed
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def require_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise UsageError(f"{name} must be between {lowest:,} and {highest:,}, not {value:,}.")


@contextmanager
def explaining_os_errors(action: str) -> Iterator[None]:
    """Turn a full disk, a missing folder or a refused permission into an expected failure."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot {action}: {error.strerror or error}.") from error
