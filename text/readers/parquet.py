"""Parquet: one document a row, a batch of rows at a time."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexspace.text import archives, records
from lexspace.text.compression import explaining_damage
from lexspace.text.documents import Document
from lexspace.text.readers.base import Content

_BATCH_ROWS = 1_000
_SAMPLE_ROWS = 100


def _opened(content: Content) -> tuple[pq.ParquetFile, int]:
    """A plain file is read in place. Its chunks are used up all the same, for its digest."""
    if os.path.isfile(content.path):
        with open(content.path, "rb") as file:
            if file.read(4) == b"PAR1":
                return pq.ParquetFile(content.path, pre_buffer=False), sum(map(len, content.chunks))
    data = content.data()
    return pq.ParquetFile(pa.BufferReader(data)), len(data)


def _is_wanted(column: pa.Field, content: Content) -> bool:
    """Pictures and embeddings are far larger than the text, and can be no fields."""
    options, kind = content.options, column.type
    named = ",".join(filter(None, (options.field or "text", options.id or "id,_id", options.meta))).lower()
    if column.name.lower() in named:
        return True
    is_vector = hasattr(kind, "value_type") and pa.types.is_floating(kind.value_type)
    is_bulky = is_vector or pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_struct(kind)
    return not is_bulky and not column.name.startswith("__index_level_")


def _values(column: pa.Array, name: str, content: Content) -> Any:
    # Python has no nanoseconds, and old programs store text as bytes.
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    elif pa.types.is_duration(column.type) or pa.types.is_time64(column.type):
        column = column.cast((pa.duration if pa.types.is_duration(column.type) else pa.time64)("us"), safe=False)
    elif pa.types.is_binary(column.type) and name.lower() in (content.options.field or "text").lower().split(","):
        column = column.cast(pa.string())
    return column.to_pylist()


def _rows(file: pq.ParquetFile, size: int, content: Content) -> Iterator[dict[str, Any]]:
    names, left = [column.name for column in file.schema_arrow if _is_wanted(column, content)], archives.allowance(size)
    with explaining_damage():
        for batch in file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
            if (left := left - batch.nbytes) < 0:
                raise archives.too_expansive()
            columns = [_values(batch[name], name, content) for name in names]
            yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def read(content: Content) -> Iterator[Document]:
    with explaining_damage():
        file, size = _opened(content)
    rows = _rows(file, size, content)
    sample = list(islice(rows, _SAMPLE_ROWS))
    names = list(dict.fromkeys([*file.schema_arrow.names, *records.names_in(sample)]))
    if not (text := records.text_names(names, content.options.field)):
        raise records.unclear(names, content.options.field)
    schema, good = records.Schema(names, text, content.options, content.omitted), 0
    for number, row in enumerate(chain(sample, rows), 1):
        try:
            document = schema.document(number, row)
        except records.BadRecordError:
            # As in CSV, an empty cell is an empty document.
            document = schema.document(number, {**row, text[0]: ""})
        good += bool(document.text)
        yield document
    if sample and not good:
        content.omitted.add_doubt(f"no row has text in {', '.join(map(repr, text))}")
