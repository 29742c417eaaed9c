"""Random Indexing straight from files, with no index: the engine of `lexspace random-indexing`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter
from typing import NoReturn

import numpy as np
import pyarrow as pa

from lexspace.errors import InputError
from lexspace.ingest import stream
from lexspace.ingest.change import enter_words
from lexspace.numeric.workers import Kept, Workers
from lexspace.spaces.base import Design, Job, text_of
from lexspace.store.counts import Tally, Vocabulary
from lexspace.store.files import ReadingOptions
from lexspace.store.passages import Tokens
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import Settings
from lexspace.store.spaces import Space
from lexspace.text import tokeniser
from lexspace.text.reading import Reading

log = logging.getLogger("lexspace")

_BATCH_CHARACTERS = 3_000_000


@dataclass
class Rewriting:
    """What S-Space does to a document's tokens before filtering: compounds, then the word limit."""

    compounds: Sequence[str] = ()
    word_limit: int = 0

    def __post_init__(self) -> None:
        self._phrases = {
            tuple(words): line for line in self.compounds if len(words := tokeniser.split(line, "whitespace")) > 1
        }
        self._longest: dict[str, int] = {}
        for phrase in self._phrases:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def __bool__(self) -> bool:
        return bool(self._phrases or self.word_limit)

    def _rewritten(self, text: str) -> Iterator[str]:
        words, at = tokeniser.split(text, "whitespace"), 0
        while at < len(words):
            sizes = range(min(self._longest.get(words[at], 1), len(words) - at), 1, -1)
            size = next((size for size in sizes if tuple(words[at : at + size]) in self._phrases), 1)
            yield self._phrases[tuple(words[at : at + size])] if size > 1 else words[at]
            at += size

    def tokenise(self, texts: list[str]) -> tokeniser.Tokenised:
        if not self:
            return tokeniser.tokenise(pa.array(texts, pa.large_string()), "whitespace")
        lists = pa.array(
            [list(islice(self._rewritten(text), self.word_limit or None)) for text in texts],
            pa.large_list(pa.large_string()),
        )
        encoded = lists.flatten().dictionary_encode()
        return tokeniser.Tokenised(encoded.dictionary, lists.offsets.to_numpy(), encoded.indices.to_numpy())


class LooseText:
    """Files tokenised into memory, or to scratch files if it is short."""

    def __init__(self, workers: Workers, rewriting: Rewriting) -> None:
        self._workers = workers
        self._rewriting = rewriting
        self._vocabulary = Vocabulary(pa.array([None], pa.large_string()), Tally.zeros(1))
        self._chunks: list[Kept[Tokens]] = []
        self.failed = 0

    def _passages(self, sources: Iterable[tuple[str, ReadingOptions]]) -> Iterator[tuple[int, int, str]]:
        for file, (path, options) in enumerate(sources):
            log.debug("Reading %s", path)
            try:
                reading = Reading(path, options, "whitespace")
                found = reading.passages()
                if self._rewriting:
                    found = (
                        (number, "".join(text for _, text in group)) for number, group in groupby(found, itemgetter(0))
                    )
                # A listed document that cannot be read is left out whole; a file of documents is needed.
                yield from ((file, *passage) for passage in (list(found) if options.unit == "file" else found))
                if reading.omitted.outcome:
                    log.warning("%s: %s", path, reading.omitted)
            except InputError as error:
                if options.unit != "file":
                    raise InputError(f"{path}: {error}") from error
                log.warning("Failed: %s: %s", path, error)
                self.failed += 1

    def _batches(self, sources: Iterable[tuple[str, ReadingOptions]]) -> Iterator[list[tuple[int, int, str]]]:
        batch, size = [], 0
        for passage in self._passages(sources):
            batch.append(passage)
            if (size := size + len(passage[2]) + 30) >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def read(self, sources: Iterable[tuple[str, ReadingOptions]]) -> None:
        def tokenised(batch: list[tuple[int, int, str]]) -> tuple[pa.Array, Tokens]:
            files, documents, texts = zip(*batch, strict=True)
            words, offsets, codes = self._rewriting.tokenise(list(texts))
            return words, Tokens(np.array(files), np.arange(len(files)), np.array(documents), offsets, codes)

        waiting: list[tuple[pa.Array, Tokens]] = []
        for item in self._workers.map(tokenised, self._batches(sources)):
            waiting.append(item)
            if sum(len(tokens.ids) for _, tokens in waiting) >= self._workers.read_tokens:
                self._number(waiting)
        self._number(waiting)

    def _number(self, waiting: list[tuple[pa.Array, Tokens]]) -> None:
        for ids in enter_words([(words, tokens.ids) for words, tokens in waiting], self._vocabulary) if waiting else ():
            tokens = waiting.pop(0)[1]
            tokens = tokens._replace(ids=ids.take(tokens.ids))
            self._chunks.append(self._workers.keep(tokens, tokens))

    def job(self, design: Design) -> Job:
        def absent(*_: object) -> NoReturn:
            raise AssertionError("a random space needs only its text")

        text = text_of(lambda: (chunk.get() for chunk in self._chunks), self._workers)
        size = len(self._vocabulary)
        counts = sum((stream.tally(segment.own, size) for segment in text(None)), np.zeros(size, np.int64))
        space = Space(0, "random", "random", "sparse", 1, design.dimensions, design.settings)
        lexicon = self._vocabulary.lexicon().with_counts(counts)
        return Job(Held(space, design.given, Rows.join([])), lexicon, Settings(), self._workers, text, absent, absent)
