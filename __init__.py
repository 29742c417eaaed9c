"""A persistent word-space index: exact counts in DuckDB, and vectors that follow the text."""

from typing import TYPE_CHECKING

from lexspace.errors import (
    IndexBusyError,
    InputError,
    LexspaceError,
    NotFoundError,
    StorageError,
    UnknownWordError,
    UsageError,
)

if TYPE_CHECKING:
    from lexspace.index import Index

__version__ = "0.1.0"

__all__ = [
    "Index",
    "IndexBusyError",
    "InputError",
    "LexspaceError",
    "NotFoundError",
    "StorageError",
    "UnknownWordError",
    "UsageError",
]


def __getattr__(name: str) -> object:
    """`Index` is loaded on first use, so that the command can handle Ctrl-C before numpy loads."""
    if name != "Index":
        raise AttributeError(f"module 'lexspace' has no attribute {name!r}")
    from lexspace.index import Index

    return Index
