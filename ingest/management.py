"""Adding, importing, refitting and dropping spaces."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lexspace.errors import InputError, UsageError, require_range
from lexspace.ingest.update import Update
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.spaces import registry
from lexspace.spaces.job import word_filters
from lexspace.store.commits import Commit, SpaceWrite, no_ids
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import EntryRows, Rows, VectorRows
from lexspace.text.words import lists

log = logging.getLogger("lexspace")


def require_name(name: str) -> None:
    if not name.strip() or not name.isprintable():
        raise UsageError("A space needs a name of printable characters.")


def add(update: Update, name: str, kind: str, options: Mapping[str, Any]) -> None:
    require_name(name)
    update.settle()
    rule = update.draft.settings.rule
    own = {key: value for key, value in options.items() if value is not None}
    filters = [lists.words(own.pop(key), rule) if key in own else None for key in ("include_words", "exclude_words")]
    min_count = own.pop("min_count", None)
    space, index_vectors = registry.design(kind, own, rule, update.draft.spaces)
    if min_count is not None:
        require_range("--min-count", min_count, 1, 2**62)
    space = replace(space, min_count=min_count or space.min_count, basis={**space.basis, **word_filters(*filters)})
    write = update.spaces.fit(update.spaces.named(space, name))
    update.write(Commit(spaces=[replace(write, given_vectors=index_vectors)]))


def refit(update: Update, name: str, *, fresh: bool) -> None:
    """Build a space again: first any space that it rests on, and then any that rests on either."""
    draft = update.draft
    draft.space(name)
    update.settle()
    draft.settings.last_change = {}
    base = draft.source_of(draft.space(name))
    first = [base.name] if base and (fresh or base.fit.churn != draft.settings.churn) else []
    writes = [update.spaces.refit(each, fresh=fresh) for each in (*first, name)]
    writes += [update.spaces.refit(other, fresh=fresh) for other in draft.spaces_behind()]
    update.write(Commit(spaces=writes))


def drop(update: Update, name: str) -> None:
    space = update.draft.space(name)
    if built_on := [other.name for other in update.draft.spaces.values() if other.source == name]:
        raise InputError(f"The space {built_on[0]!r} is built on {name!r}. Drop that first.")
    update.draft.drop_space(space)
    update.write(Commit(dropped=[space]))


def import_vectors(
    update: Update, name: str, options: Mapping[str, Any], entries: Iterable[tuple[list[str], Array | SparseRows]]
) -> None:
    """All of the entries or none. Of two for one word the first is kept."""
    draft = update.draft
    words: dict[str, None] = {}
    left_out: list[str] = []

    def numbered(block: tuple[list[str], Array | SparseRows]) -> tuple[Array, Array | SparseRows]:
        first, kept = len(words) + 1, []
        for place, word in enumerate(block[0]):
            if word and word not in words:
                words[word] = None
                kept.append(place)
            else:
                left_out.append(word)
        vectors, ids = block[1], np.arange(first, len(words) + 1)
        return ids, vectors.take(np.array(kept, int)) if isinstance(vectors, SparseRows) else vectors[kept]

    def shaped(block: tuple[Array, Array | SparseRows]) -> Rows:
        ids, vectors = block
        return EntryRows.of(ids, vectors) if isinstance(vectors, SparseRows) else VectorRows.of(ids, vectors)

    space = update.spaces.named(registry.design(registry.IMPORTED, options, draft.settings.rule, {}).space, name)
    draft.start_space(space)
    rows = update.spaces.put_rows(space, update.workers.map(shaped, map(numbered, entries)), no_ids())
    if not words:
        raise InputError("The file holds no vectors.")
    if left_out:
        log.warning("Left out %s entries whose word is empty or came before, such as %r.", len(left_out), left_out[0])
    draft.set_basis(space, Lexicon.of_list(list(words)).arrays())
    update.write(Commit(spaces=[SpaceWrite(draft.spaces[name], rows, is_new=True)]))
