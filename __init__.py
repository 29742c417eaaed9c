"""A persistent word-space index: exact counts in DuckDB, and vectors that follow the text."""

from lexspace.errors import (
    IndexBusyError,
    InputError,
    LexspaceError,
    NotFoundError,
    StorageError,
    UnknownWordError,
    UsageError,
)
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
