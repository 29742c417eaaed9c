"""Bringing spaces up to date. Rows go to the draft cache at once, and to the file through deferred writes."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, offsets_of
from lexspace.spaces.base import REFIT_SHARE, STALE_SHARE, Job, Kind
from lexspace.spaces.registry import kind_named
from lexspace.store import spaces, vectors
from lexspace.store.cache import Draft
from lexspace.store.rows import Held, Rows
from lexspace.store.session import Session
from lexspace.store.settings import Settings

Write = Callable[[Session], None]

_NONE = np.zeros(0, np.int32)


def stale_words(held: Held, ids: Array, counts: Array, moved: Array) -> Array:
    """Those of `ids` that lack a row, or whose tokens have moved too far since it was computed."""
    if not len(held.rows):
        return ids
    slots = held.rows.slots(ids)
    return np.asarray(ids[(slots < 0) | (moved[ids] - held.rows.fields["moved"][slots] > STALE_SHARE * counts[ids])])


def has_drifted(space: spaces.Space, settings: Settings) -> bool:
    """Whether the text has changed so much that a folded space's basis is due to be refitted."""
    return bool(settings.moved - space.state["moved"] > REFIT_SHARE * space.state["tokens"])


def _store(draft: Draft, job: Job, kind: Kind, parts: Iterable[Rows], moved: Array) -> Write:
    """Put rows in the draft, and later copy them from there into the file."""
    space, before = job.held.space, draft.held(job.held.space.name).rows
    for rows in parts:
        if kind.upkeep == "folded":
            rows.fields["moved"] = moved[rows.ids]
        draft.put(space.name, rows)
    after = draft.held(space.name).rows
    slots = np.arange(len(before), len(after))
    return lambda session: vectors.append(session, space, after.in_blocks(slots))


def _mapping(job: Job, kind: Kind, new: Array, gone: Array) -> list[Write]:
    drawn = kind.index_vectors(job, new)
    return (
        [] if drawn is None else [lambda session: vectors.save_index_vectors(session, job.held.space, new, drawn, gone)]
    )


def fit(draft: Draft, job: Job, moved: Array) -> list[Write]:
    """Build a space from the text, its settings and what its user gave. Any rows that it holds only set its axes."""
    space = job.held.space
    kind = kind_named(space.kind)
    given = {name: array for name, array in job.held.arrays.items() if name.startswith(spaces.GIVEN)}
    space.state |= {
        "fit": secrets.token_hex(4),
        "moved": job.settings.moved,
        "tokens": int(job.lexicon.counts.sum()),
    }
    if "source" in space.settings:
        space.state["source"] = job.other(space.settings["source"]).space.state["fit"]
    fitted = kind.fit(job)
    draft.reset(space, {**given, **fitted.arrays})
    writes: list[Write] = [
        lambda session: spaces.clear(session, space),
        lambda session: spaces.save_space(session, space),
        lambda session: spaces.save_arrays(session, space, draft.held(space.name).arrays),
    ]
    if space.shape != "none":
        writes.append(_store(draft, job, kind, fitted.rows, moved))
    return writes + _mapping(job, kind, draft.held(space.name).rows.ids, _NONE)


def refresh(draft: Draft, job: Job, moved: Array) -> list[Write]:
    """Make a folded space current: an exact vocabulary, and no stale row."""
    held, kind = job.held, kind_named(job.held.space.kind)
    wanted = job.vocabulary()
    gone = held.rows.ids[(held.rows.ids > 0) & ~np.isin(held.rows.ids, wanted, kind="table")]
    stale = stale_words(held, wanted, job.lexicon.counts, moved)
    if not len(stale) and not len(gone):
        return []
    draft.discard(held.space.name, gone)
    job = replace(job, held=draft.held(held.space.name))
    return [
        lambda session: vectors.delete(session, held.space, np.concatenate([gone, stale])),
        _store(draft, job, kind, kind.rows(job, stale) if len(stale) else (), moved),
        *_mapping(job, kind, stale[held.rows.slots(stale) < 0], gone),
    ]


def add_change(draft: Draft, job: Job, own_counts: Array, sign: int) -> Write:
    """Add to an additive space the job's text, or with a sign of -1 take it away."""
    space = job.held.space
    changes = []
    for change in kind_named(space.kind).rows(job, job.admitted(np.flatnonzero(own_counts))):
        change.fields["values"] *= sign
        changes.append(job.workers.keep(change, change.fields.values()))
        held = draft.held(space.name).rows
        slots = held.slots(change.ids)
        matrix = change.matrix
        if (slots >= 0).any():
            known = held.matrix.take(slots[slots >= 0])
            sizes = np.where(slots >= 0, held.fields["sizes"][slots], 0)
            matrix = matrix.plus(SparseRows(offsets_of(sizes), known.columns, known.values), space.dimensions)
        draft.put(space.name, Rows.sparse(change.ids, matrix))
    return lambda session: vectors.append(session, space, (kept.get() for kept in changes))


def follow_vocabulary(draft: Draft, job: Job, ids_before: Array) -> list[Write]:
    """After an additive space's changes: drop the words that are gone, and record the new ones' index vectors."""
    ids = job.held.rows.ids
    gone = ids[(ids > 0) & (job.lexicon.counts[ids] == 0)]
    draft.discard(job.held.space.name, gone)
    new = ids[(job.lexicon.counts[ids] > 0) & ~np.isin(ids, ids_before, kind="table")]
    return _mapping(job, kind_named(job.held.space.kind), new, gone)
