"""What one transaction adds to the index and takes from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.numeric.workers import Kept, Workers
from lexspace.store.counts import Vocabulary
from lexspace.store.files import FileRecord, Problem, ReadingOptions
from lexspace.store.passages import Span
from lexspace.store.session import list_array
from lexspace.text.tokeniser import Tokenised

if TYPE_CHECKING:
    import pyarrow as pa

    from lexspace.text.readers.parsed import Arcs


class Batch(NamedTuple):
    """Passages of one corpus (file, number, document, text), with their tokens and each file's arcs."""

    corpus: int
    passages: pa.Table
    tokens: Tokenised
    arcs: list[tuple[int, Arcs]]


@dataclass
class Change:
    records: list[FileRecord] = field(default_factory=list)
    forgotten: list[int] = field(default_factory=list)
    problems: dict[str, Problem | None] = field(default_factory=dict)
    folders: dict[str, ReadingOptions] | None = None
    # By corpus: the stored passages to take out, and the passages and arcs to put in.
    removed: dict[int, list[Span]] = field(default_factory=dict)
    passages: dict[int, list[Kept[pa.Table]]] = field(default_factory=dict)
    arcs: dict[int, list[Kept[pa.Table]]] = field(default_factory=dict)
    # Files that failed after some of their passages had been added.
    abandoned: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.records or self.forgotten or self.problems or self.folders is not None)

    def take_out(self, record: FileRecord, start: int = 0, tokens: int | None = None) -> None:
        """Remove a file's passages from `start` on."""
        span = Span(record.id, start, record.passages, record.tokens if tokens is None else tokens)
        self.removed.setdefault(record.corpus, []).append(span)

    def forget(self, record: FileRecord) -> None:
        self.take_out(record)
        self.forgotten.append(record.id)

    def put_in(self, batches: list[Batch], vocabulary: Vocabulary, workers: Workers) -> None:
        """Give the batches' words their ids, and set the batches aside. Empties the list."""
        if not batches:
            return
        lists = [(batch.tokens.words, batch.tokens.codes) for batch in batches]
        lists += [(arcs.lemmas, arcs.lemma) for batch in batches for _, arcs in batch.arcs]
        ids = enter_words(lists, vocabulary)
        del lists
        lemma_ids = iter(ids[len(batches) :])
        for word_ids in ids[: len(batches)]:
            corpus, passages, tokens, parses = batches.pop(0)
            table = passages.append_column("ids", list_array(tokens.offsets, word_ids.take(tokens.codes)))
            self.passages.setdefault(corpus, []).append(workers.keep(table, [table]))
            for file, arcs in parses:
                table = _arc_table(file, arcs, next(lemma_ids))
                self.arcs.setdefault(corpus, []).append(workers.keep(table, [table]))

    def tables(self, parts: list[Kept[pa.Table]]) -> Iterator[pa.Table]:
        for part in parts:
            table = part.get()
            wanted = ~np.isin(table["file"].to_numpy(), self.abandoned)
            if wanted.any():
                yield table if wanted.all() else table.filter(wanted)


def enter_words(lists: list[tuple[pa.Array, Array]], vocabulary: Vocabulary) -> list[Array]:
    """The ids for each list of words. Beside each list are its uses."""
    import pyarrow as pa

    merged = pa.concat_arrays([words for words, _ in lists]).dictionary_encode()
    places = merged.indices.to_numpy()
    uses = np.concatenate([np.bincount(codes, minlength=len(words)) for words, codes in lists])
    ids = vocabulary.enter(merged.dictionary, np.bincount(places, uses, len(merged.dictionary)))
    return np.split(ids[places], np.cumsum([len(words) for words, _ in lists])[:-1])


def _arc_table(file: int, arcs: Arcs, lemma_ids: Array) -> pa.Table:
    import pyarrow as pa

    lemmas = lemma_ids[arcs.lemma]
    return pa.table(
        {
            "file": np.full(len(lemmas), file, np.int32),
            "document": arcs.document,
            "token": arcs.token,
            "lemma": lemmas,
            "head": arcs.head,
            "head_lemma": np.where(arcs.head > 0, lemmas.take(arcs.head - arcs.token[0], mode="clip"), 0),
            "relation": arcs.relation,
        }
    )
