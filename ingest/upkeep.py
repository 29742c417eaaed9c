"""Giving back the disk that removed and superseded things take."""

from lexspace.errors import StorageError
from lexspace.numeric.workers import Workers
from lexspace.store import permissions, publishing, snapshot
from lexspace.store.database import FOREVER, Database
from lexspace.store.state import State

# The file is compacted once it is this many times what its text needs, and this much more.
_WASTE_FACTOR, _WASTE_BYTES = 1.7, 32 << 20
# The cache is made anew once its dead tokens are this share of the live ones, and this many more.
_DEAD_SHARE, _DEAD_TOKENS = 0.5, 2_000_000


def note_size(database: Database, state: State) -> None:
    """Remember the size of a file that holds no waste."""
    if not state.settings.compact_bytes:
        state.settings.compact_bytes, state.settings.compact_tokens = database.path.stat().st_size, state.tokens


def _rebuild_cache(database: Database) -> None:
    with database.read(FOREVER) as session:
        publishing.rebuild(database, session)


def compact(database: Database, workers: Workers) -> None:
    """Rewrite the file and the cache with nothing in them but what the index holds now. It ends the update."""
    if not permissions.can_replace(database.path):
        raise StorageError(f"Only the owner of {database.path} can compact it without changing its owner.")
    workers.report("Compacting", 0, 1)
    snapshot.compact(database)
    _rebuild_cache(database)


def reclaim(database: Database, state: State, workers: Workers) -> None:
    settings, documents = state.settings, state.documents
    needed = settings.compact_bytes * min(1, (state.tokens + 1) / (settings.compact_tokens + 1)) ** 0.7
    is_wasteful = settings.compact_bytes and database.path.stat().st_size > _WASTE_FACTOR * needed + _WASTE_BYTES
    live = state.tokens + len(documents) - len(documents.dead)
    if is_wasteful and permissions.can_replace(database.path):
        compact(database, workers)
    elif len(documents.tokens) - live > _DEAD_SHARE * live + _DEAD_TOKENS:
        _rebuild_cache(database)
