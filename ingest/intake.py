"""Documents on their way into the draft: cut into passages, tokenised on the workers, and given word ids."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pyarrow as pa

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, joined
from lexspace.numeric.workers import Workers
from lexspace.store.batches import Batch, Labels
from lexspace.store.documents import DATES_MARK, Arcs
from lexspace.store.draft import Draft
from lexspace.store.strings import Strings
from lexspace.text import fields, passages
from lexspace.text.documents import Document, Fields, Parse
from lexspace.text.omissions import Omissions
from lexspace.text.words import bulk
from lexspace.text.words.bulk import Tokenised

BATCH_CHARACTERS = 3_000_000
# Each passage costs about as much as this many characters do.
PASSAGE_COST = 30
_TOKEN_CHARACTERS = 6


def stored_meta(own: Fields) -> str:
    meta, dated = fields.encode(own)
    return meta + DATES_MARK + dated if dated else meta


def number_words(lists: list[tuple[pa.Array, Array]], enter: Callable[[Strings, Array], Array]) -> list[Array]:
    """The ids for each list of distinct words. Beside each list are its uses, as places in it."""
    merged = pa.concat_arrays([words for words, _ in lists]).dictionary_encode()
    places = merged.indices.to_numpy()
    uses = np.concatenate([np.bincount(codes, minlength=len(words)) for words, codes in lists])
    ids = enter(Strings.of(merged.dictionary), np.bincount(places, uses, len(merged.dictionary)))
    return np.split(ids[places], np.cumsum([len(words) for words, _ in lists])[:-1])


@dataclass
class _Pending:
    texts: list[str] = field(default_factory=list)
    size: int = 0
    parses: list[Parse] = field(default_factory=list)
    arcs: int = 0
    # For each document that ends here: corpus, file, number, passages before it, and where its passages and arcs end.
    labels: list[tuple[int, int, int, int, int, int]] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    metas: list[str] = field(default_factory=list)


@dataclass
class _Packed:
    """A batch, with no Python object left for each document."""

    texts: pa.Array
    labels: Array
    ids: Strings
    metas: Strings
    # Those from one block of a file are joined, as they share their lists.
    parses: list[Parse]

    @staticmethod
    def of(pending: _Pending) -> "_Packed":
        texts, ids, metas = (
            pa.array(items, pa.large_string()) for items in (pending.texts, pending.ids, pending.metas)
        )
        groups = [list(group) for _, group in groupby(pending.parses, lambda parse: id(parse.lemmas))]
        parses = [
            Parse._make([*map(np.concatenate, zip(*(parse[:4] for parse in group), strict=True)), *group[0][4:]])
            for group in groups
        ]
        labels = np.array(pending.labels, np.int64).reshape(-1, 6)
        return _Packed(texts, labels, Strings.of(ids), Strings.of(metas), parses)


class Intake:
    """`next_row` is the row that the next document will have, and `tokens` about how many have been put."""

    def __init__(self, draft: Draft, workers: Workers) -> None:
        self._draft = draft
        self._workers = workers
        self._rule = draft.settings.rule
        self._lead = workers.lead()
        self._pending = _Pending()
        self._tokenising: deque[tuple[_Packed, Callable[[], Tokenised]]] = deque()
        self._tokenised: list[tuple[_Packed, Tokenised]] = []
        self._unnumbered = self._passages = 0
        self.next_row = len(draft.documents)
        self.tokens = 0

    def put(self, document: Document, meta: str, place: tuple[int, int, int], omitted: Omissions) -> int:
        """`place` is the corpus, the file and the passages before it there. Gives the number of its passages.

        A document whose reading fails still takes its row, which must then be withdrawn.
        """
        text, before = document.text, self._passages
        try:
            if type(text) is str and len(text) <= passages.PASSAGE_CHARACTERS:
                self._add(text)
            else:
                for passage in passages.cut(
                    self._texts([text] if isinstance(text, str) else text), self._rule, omitted
                ):
                    self._add(passage)
        except InputError:
            self._add("")
            self._end(document, meta, place)
            raise
        self._end(document, meta, place)
        return self._passages - before

    def _end(self, document: Document, meta: str, place: tuple[int, int, int]) -> None:
        pending = self._pending
        pending.labels.append((place[0], place[1], document.number, place[2], len(pending.texts), pending.arcs))
        pending.ids.append(document.id or "")
        pending.metas.append(meta)
        pending.size += len(meta) + len(pending.ids[-1])
        self.next_row += 1

    def _texts(self, pieces: Iterable[str | Parse]) -> Iterator[str]:
        for piece in pieces:
            if isinstance(piece, str):
                yield piece
            else:
                self._pending.parses.append(piece)
                self._pending.arcs += len(piece.lemma)

    def _add(self, passage: str) -> None:
        if self._pending.size >= BATCH_CHARACTERS:
            self._start()
        self._pending.texts.append(passage)
        self._pending.size += len(passage) + PASSAGE_COST
        self._passages += 1

    def _start(self) -> None:
        weight = self._pending.size // _TOKEN_CHARACTERS + 3 * self._pending.arcs
        packed, self._pending = _Packed.of(self._pending), _Pending()
        self._tokenising.append((packed, self._workers.start(bulk.tokenise, packed.texts, self._rule)))
        self.tokens, self._unnumbered = self.tokens + weight, self._unnumbered + weight
        self._collect(self._lead)
        if self._unnumbered >= self._workers.segment_tokens * 3 // 2:
            self._append()

    def _collect(self, most_left: int) -> None:
        while len(self._tokenising) > most_left:
            packed, result = self._tokenising.popleft()
            self._tokenised.append((packed, result()))

    def _append(self) -> None:
        """Words are numbered many batches at a time, so that their ids follow their frequency."""
        lists = [(tokens.words, tokens.codes) for _, tokens in self._tokenised]
        lists += [(parse.lemmas, parse.lemma) for packed, _ in self._tokenised for parse in packed.parses]
        ids = number_words(lists, self._draft.enter_words) if lists else []
        del lists
        lemma_ids = iter(ids[len(self._tokenised) :])
        for word_ids in ids[: len(self._tokenised)]:
            self._draft.append(self._batch(*self._tokenised.pop(0), word_ids, lemma_ids), self._workers.map)
        self._unnumbered = 0

    def _batch(self, packed: _Packed, tokens: Tokenised, word_ids: Array, lemma_ids: Iterator[Array]) -> Batch:
        draft, parses = self._draft, packed.parses
        arcs = Arcs(
            joined((next(lemma_ids)[parse.lemma] for parse in parses), np.int32),
            joined((parse.head for parse in parses), np.int32),
            joined((draft.relation_numbers(parse.relations)[parse.relation] for parse in parses), np.int32),
            joined((parse.form for parse in parses), np.int32),
        )
        keys = draft.settings.next_document + np.arange(len(packed.labels))
        draft.settings.next_document += len(keys)
        corpus, file, number, passage, passage_ends, arc_ends = packed.labels.T
        labels = Labels(keys, corpus, file, number, passage, passage_ends, arc_ends, packed.ids, packed.metas)
        return Batch(Strings.of(packed.texts), tokens.offsets, word_ids.take(tokens.codes), arcs, labels)

    def flush(self) -> None:
        """Once this returns, every document that was put is in the draft, and can be found there."""
        if self._pending.labels:
            self._start()
        self._collect(0)
        self._append()
        self._draft.cover(self._workers.segment_tokens // 2, self._workers.map)
        self.tokens = 0
