"""Adding, importing, refitting and dropping spaces."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from lexspace.errors import InputError, UsageError, require_choice, require_range
from lexspace.exchange.formats import VectorFormat
from lexspace.exchange.reading import VectorFile
from lexspace.ingest.update import Update
from lexspace.ingest.upkeep import Write
from lexspace.numeric.arrays import SparseRows
from lexspace.spaces.base import Design, read_word_list, word_filters
from lexspace.spaces.registry import IMPORTED, kind_named
from lexspace.store import spaces, vectors
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import Rows
from lexspace.text import source

log = logging.getLogger("lexspace")


def require_name(name: str) -> None:
    if not name.strip() or not name.isprintable():
        raise UsageError("A space needs a name of printable characters.")


def add(update: Update, name: str, kind: str, options: Mapping[str, Any]) -> None:
    require_name(name)
    if kind == IMPORTED:
        raise UsageError("Vectors from a file come in by `lexspace import FILE --space NAME`.")
    update.settle()
    rule = update.settings.tokens
    own = {key: value for key, value in options.items() if value is not None}
    lists = [read_word_list(own.pop(key), rule) if key in own else None for key in ("include_words", "exclude_words")]
    min_count = own.pop("min_count", None)
    require_range("--seed", own.get("seed", 0), 0, 2**63 - 1)
    design = kind_named(kind).design(own, rule, {other: update.held(other) for other in update.draft.names()})
    if min_count is not None:
        require_range("--min-count", min_count, 1, 2**62)
        design.min_count = min_count
    space = update.new_space(name, kind, design)
    writes = update.build(space, {**design.given, **word_filters(*lists)})
    if given := design.index_vectors:
        writes.append(lambda session: vectors.save_given_vectors(session, space, *given))
    update.write(writes)


def refit(update: Update, name: str, *, fresh: bool) -> None:
    """Build a space again: first any space that it rests on, and then any that rests on either."""
    if update.held(name).space.kind == IMPORTED:
        raise UsageError(f"The space {name!r} was imported, so it has no text to be refitted on.")
    update.settle()
    update.settings.last_change = {}
    writes: list[Write] = []
    base = update.held(name).space.settings.get("source")
    if base and (fresh or update.held(base).space.state["moved"] != update.settings.moved):
        writes += update.refit(base, fresh=fresh)
    writes += update.refit(name, fresh=fresh)
    for other in update.spaces_behind():
        writes += update.refit(other, fresh=fresh)
    update.write(writes)


def drop(update: Update, name: str) -> None:
    space = update.held(name).space
    for other in update.draft.names():
        if update.held(other).space.settings.get("source") == name:
            raise InputError(f"The space {other!r} is built on {name!r}. Drop that first.")
    update.draft.drop(name)
    update.write([lambda session: spaces.drop(session, space)])


def open_vectors(path: source.FilePath, name: str, given: VectorFormat | None, encoding: str) -> VectorFile:
    """Check what can be checked before an index is created."""
    require_name(name)
    require_choice("--as", given or "glove", VectorFormat)
    with source.naming(path):
        return VectorFile(path, given, encoding)


def import_vectors(update: Update, path: source.FilePath, file: VectorFile, name: str) -> None:
    """All of the file or none of it. Of two entries for one word the first is kept."""
    words: dict[str, None] = {}
    left_out: list[str] = []

    def numbered(block: tuple[list[str], Any]) -> tuple[Any, Any]:
        first, kept = len(words) + 1, []
        for place, word in enumerate(block[0]):
            if word and word not in words:
                words[word] = None
                kept.append(place)
            else:
                left_out.append(word)
        rows, ids = block[1], np.arange(first, len(words) + 1)
        return ids, rows.take(np.array(kept, int)) if isinstance(rows, SparseRows) else rows[kept]

    space = update.new_space(name, IMPORTED, Design(file.dimensions, {"format": file.format}, min_count=0))
    update.draft.reset(space, {})
    with source.naming(path):
        shaped = Rows.sparse if file.sparse else Rows.dense
        for rows in update.workers.map(lambda block: shaped(*block), map(numbered, file.entries(update.workers.map))):
            update.draft.put(name, rows)
        if not words:
            raise InputError("holds no vectors")
    if left_out:
        log.warning("Left out %s entries whose word is empty or came before, such as %r.", len(left_out), left_out[0])
    lexicon = Lexicon.of_list(list(words))
    update.draft.set_arrays(name, lexicon.arrays())
    stored = update.draft.held(name).rows
    update.write(
        [
            lambda session: spaces.save_space(session, space),
            lambda session: vectors.append_imported(session, space, lexicon, stored.in_blocks(np.arange(len(stored)))),
        ]
    )
