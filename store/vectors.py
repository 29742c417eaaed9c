"""The tables of vectors, factors, sparse entries and index vectors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from lexspace.numeric.arrays import Array, SparseRows, split_by_weight
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import Rows
from lexspace.store.session import Session, from_slots, list_array, list_parts, row_array, slot_array
from lexspace.store.spaces import Space

_TABLES = {
    "dense": "store_vector",
    "factor": "store_factor",
    "sparse": "store_entry",
    "listed": "store_imported",
}
_BATCH_NUMBERS = 4_000_000


def _table(space: Space, rows: Rows) -> pa.Table:
    fields = rows.fields
    if space.shape == "sparse":
        words = np.repeat(rows.ids, fields["sizes"])
        return pa.table({"word": words, "dimension": fields["columns"], "value": fields["values"]})
    if space.shape == "dense":
        return pa.table({"word": rows.ids, "moved": fields["moved"], "vector": row_array(fields["vectors"])})
    codes = np.ascontiguousarray(fields["codes"])
    factors = pa.Array.from_buffers(pa.binary(codes[0].nbytes), len(rows), [None, pa.py_buffer(codes)])
    lists = {name: row_array(fields[name]) for name in ("scales", "measures")}
    return pa.table({"word": rows.ids, "moved": fields["moved"], "factor": factors, **lists})


def append(session: Session, space: Space, parts: Iterable[Rows]) -> None:
    """Store rows. Sparse ones are changes, to be added to what is there."""
    tables = (_table(space, rows) for rows in parts if len(rows))
    session.insert_all(_TABLES[space.shape], tables, space=space.id)


def append_imported(session: Session, space: Space, words: Lexicon, parts: Iterable[Rows]) -> None:
    def table(rows: Rows) -> pa.Table:
        named = {"position": rows.ids, "word": words.words(rows.ids)}
        if "sizes" not in rows.fields:
            return pa.table({**named, "vector": row_array(rows.fields["vectors"])})
        offsets, columns, values = rows.matrix
        return pa.table({**named, "vector": list_array(offsets, values), "places": list_array(offsets, columns)})

    session.insert_all("store_imported", map(table, parts), space=space.id)


def delete(session: Session, space: Space, ids: Array) -> None:
    """Delete rows. A sparse row needs no deleting, because its changes add up to nothing."""
    if space.shape != "sparse":
        session.delete(_TABLES[space.shape], "word", ids, space=space.id)


def _matrix(column: pa.Array) -> Array:
    return list_parts(column)[1].reshape(len(column), -1)


def _rows(space: Space, batch: pa.RecordBatch) -> Rows:
    if space.shape == "listed" and not batch["places"].null_count:
        matrix = SparseRows(*list_parts(batch["places"]), list_parts(batch["vector"])[1])
        return Rows.sparse(batch["position"].to_numpy(), matrix)
    if space.shape == "listed":
        return Rows.dense(batch["position"].to_numpy(), _matrix(batch["vector"]))
    ids = batch["word"].to_numpy()
    if space.shape == "dense":
        rows = Rows.of_units(ids, _matrix(batch["vector"]))
    else:
        lists = {name: _matrix(batch[name]) for name in ("scales", "measures")}
        codes = np.frombuffer(b"".join(batch["factor"].to_pylist()), np.int8)
        rows = Rows(ids, {"codes": codes.reshape(*lists["scales"].shape, -1), **lists})
    rows.fields["moved"] = batch["moved"].to_numpy()
    return rows


def _load_sparse(session: Session, space: Space) -> Iterator[Rows]:
    from scipy.sparse import csr_array

    ids, sizes = session.columns(
        """SELECT word, coalesce(size, 0) FROM store_index_vector v
           LEFT JOIN (SELECT word, count(*) AS size FROM store_entry WHERE space = $1 GROUP BY word) USING (word)
           WHERE v.space = $1 ORDER BY word""",
        space.id,
    )
    for block in split_by_weight(sizes, _BATCH_NUMBERS):
        wanted = ids[block]
        words, dimensions, values = session.columns(
            "SELECT word, dimension, value FROM store_entry WHERE space = ? AND word BETWEEN ? AND ?",
            space.id,
            int(wanted[0]),
            int(wanted[-1]),
        )
        matrix = csr_array((values, (words - wanted[0], dimensions)), (wanted[-1] - wanted[0] + 1, space.dimensions))
        matrix.eliminate_zeros()
        yield Rows.sparse(wanted, SparseRows.from_scipy(matrix).take(wanted - wanted[0]))


def load(session: Session, space: Space) -> Iterator[Rows]:
    if space.shape == "sparse":
        yield from _load_sparse(session, space)
    elif space.shape != "none":
        size = _BATCH_NUMBERS // (space.dimensions * space.settings.get("rank", 1)) + 1
        for batch in session.batches(f"SELECT * FROM {_TABLES[space.shape]} WHERE space = {space.id}", size):
            yield _rows(space, batch)


def load_imported_words(session: Session, space: Space) -> Lexicon:
    found = session.rows("SELECT word FROM store_imported WHERE space = ? ORDER BY position", space.id)
    return Lexicon.of_list([word for (word,) in found])


def save_index_vectors(session: Session, space: Space, ids: Array, vectors: SparseRows, gone: Array) -> None:
    session.delete("store_index_vector", "word", gone, space=space.id)
    if len(ids):
        session.insert("store_index_vector", {"word": ids, "slots": slot_array(vectors)}, space=space.id)


def save_given_vectors(session: Session, space: Space, words: list[str], vectors: SparseRows) -> None:
    if words:
        session.insert("store_given_vector", {"word": words, "slots": slot_array(vectors)}, space=space.id)


def load_index_vectors(session: Session, space: Space) -> tuple[list[str], SparseRows]:
    """The whole mapping, in alphabetical order."""
    table = session.table(
        f"""SELECT word, slots FROM store_given_vector WHERE space = {space.id}
            UNION SELECT w.word, slots FROM store_index_vector v JOIN store_word w ON w.id = v.word
            WHERE space = {space.id} ORDER BY word"""
    )
    return table["word"].to_pylist(), from_slots(table["slots"])
