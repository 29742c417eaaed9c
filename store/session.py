"""One open connection to an index file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

_BATCH_ROWS = 122_880
_STATEMENT_BYTES = 96 << 20


def quoted(text: str) -> str:
    """A string literal, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def list_array(offsets: Array, values: Array) -> pa.Array:
    import pyarrow as pa

    return pa.LargeListArray.from_arrays(offsets, values)


def row_array(matrix: Array) -> pa.Array:
    """A matrix as an Arrow column with one list a row."""
    return list_array(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.reshape(-1))


def list_parts(column: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """The offsets and the values of an Arrow list column."""
    lists = column.combine_chunks() if hasattr(column, "chunks") else column
    offsets = lists.offsets.to_numpy().astype(np.int64) if len(lists) else np.zeros(1, np.int64)
    return offsets - offsets[0], lists.flatten().to_numpy()


def slot_array(vectors: SparseRows) -> pa.Array:
    """Ternary vectors as lists of slots: dimensions counted from 1, with the entry's sign."""
    return list_array(vectors.offsets, ((vectors.columns + 1) * vectors.values).astype(np.int32))


def from_slots(column: pa.ChunkedArray) -> SparseRows:
    offsets, slots = list_parts(column)
    return SparseRows(offsets, np.abs(slots) - 1, np.sign(slots).astype(np.int8))


class Session:
    """Runs statements and always drains their results, which DuckDB 2 insists on."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def value(self, sql: str, *parameters: object) -> Any:
        found = self.rows(sql, *parameters)
        return found[0][0] if found else None

    def columns(self, sql: str, *parameters: object) -> list[Array]:
        """Numeric columns without nulls."""
        return [np.asarray(column) for column in self.connection.execute(sql, parameters).fetchnumpy().values()]

    def table(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()

    def batches(self, sql: str, rows: int) -> Iterator[pa.RecordBatch]:
        """Stream a result. Run nothing else on the session until it is exhausted."""
        yield from self.connection.sql(sql).to_arrow_reader(rows)

    @contextmanager
    def given(self, columns: Mapping[str, Any] | pa.Table) -> Iterator[None]:
        """Let statements read these columns as the table `given`."""
        import pyarrow as pa

        table = pa.table(columns)
        # DuckDB gives each batch to one thread, so one huge batch would use one core.
        # DuckDB keeps what is registered until the transaction ends. A reader that has been used up holds nothing.
        batches = iter(table.to_batches(_BATCH_ROWS))
        self.connection.register("given", pa.RecordBatchReader.from_batches(table.schema, batches))
        yield
        self.connection.unregister("given")

    def insert(self, table: str, columns: Mapping[str, Any] | pa.Table, **constants: int) -> None:
        fixed = "".join(f", {int(value)} AS {name}" for name, value in constants.items())
        with self.given(columns):
            self.run(f"INSERT INTO {table} BY NAME SELECT *{fixed} FROM given")

    def insert_all(self, table: str, parts: Iterable[pa.Table], **constants: int) -> int:
        """Insert in a few large statements, which DuckDB spreads over its threads. Gives the number of rows."""
        import pyarrow as pa

        held: list[pa.Table] = []
        rows = 0
        for part in parts:
            held.append(part)
            rows += part.num_rows
            if sum(item.nbytes for item in held) >= _STATEMENT_BYTES:
                self.insert(table, pa.concat_tables(held, promote_options="permissive"), **constants)
                held.clear()
        if held:
            self.insert(table, pa.concat_tables(held, promote_options="permissive"), **constants)
        return rows

    def delete(self, table: str, column: str, values: Sequence[str] | Array, **constants: int) -> None:
        if len(values):
            fixed = "".join(f" AND {name} = {int(value)}" for name, value in constants.items())
            # A plain range lets DuckDB skip blocks.
            if isinstance(values, np.ndarray):
                fixed += f" AND {column} BETWEEN {values.min()} AND {values.max()}"
            with self.given({"value": values}):
                self.run(f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM given){fixed}")
