"""Random Indexing straight from files, with no index: the engine of `lexspace random-indexing`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa

from lexspace.errors import InputError
from lexspace.ingest.intake import BATCH_CHARACTERS, PASSAGE_COST, number_words
from lexspace.numeric.arrays import Array
from lexspace.numeric.workers import Workers
from lexspace.store.lexicon import Lexicon
from lexspace.store.postings import Stretches
from lexspace.store.settings import Settings
from lexspace.store.strings import Strings
from lexspace.store.text import Text
from lexspace.text.documents import ReadingOptions
from lexspace.text.reading import Reading
from lexspace.text.words import bulk, tokeniser
from lexspace.text.words.rule import WHITESPACE

log = logging.getLogger("lexspace")


@dataclass
class Rewriting:
    """What S-Space does to a document's tokens before filtering: compounds, then the word limit."""

    compounds: Sequence[str] = ()
    word_limit: int = 0

    def __post_init__(self) -> None:
        self._phrases = {
            tuple(words): line for line in self.compounds if len(words := tokeniser.split(line, WHITESPACE)) > 1
        }
        self._longest: dict[str, int] = {}
        for phrase in self._phrases:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def __bool__(self) -> bool:
        return bool(self._phrases or self.word_limit)

    def _rewritten(self, text: str) -> Iterator[str]:
        words, at = tokeniser.split(text, WHITESPACE), 0
        while at < len(words):
            sizes = range(min(self._longest.get(words[at], 1), len(words) - at), 1, -1)
            size = next((size for size in sizes if tuple(words[at : at + size]) in self._phrases), 1)
            yield self._phrases[tuple(words[at : at + size])] if size > 1 else words[at]
            at += size

    def tokenise(self, texts: list[str]) -> bulk.Tokenised:
        if not self:
            return bulk.tokenise(pa.array(texts, pa.large_string()), WHITESPACE)
        lists = pa.array(
            [list(islice(self._rewritten(text), self.word_limit or None)) for text in texts],
            pa.large_list(pa.large_string()),
        )
        encoded = lists.flatten().dictionary_encode()
        return bulk.Tokenised(encoded.dictionary, lists.offsets.to_numpy(), encoded.indices.to_numpy())


class LooseFiles:
    """Files tokenised into memory. `failed` counts the listed documents that could not be read."""

    def __init__(self, workers: Workers, rewriting: Rewriting) -> None:
        self._workers = workers
        self._rewriting = rewriting
        self.failed = 0

    def _texts(self, sources: Iterable[tuple[str, ReadingOptions]]) -> Iterator[str]:
        for path, options in sources:
            log.debug("Reading %s", path)
            try:
                reading = Reading(path, options, WHITESPACE)
                yield from (str(document.text) for document in reading.whole_documents())
                if reading.omitted.outcome:
                    log.warning("%s: %s", path, reading.omitted)
            except InputError as error:
                # A listed document that cannot be read is left out; a file of documents is needed.
                if options.unit != "file":
                    raise InputError(f"{path}: {error}") from error
                log.warning("Failed: %s: %s", path, error)
                self.failed += 1

    def _batches(self, sources: Iterable[tuple[str, ReadingOptions]]) -> Iterator[list[str]]:
        batch, size = [], 0
        for text in self._texts(sources):
            batch.append(text)
            if (size := size + len(text) + PASSAGE_COST) >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def text(self, sources: Iterable[tuple[str, ReadingOptions]]) -> Text:
        batches = list(self._workers.map(self._rewriting.tokenise, self._batches(sources)))
        spellings: list[str] = []

        def enter(words: Strings, uses: Array) -> Array:
            order = np.argsort(-uses, kind="stable")
            spellings.extend(words.take(order))
            return (np.argsort(order) + 1).astype(np.int32)

        ids = number_words([(batch.words, batch.codes) for batch in batches], enter)
        pieces = [np.zeros(1, np.int32)]
        for own in ids:
            _, offsets, codes = batches.pop(0)
            pieces.append(np.insert(own.take(codes), offsets[1:], 0))
        tokens = np.concatenate(pieces)
        return Text(tokens, Stretches.whole(tokens), Lexicon.of_list(spellings), Settings())
