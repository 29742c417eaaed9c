"""The tables of words, their counts and their co-occurrences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, positions_by_id
from lexspace.store.session import Session
from lexspace.store.strings import Strings
from lexspace.store.vocabulary import Tally

if TYPE_CHECKING:
    import pyarrow as pa

# A row's whole weight, in SQL. See `Pairs.table`.
WEIGHT = "weight + CASE WHEN distance > 0 THEN count * ({scale} // distance) ELSE 0 END"


class Pairs(NamedTuple):
    """Co-occurrences of words with contexts whose ids are no higher."""

    word: Array
    context: Array
    uses: Array
    weight: Array

    def table(self, sign: int, scale: int) -> pa.Table:
        """Most pairs occur once, and their distance takes far fewer bits than their weight.

        DuckDB packs a thousand numbers at a time into the bits that the largest needs, so like rows go together.
        """
        import pyarrow as pa

        order = np.argsort(self.uses.clip(max=4).astype(np.int8), kind="stable")
        word, context, uses, weight = (column.take(order) for column in self)
        once = slice(int(uses.clip(max=2).searchsorted(2)))
        distances = np.zeros(len(uses), np.int8)
        # The scale is below 2²⁸, and so is the weight of a single use.
        quotients, remainders = np.divmod(np.int32(scale), weight[once].astype(np.int32))
        distances[once] = np.where(remainders == 0, quotients, 0)
        weight *= distances == 0
        return pa.table(
            {"word": word, "context": context, "count": sign * uses, "weight": sign * weight, "distance": distances}
        )


def load_tally(session: Session, corpus: int | None = None) -> Tally:
    columns = session.columns(
        "SELECT word, count, lemmas, churn FROM store_count WHERE $1::INTEGER IS NULL OR corpus = $1", corpus
    )
    return Tally.total([Tally(*columns)])


def load_spellings(session: Session, size: int) -> Strings:
    """By id; one that is out of use is spelt as nothing."""
    import pyarrow as pa

    table = session.table("SELECT id, word FROM store_word")
    places = positions_by_id(table["id"].to_numpy(), size)
    return Strings.of(table["word"].take(pa.array(places, mask=places < 0)))


def save_words(session: Session, spellings: Strings, new: Array, gone: Array) -> None:
    session.delete("store_word", "id", gone)
    if len(new):
        session.insert("store_word", {"id": new, "word": spellings.subset(new).arrow()})


def append_tally(session: Session, corpus: int, tally: Tally) -> None:
    columns = {"word": tally.words, "count": tally.counts, "lemmas": tally.lemmas, "churn": tally.churn}
    session.insert("store_count", columns, corpus=corpus)


def replace_pairs(session: Session, corpus: int, tables: Iterable[pa.Table]) -> int:
    """Store all of a corpus's pairs, each once. Gives the number of rows."""
    for table in ("store_pair", "store_pair_change"):
        session.run(f"DELETE FROM {table} WHERE corpus = {corpus}")
    return session.insert_all("store_pair", tables, corpus=corpus)


def append_pair_changes(session: Session, corpus: int, tables: Iterable[pa.Table]) -> int:
    return session.insert_all("store_pair_change", tables, corpus=corpus)


def load_pairs(session: Session, corpus: int, scale: int) -> Iterator[Pairs]:
    """The pairs, and every signed change to them."""
    rows = f"SELECT word, context, count, {WEIGHT.format(scale=scale)} FROM {{}} WHERE corpus = {corpus}"
    for table in ("store_pair", "store_pair_change"):
        for batch in session.batches(rows.format(table), 250_000):
            yield Pairs(*(column.to_numpy() for column in batch.columns))


def corpora_counted(session: Session) -> list[int]:
    tables = ("store_count", "store_pair", "store_pair_change")
    return [corpus for (corpus,) in session.rows(" UNION ".join(f"SELECT DISTINCT corpus FROM {t}" for t in tables))]
