"""Dependency arcs: one row for each word of parsed text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.store.session import Session

if TYPE_CHECKING:
    import pyarrow as pa


def append(session: Session, parts: Iterable[pa.Table]) -> None:
    session.insert_all("store_arc", parts)


def count_lemmas(session: Session, files: list[int], size: int) -> Array:
    """By word id, the uses as a lemma in these files."""
    with session.given({"file": files}):
        ids, uses = session.columns("SELECT lemma, count(*) FROM store_arc SEMI JOIN given USING (file) GROUP BY lemma")
    counts = np.zeros(size, np.int64)
    counts[ids] = uses
    return counts


class Groups(NamedTuple):
    """For each relation: the group in which a head has its dependent, and a dependent its head; -1 for none."""

    relation: list[str]
    down: list[int]
    up: list[int]


# Each arc from both ends. `token` is the word's own place in its file.
_EDGES = """
    WITH arc AS NOT MATERIALIZED (
        SELECT * FROM store_arc JOIN given USING (relation)
        WHERE head <> 0 AND file IN (SELECT id FROM store_file WHERE $1::INTEGER IS NULL OR corpus = $1)),
    edge AS NOT MATERIALIZED (
        SELECT head_lemma AS word, file, document, head AS token, down AS grp, lemma AS neighbour
        FROM arc WHERE down >= 0
        UNION ALL
        SELECT lemma, file, document, token, up, head_lemma FROM arc WHERE up >= 0)
"""


def _over_edges(session: Session, groups: Groups, corpus: int | None, sql: str) -> list[Array]:
    import pyarrow as pa

    types = pa.schema({"relation": pa.string(), "down": pa.int32(), "up": pa.int32()})
    with session.given(pa.table(groups._asdict(), types)):
        return session.columns(_EDGES + sql, corpus)


def count_relations(session: Session) -> dict[str, int]:
    return dict(
        session.rows("SELECT relation, count(*) FROM store_arc WHERE head <> 0 GROUP BY relation ORDER BY relation")
    )


def count_neighbours(session: Session, groups: Groups, corpus: int | None = None) -> list[Array]:
    """Group, neighbour and the number of arcs."""
    return _over_edges(session, groups, corpus, "SELECT grp, neighbour, count(*) FROM edge GROUP BY grp, neighbour")


def count_edges(session: Session, groups: Groups, corpus: int | None) -> list[Array]:
    """Word, group, neighbour and the number of arcs."""
    return _over_edges(session, groups, corpus, "SELECT word, grp, neighbour, count(*) FROM edge GROUP BY ALL")


def edges_of(session: Session, groups: Groups, corpus: int | None, words: Array) -> list[Array]:
    """Word, file, document, token, group and neighbour of each arc of these words."""
    listed = ", ".join(map(str, words.tolist()))
    return _over_edges(
        session, groups, corpus, f"SELECT * FROM edge WHERE word IN (SELECT unnest([{listed}]::INTEGER[]))"
    )
