"""What all the methods share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from lexspace import limits
from lexspace.errors import UsageError, refuse_given, require_range
from lexspace.query.options import (
    Scope,
    SenseChoice,
)
from lexspace.query.view import View
from lexspace.store.database import Database
from lexspace.store.prepared import Prepared
from lexspace.store.publishing import Follower
from lexspace.text.source import FilePath

Rows = TypeVar("Rows", bound=Sequence[Any])

DEFAULT_INDEX = "lexspace.duckdb"


def rows(n: int) -> int:
    require_range("-n", n, 1, limits.ROWS)
    return n


def rows_or_all(n: int) -> int:
    """0 is for all, which is one more than may be shown, so that too many can be refused."""
    require_range("-n", n, 0, limits.ROWS)
    return n or limits.ROWS + 1


def scope_for(options: Mapping[str, Any], *words: str | None) -> Scope:
    """What shapes senses is refused unless one of the words names a sense."""
    senses = SenseChoice.of(options)
    if any(senses) and not any("#" in word for word in words if word):
        refuse_given("shapes senses, and no word here names one, as bank#2 does", **senses._asdict())
    return Scope(options.get("space"), options.get("corpus"), options.get("where"), senses)


def listed(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _finish_upgrade(copy: Database) -> None:
    from lexspace.ingest.update import finish_upgrade

    finish_upgrade(copy)


class OpenIndex:
    def __init__(self, path: FilePath | None = None) -> None:
        """`path` defaults to `$LEXSPACE_INDEX`, else `./lexspace.duckdb`."""
        self.path = Path(
            os.path.realpath(os.path.expanduser(path or os.environ.get("LEXSPACE_INDEX") or DEFAULT_INDEX))
        )
        self._database = Database(self.path, _finish_upgrade)
        self._follower = Follower(self._database)
        self._prepared = Prepared(self._database.sidecar)
        self._latest: View | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the mapped cache. The object can still be used."""
        self._latest, self._prepared = None, Prepared(self._database.sidecar)
        self._follower.close()
        self._database.close()

    def _view(self) -> View:
        published, view = self._follower.current(), self._latest
        if view is None or view.state is not published:
            if view is not None:
                view.forget()
            view = self._latest = View(published, self._prepared)
        return view

    def _plotted(self, found: Rows, plot: FilePath | None, by: str | None = None) -> Rows:
        if isinstance(found, list) and len(found) > limits.ROWS:
            raise UsageError(f"There are more rows than the limit of {limits.ROWS:,}. Give -n.")
        if plot is not None:
            from lexspace.query import pictures

            pictures.draw(found, plot, by, self.path)
        return found
