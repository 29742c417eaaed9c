"""Writing a space, its index vectors or the whole index to a file."""

import logging
import os
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lexspace.errors import InputError, refuse_given, require_range
from lexspace.exchange import vector_writers
from lexspace.exchange.formats import ExportFormat, VectorFormat
from lexspace.numeric.arrays import Array, SparseRows, blocks, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.query.options import Scope, SenseOptions
from lexspace.query.results import Written
from lexspace.query.view import View
from lexspace.spaces.base import Design, Job
from lexspace.spaces.registry import kind_named
from lexspace.spaces.scorers import SparseSpace, VectorSpace
from lexspace.store import output, snapshot, vectors
from lexspace.store.database import Database
from lexspace.text import source
from lexspace.text.source import FilePath

log = logging.getLogger("lexspace")

_BLOCK_NUMBERS = 500_000


def holdable(name: VectorFormat, words: list[str]) -> Array:
    """Which words the format can hold. The others are reported."""
    fits = np.array([vector_writers.can_hold(name, word) for word in words], bool)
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
    if sizes is None or "sparse" not in name:
        parts = blocks(len(places), _BLOCK_NUMBERS // dimensions + 1)
    else:
        parts = split_by_weight(sizes[places] + 10, _BLOCK_NUMBERS)

    def encoded(part: slice) -> bytes:
        return vector_writers.encode(name, [words[place] for place in places[part]], fetch(places[part]), dimensions)

    file.write(vector_writers.header(name, len(places), dimensions))
    for data in workers.counted("Writing", workers.map(encoded, parts), parts):
        file.write(data)
    return len(places)


def _write_space(file: BinaryIO, name: VectorFormat, space: VectorSpace, slots: Array, workers: Workers) -> int:
    def fetch(places: Array) -> Array | SparseRows:
        found = space.sparse(slots[places]) if isinstance(space, SparseSpace) else space.vectors(slots[places])
        if space.held.rows.nbytes > workers.memory // 4:
            space.held.rows.release()
        return found

    sizes = space.held.rows.fields.get("sizes")
    return write_vectors(
        file,
        name,
        space.words(slots),
        fetch,
        space.space.dimensions,
        workers,
        None if sizes is None else sizes[slots],
    )


def _write_index_vectors(file: BinaryIO, view: View, name: str | None) -> int:
    held = view.held(name, ("random",))
    if held.space.kind != "random":
        raise view.space(held.space.name).refusal("`export --as index-vectors`, which is for random spaces")
    with view.database.read() as session:
        words, mapping = vectors.load_index_vectors(session, held.space)
    vector_writers.write_index_vectors(file, words, mapping, held.space.dimensions)
    return len(words)


def write_snapshot(database: Database, path: FilePath, *, overwrite: bool) -> Written:
    database.require()
    with output.replacing(path, overwrite=overwrite, index=database.path, private=True) as draft:
        with database.read() as session:
            snapshot.copy(session, draft, secrets.token_hex(8))
        # A log left by the file that is being replaced does not belong to the new one.
        Database(Path(os.path.realpath(path))).wal.unlink(missing_ok=True)
    return Written(os.fspath(path), os.path.getsize(path))


def _chosen(space: VectorSpace, options: Mapping[str, Any]) -> Array:
    for name in ("top", "min_count"):
        require_range(f"--{name.replace('_', '-')}", 1 if options.get(name) is None else options[name], 1, 2**62)
    slots = space.ranked(options.get("top"))
    if options.get("min_count"):
        if not space.counted:
            raise space.refusal("--min-count")
        slots = slots[space.lexicon.counts[space.ids[slots]] >= options["min_count"]]
    if options.get("words") is not None:
        listed = [word for line in source.read_lines(options["words"]) if (word := line.strip(" \t"))]
        found = space.find_all(listed)
        if (found < 0).any():
            log.warning("%s listed words have no vector, such as %r.", (found < 0).sum(), listed[int(found.argmin())])
        slots = slots[np.isin(slots, found)]
    if not len(slots):
        raise InputError("No word of the space meets these conditions, so nothing was written.")
    return slots


def write(
    file: BinaryIO,
    name: ExportFormat,
    view: View,
    scope: Scope,
    senses: bool,
    options: Mapping[str, Any],
    workers: Workers,
) -> tuple[int, int]:
    """How many entries were written, and how many were wanted."""
    if not senses:
        refuse_given("is for --senses", **{key: options.get(key) for key in SenseOptions.__annotations__})
    if name == "index-vectors":
        choosing = {key: options.get(key) for key in ("top", "min_count", "words")}
        refuse_given("does not apply to --as index-vectors", senses=senses, corpus=scope.corpus, **choosing)
        written = _write_index_vectors(file, view, scope.space)
        return written, written
    space = view.vector_space(*scope, "`export`")
    slots = _chosen(space, options)
    if not senses:
        return _write_space(file, name, space, slots, workers), len(slots)
    from lexspace.query.senses.sense_vectors import sense_space

    names, found = sense_space(view, space, slots, options, workers)
    return write_vectors(file, name, names, found.__getitem__, space.space.dimensions, workers), len(names)


def write_computed(file: BinaryIO, name: VectorFormat, job: Job) -> None:
    """Compute a random space and write it block by block, without ever holding it whole."""
    ids, dimensions = job.vocabulary(), job.held.space.dimensions
    ids = ids[holdable(name, job.lexicon.words(ids))]
    file.write(vector_writers.header(name, len(ids), dimensions))
    for rows in kind_named("random").rows(job, ids):
        for part in blocks(len(rows), len(rows) if "sparse" in name else _BLOCK_NUMBERS // dimensions + 1):
            file.write(
                vector_writers.encode(name, job.lexicon.words(rows.ids[part]), rows.matrix.part(part), dimensions)
            )


def write_drawn(file: BinaryIO, job: Job, design: Design) -> None:
    """The index vectors that were loaded, and those drawn for the job's other words."""
    loaded, given = design.index_vectors or ([], SparseRows.stack([]))
    ids = np.setdiff1d(job.vocabulary(), job.lexicon.find_all(loaded))
    drawn = kind_named("random").index_vectors(job, ids)
    assert drawn is not None
    vector_writers.write_index_vectors(
        file, loaded + job.lexicon.words(ids), SparseRows.stack([given, drawn]), design.dimensions
    )
