"""Reading files into batches of passages, and tokenising them on the workers."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pyarrow as pa

from lexspace.errors import InputError
from lexspace.ingest import stream
from lexspace.ingest.change import Batch
from lexspace.ingest.folders.plan import Task
from lexspace.ingest.update import Update
from lexspace.store import passages
from lexspace.store.files import FileRecord
from lexspace.text import tokeniser
from lexspace.text.omissions import Omissions
from lexspace.text.readers import plain
from lexspace.text.readers.parsed import Arcs
from lexspace.text.reading import Reading

_BATCH_CHARACTERS = 3_000_000
# Each passage costs about as much as this many characters do.
_PASSAGE_COST = 30
# Below this size, counting a changed file again is quicker than fetching its stored text to compare.
_COMPARED_TOKENS = 5_000


@dataclass
class Outcome:
    """How reading one file went. `record.tokens` grows as its batches are tokenised."""

    task: Task
    record: FileRecord
    # The stored passages that stay as they are, and their tokens.
    kept: int = 0
    kept_tokens: int = 0
    error: InputError | None = None
    omitted: Omissions = field(default_factory=Omissions)


@dataclass
class _Pending:
    corpus: int
    files: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    size: int = 0
    arcs: list[tuple[int, Arcs]] = field(default_factory=list)
    finished: list[Outcome] = field(default_factory=list)
    ends_file: bool = False


class Intake:
    def __init__(self, update: Update) -> None:
        self._update = update
        self._records: dict[int, FileRecord] = {}
        self._pending = _Pending(0)

    def batches(self, tasks: list[Task]) -> Iterator[tuple[Batch, list[Outcome], bool]]:
        """Each batch, the files that end in it, and whether it ends where a file does."""
        waiting: deque[tuple[_Pending, pa.Table]] = deque()

        def texts() -> Iterator[pa.Array]:
            for pending in self._read(tasks):
                text = pa.array(pending.texts, pa.large_string())
                columns = {
                    "file": np.array(pending.files, np.int32),
                    "number": np.array(pending.numbers, np.int64),
                    "document": np.array(pending.documents, np.int64),
                }
                waiting.append((replace(pending, texts=[]), pa.table({**columns, "text": text})))
                yield text

        for tokens in self._update.workers.spread(tokeniser.tokenise, texts(), self._update.settings.tokens):
            pending, table = waiting.popleft()
            files = table["file"].to_numpy()
            starts = np.flatnonzero(np.diff(files, prepend=-1))
            sizes = np.diff(tokens.offsets[np.append(starts, len(files))])
            for file, size in zip(files[starts].tolist(), sizes.tolist(), strict=True):
                self._records[file].tokens += size
            yield Batch(pending.corpus, table, tokens, pending.arcs), pending.finished, pending.ends_file

    def _flushed(self, *, ends_file: bool) -> _Pending:
        full, self._pending = self._pending, _Pending(self._pending.corpus)
        full.ends_file = ends_file
        return full

    def _read(self, tasks: list[Task]) -> Iterator[_Pending]:
        # Rising file ids keep each file's passages together in the table.
        for task in sorted(tasks, key=lambda task: task.options.corpus):
            corpus = self._update.corpus_id(task.options.corpus)
            if corpus != self._pending.corpus and self._pending.finished:
                yield self._flushed(ends_file=True)
            self._pending.corpus = corpus
            outcome, started = self._begin(task, corpus), self._pending
            try:
                yield from self._read_file(outcome)
            except InputError as error:
                outcome.error = error.with_traceback(None)
            self._pending.finished.append(outcome)
            if self._pending is not started or self._pending.size >= _BATCH_CHARACTERS // 2:
                yield self._flushed(ends_file=True)
        if self._pending.finished:
            yield self._flushed(ends_file=True)

    def _begin(self, task: Task, corpus: int) -> Outcome:
        settings = self._update.settings
        number = task.record.id if task.record else settings.next_file
        settings.next_file = max(settings.next_file, number + 1)
        self._records[number] = FileRecord(number, "", corpus, task.options, task.found.signature)
        return Outcome(task, self._records[number])

    def _read_file(self, outcome: Outcome) -> Iterator[_Pending]:
        record, old = outcome.record, outcome.task.record
        reading = Reading(outcome.task.found.path, record.options, self._update.settings.tokens)
        record.parsed = reading.layout == "parsed"
        found = reading.passages(lambda arcs: self._pending.arcs.append((record.id, arcs)), self._update.workers.map)
        if old and old.corpus == record.corpus and old.tokens >= _COMPARED_TOKENS and not (old.parsed or record.parsed):
            found = self._after_common_start(found, old, outcome)
        record.passages, record.tokens = outcome.kept, outcome.kept_tokens
        for document, text in found:
            pending = self._pending
            pending.files.append(record.id)
            pending.numbers.append(record.passages)
            pending.documents.append(document)
            pending.texts.append(text)
            pending.size += len(text) + _PASSAGE_COST
            record.passages, record.documents = record.passages + 1, document
            if pending.size >= _BATCH_CHARACTERS:
                yield self._flushed(ends_file=False)
        record.digest = reading.digest()
        outcome.omitted = reading.omitted

    def _stored(self, old: FileRecord) -> Iterator[tuple[plain.Passage, int]]:
        update = self._update
        for table in passages.read(update.read, passages.spans_of([old]), update.workers.read_tokens // 8, text=True):
            sizes = np.diff(passages.Tokens.of(table).offsets).tolist()
            yield from zip(
                zip(table["document"].to_pylist(), table["text"].to_pylist(), strict=True), sizes, strict=True
            )

    def _after_common_start(
        self, found: Iterator[plain.Passage], old: FileRecord, outcome: Outcome
    ) -> Iterator[plain.Passage]:
        """Skip the passages that are stored already, so that a growing file costs only its new part.

        The last of them, a window's worth, are taken out and put in again: the pairs within them cancel, and
        the pairs that reach from them into the changed text come right.
        """
        again: deque[tuple[plain.Passage, int]] = deque()
        again_tokens = 0
        rest: list[plain.Passage] = []
        for stored, size in self._stored(old):
            passage = next(found, None)
            if passage != stored:
                rest = [passage] if passage else []
                break
            again.append((stored, size))
            again_tokens += size
            while again[0][0][0] != stored[0] or again_tokens - again[0][1] >= stream.MARGIN:
                settled = again.popleft()[1]
                again_tokens -= settled
                outcome.kept, outcome.kept_tokens = outcome.kept + 1, outcome.kept_tokens + settled
        return chain((passage for passage, _ in again), rest, found)
