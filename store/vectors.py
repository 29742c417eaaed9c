"""The tables of vectors, factors, sparse entries and index vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lexspace.numeric.arrays import Array, SparseRows, split_by_weight
from lexspace.store import spaces
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import EntryRows, FactorRows, Rows, VectorRows
from lexspace.store.session import Session, from_slots, list_array, list_parts, row_array, slot_array
from lexspace.store.spaces import Shape, Space

_BATCH_NUMBERS = 4_000_000


def _matrix(column: pa.Array) -> Array:
    return list_parts(column)[1].reshape(len(column), -1)


def _dense_table(_: Space, rows: VectorRows) -> pa.Table:
    return pa.table({"word": rows.ids, "churn": rows.churn, "vector": row_array(rows.stored)})


def _dense_rows(batch: pa.RecordBatch) -> Rows:
    rows = VectorRows.of_units(batch["word"].to_numpy(), _matrix(batch["vector"]))
    return replace(rows, churn=batch["churn"].to_numpy())


def _factor_table(_: Space, rows: FactorRows) -> pa.Table:
    codes = np.ascontiguousarray(rows.codes)
    factors = pa.Array.from_buffers(pa.binary(codes[0].nbytes), len(rows), [None, pa.py_buffer(codes)])
    lists = {"scales": row_array(rows.scales), "measures": row_array(rows.measures)}
    return pa.table({"word": rows.ids, "churn": rows.churn, "factor": factors, **lists})


def _factor_rows(batch: pa.RecordBatch) -> Rows:
    scales, codes = _matrix(batch["scales"]), np.frombuffer(b"".join(batch["factor"].to_pylist()), np.int8)
    ids, churn = batch["word"].to_numpy(), batch["churn"].to_numpy()
    return FactorRows(ids, churn, codes.reshape(*scales.shape, -1), scales, _matrix(batch["measures"]))


def _listed_table(space: Space, rows: VectorRows | EntryRows) -> pa.Table:
    named = {"position": rows.ids, "word": Lexicon.of_arrays(space.basis).spellings.subset(rows.ids).arrow()}
    if isinstance(rows, VectorRows):
        return pa.table({**named, "vector": row_array(rows.stored)})
    offsets, columns, values = rows.matrix
    return pa.table({**named, "vector": list_array(offsets, values), "places": list_array(offsets, columns)})


def _listed_rows(batch: pa.RecordBatch) -> Rows:
    if batch["places"].null_count:
        return VectorRows.of(batch["position"].to_numpy(), _matrix(batch["vector"]))
    matrix = SparseRows(*list_parts(batch["places"]), list_parts(batch["vector"])[1])
    return EntryRows.of(batch["position"].to_numpy(), matrix)


def _sparse_table(_: Space, rows: EntryRows) -> pa.Table:
    return pa.table({"word": np.repeat(rows.ids, rows.sizes), "dimension": rows.columns, "value": rows.values})


class _Table(NamedTuple):
    name: str
    of_rows: Callable[[Space, Any], pa.Table]
    # None for a table of signed changes, whose rows need no deleting and must be added up.
    to_rows: Callable[[pa.RecordBatch], Rows] | None


_TABLES: dict[Shape, _Table] = {
    "dense": _Table("store_vector", _dense_table, _dense_rows),
    "factor": _Table("store_factor", _factor_table, _factor_rows),
    "listed": _Table("store_imported", _listed_table, _listed_rows),
    "sparse": _Table("store_entry", _sparse_table, None),
}


def append(session: Session, space: Space, parts: Iterable[Rows]) -> None:
    """Store rows. Sparse ones are changes, to be added to what is there."""
    if table := _TABLES.get(space.shape):
        session.insert_all(table.name, (table.of_rows(space, rows) for rows in parts if len(rows)), space=space.id)


def delete(session: Session, space: Space, ids: Array) -> None:
    if (table := _TABLES.get(space.shape)) and table.to_rows:
        session.delete(table.name, "word", ids, space=space.id)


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
        yield EntryRows.of(wanted, SparseRows.from_scipy(matrix).take(wanted - wanted[0]))


def load(session: Session, space: Space) -> Iterator[Rows]:
    table = _TABLES.get(space.shape)
    if table and table.to_rows:
        size = _BATCH_NUMBERS // (space.dimensions * space.settings.get("rank", 1)) + 1
        yield from map(table.to_rows, session.batches(f"SELECT * FROM {table.name} WHERE space = {space.id}", size))
    elif table:
        yield from _load_sparse(session, space)


def save_basis(session: Session, space: Space) -> None:
    """The basis of `listed` rows is their words, which are stored with them."""
    if space.shape != "listed":
        spaces.save_basis(session, space)


def load_basis(session: Session, space: Space) -> dict[str, Array]:
    if space.shape != "listed":
        return spaces.load_basis(session, space)
    found = session.rows("SELECT word FROM store_imported WHERE space = ? ORDER BY position", space.id)
    return Lexicon.of_list([word for (word,) in found]).arrays()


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
