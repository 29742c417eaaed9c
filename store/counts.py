"""Words, their counts and their co-occurrences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, padded, positions_by_id
from lexspace.store.lexicon import Lexicon
from lexspace.store.session import Session

if TYPE_CHECKING:
    import pyarrow as pa


class Tally(NamedTuple):
    """By word id: tokens, uses as a lemma, and tokens added plus tokens removed."""

    counts: Array
    lemmas: Array
    moved: Array

    @staticmethod
    def zeros(size: int) -> Tally:
        return Tally(*np.zeros((3, size), np.int64))


class Pairs(NamedTuple):
    """Co-occurrences of some words with contexts whose ids are no higher. `weights` lies beside the counts."""

    words: Array
    counts: SparseRows
    weights: Array

    def table(self, sign: int) -> pa.Table:
        import pyarrow as pa

        def signed(amounts: Array) -> Array:
            return np.asarray(np.multiply(amounts, sign, dtype=np.promote_types(amounts.dtype, np.int32)))

        words = np.repeat(self.words.astype(np.int32), np.diff(self.counts.offsets))
        return pa.table(
            {
                "word": words,
                "context": self.counts.columns,
                "count": signed(self.counts.values),
                "weight": signed(self.weights),
            }
        )


@dataclass
class Vocabulary:
    """Every word by id, null where an id is out of use, with its totals over all corpora."""

    words: pa.Array
    totals: Tally

    def __len__(self) -> int:
        return len(self.words)

    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.words, self.totals.counts)

    def add(self, tally: Tally) -> None:
        size = len(self)
        self.totals = Tally(*(padded(a, size) + padded(b, size) for a, b in zip(self.totals, tally, strict=True)))

    def enter(self, words: pa.Array, counts: Array) -> Array:
        """The id of each of some distinct words. New ones are numbered commonest first, which stores best."""
        import pyarrow as pa
        import pyarrow.compute as pc

        places = pc.index_in(self.words, value_set=words).fill_null(-1).to_numpy()
        ids = np.zeros(len(words), np.int32)
        ids[places[places >= 0]] = np.flatnonzero(places >= 0)
        new = np.flatnonzero(ids == 0)
        new = new[np.argsort(-counts[new], kind="stable")]
        ids[new] = len(self) + np.arange(len(new))
        self.words = pa.concat_arrays([self.words, words.take(new)])
        return ids

    def in_use(self) -> Array:
        return padded((self.totals.counts > 0) | (self.totals.lemmas > 0), len(self))

    def forget_unused(self) -> None:
        import pyarrow.compute as pc

        self.words = pc.if_else(self.in_use(), self.words, None)


def load_tally(session: Session, size: int, corpus: int | None = None) -> Tally:
    words, *columns = session.columns(
        "SELECT word, count, lemmas, moved FROM store_count WHERE ($1::INTEGER IS NULL OR corpus = $1) AND word < $2",
        corpus,
        size,
    )
    tally = Tally.zeros(size)
    for total, column in zip(tally, columns, strict=True):
        np.add.at(total, words, column)
    return tally


def load_vocabulary(session: Session, size: int) -> Vocabulary:
    import pyarrow as pa

    table = session.table("SELECT id, word FROM store_word")
    places = positions_by_id(table["id"].to_numpy(), size)
    words = table["word"].combine_chunks().cast(pa.large_string()).take(pa.array(places, mask=places < 0))
    return Vocabulary(words, load_tally(session, size))


def save_words(session: Session, vocabulary: Vocabulary, in_use_before: Array) -> None:
    """Store the words that came into use, and delete those that fell out of it."""
    now = vocabulary.in_use()
    before = padded(in_use_before, len(now))
    session.delete("store_word", "id", np.flatnonzero(before & ~now))
    new = np.flatnonzero(now & ~before)
    session.insert("store_word", {"id": new, "word": vocabulary.words.take(new)})


def append_tally(session: Session, corpus: int, tally: Tally) -> None:
    words = np.flatnonzero((tally.moved != 0) | (tally.lemmas != 0))
    columns = {"count": tally.counts[words], "lemmas": tally.lemmas[words], "moved": tally.moved[words]}
    session.insert("store_count", {"word": words, **columns}, corpus=corpus)


def append_pairs(session: Session, corpus: int, blocks: Iterable[Pairs], sign: int) -> None:
    session.insert_all("store_pair", (block.table(sign) for block in blocks), corpus=corpus)


def load_pairs(session: Session, corpus: int) -> Iterator[list[Array]]:
    """Word, context, count and weight of every signed change."""
    for batch in session.batches(
        f"SELECT word, context, count, weight FROM store_pair WHERE corpus = {corpus}", 250_000
    ):
        yield [column.to_numpy() for column in batch.columns]


def corpora_counted(session: Session) -> list[int]:
    found = session.rows("SELECT DISTINCT corpus FROM store_count UNION SELECT DISTINCT corpus FROM store_pair")
    return [corpus for (corpus,) in found]


def spell(session: Session, ids: Array) -> list[str]:
    words = dict(
        session.rows("SELECT id, word FROM store_word WHERE id IN (SELECT unnest(?::INTEGER[]))", ids.tolist())
    )
    return [words[number] for number in ids.tolist()]


def contexts_of(session: Session, word: int, corpus: int | None) -> tuple[Array, Array]:
    """The ids that stand within the window of a word, and how often."""
    contexts, counts = session.columns(
        """SELECT context, sum(count)::BIGINT FROM (
               SELECT corpus, context, count FROM store_pair WHERE word = $1
               UNION ALL SELECT corpus, word, count FROM store_pair WHERE context = $1 AND word > $1)
           WHERE $2::INTEGER IS NULL OR corpus = $2 GROUP BY context HAVING sum(count) <> 0""",
        word,
        corpus,
    )
    return contexts, counts
