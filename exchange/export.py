"""Writing a space, its index vectors or the whole index to a file."""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lexspace.errors import InputError, require_range
from lexspace.exchange.formats import VectorFormat, format_named
from lexspace.numeric.arrays import Array, SparseRows, blocks, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.results import Written
from lexspace.spaces.base import Design
from lexspace.spaces.job import Job
from lexspace.spaces.random.index_vectors import write_index_vectors
from lexspace.spaces.registry import kind_of
from lexspace.spaces.scorers import Scorer, VectorScorer
from lexspace.store import output, snapshot, vectors
from lexspace.store.database import Database
from lexspace.store.rows import EntryRows
from lexspace.text.source import FilePath
from lexspace.text.words import lists

log = logging.getLogger("lexspace")

_BLOCK_NUMBERS = 500_000


def holdable(name: VectorFormat, words: list[str]) -> Array:
    """Which words the format can hold. The others are reported."""
    fits = np.array([format_named(name).can_hold(word) for word in words], bool)
    if not fits.all():
        examples = ", ".join(repr(words[place][:40]) for place in np.flatnonzero(~fits)[:5])
        log.warning(
            "Left out %s words that %s cannot hold: %s. sspace-binary holds any.",
            (~fits).sum(),
            name,
            examples,
        )
    return fits


def write_vectors(
    file: BinaryIO,
    name: VectorFormat,
    words: list[str],
    fetch: Callable[[Array], Array | SparseRows],
    dimensions: int,
    workers: Workers,
    sizes: Array | None = None,
) -> int:
    """Write the words that the format can hold, and say how many. `fetch` gives vectors by place in `words`."""
    places = np.flatnonzero(holdable(name, words))
    if sizes is None or not format_named(name).is_sparse:
        parts = blocks(len(places), _BLOCK_NUMBERS // dimensions + 1)
    else:
        parts = split_by_weight(sizes[places] + 10, _BLOCK_NUMBERS)

    def encoded(part: slice) -> bytes:
        return format_named(name).encode([words[place] for place in places[part]], fetch(places[part]), dimensions)

    file.write(format_named(name).header(len(places), dimensions))
    for data in workers.counted("Writing", workers.map(encoded, parts), parts):
        file.write(data)
    return len(places)


def write_space(file: BinaryIO, name: VectorFormat, scorer: VectorScorer, slots: Array, workers: Workers) -> int:
    rows = scorer.rows
    is_large = rows.weights().sum() > workers.memory // 4

    def fetch(places: Array) -> Array | SparseRows:
        found = scorer.entries(slots[places])
        if is_large:
            rows.release()
        return found

    sizes = rows.sizes[slots] if isinstance(rows, EntryRows) else None
    words = scorer.words(slots)
    if "phrases" in scorer.space.basis and not format_named(name).can_hold(" "):
        words = [word.replace(" ", "_") for word in words]
    return write_vectors(file, name, words, fetch, scorer.space.dimensions, workers, sizes)


def write_mapping(file: BinaryIO, database: Database, scorer: Scorer) -> int:
    """A space's index vectors."""
    scorer.require_index_vectors()
    with database.read() as session:
        words, mapping = vectors.load_index_vectors(session, scorer.space)
    write_index_vectors(file, words, mapping, scorer.space.dimensions)
    return len(words)


def write_snapshot(database: Database, path: FilePath, *, overwrite: bool) -> Written:
    database.require()
    with output.replacing(path, overwrite=overwrite, index=database.path, private=True) as draft:
        with database.read() as session:
            snapshot.copy(session, draft)
        # A log left by the file that is being replaced does not belong to the new one.
        Database(Path(os.path.realpath(path))).wal.unlink(missing_ok=True)
    return Written(os.fspath(path), os.path.getsize(path))


def chosen_slots(scorer: VectorScorer, options: Mapping[str, Any]) -> Array:
    for name in ("top", "min_count"):
        require_range(f"--{name.replace('_', '-')}", 1 if options.get(name) is None else options[name], 1, 2**62)
    slots = scorer.ranked(options.get("top"))
    if options.get("min_count"):
        if not scorer.counted:
            raise scorer.refusal("--min-count")
        slots = slots[scorer.lexicon.counts[scorer.ids[slots]] >= options["min_count"]]
    if options.get("words") is not None:
        listed = lists.entries(options["words"])
        found = scorer.find_all(listed)
        if (found < 0).any():
            log.warning("%s listed words have no vector, such as %r.", (found < 0).sum(), listed[int(found.argmin())])
        slots = slots[np.isin(slots, found)]
    if not len(slots):
        raise InputError("No word of the space meets these conditions, so nothing was written.")
    return slots


def write_computed(file: BinaryIO, name: VectorFormat, job: Job) -> None:
    """Compute a random space and write it block by block, without ever holding it whole."""
    ids, dimensions = job.vocabulary(), job.space.dimensions
    ids = ids[holdable(name, job.lexicon.words(ids))]
    file.write(format_named(name).header(len(ids), dimensions))
    for rows in kind_of(job.space).rows(job, ids):
        assert isinstance(rows, EntryRows)
        for part in blocks(len(rows), len(rows) if format_named(name).is_sparse else _BLOCK_NUMBERS // dimensions + 1):
            file.write(format_named(name).encode(job.lexicon.words(rows.ids[part]), rows.matrix.part(part), dimensions))


def write_drawn(file: BinaryIO, job: Job, design: Design) -> None:
    """The index vectors that were loaded, and those drawn for the job's other words."""
    loaded, given = design.index_vectors or ([], SparseRows.stack([]))
    ids = np.setdiff1d(job.vocabulary(), job.lexicon.find_all(loaded))
    drawn = kind_of(job.space).index_vectors(job, ids)
    assert drawn is not None
    write_index_vectors(file, loaded + job.lexicon.words(ids), SparseRows.stack([given, drawn]), job.space.dimensions)
