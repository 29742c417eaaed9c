"""Dependency arcs: one row for each word of parsed text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from lexspace.arrays import Array
from lexspace.store.session import Session

if TYPE_CHECKING:
    import pyarrow as pa


def append(session: Session, parts: Iterable[pa.Table]) -> None:
    session.insert_all("store_arc", parts)


def count_lemmas(session: Session, files: list[int], size: int) -> Array:
    """By word id, the uses as a lemma in these files."""
    with session.given({"file": files}):
        ids, uses = session.columns(
            "SELECT lemma, count(*) FROM store_arc SEMI JOIN given USING (file) GROUP BY lemma"
        )
    counts = np.zeros(size, np.int64)
    counts[ids] = uses
    return counts
