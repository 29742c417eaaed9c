"""One file's documents, put through the writer. Those that it holds already are left as they are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexspace.errors import InputError
from lexspace.ingest.change import Change
from lexspace.ingest.folders.plan import Task
from lexspace.ingest.intake import stored_meta
from lexspace.ingest.update import Update
from lexspace.numeric.arrays import Array, firsts_of_runs, split_by_weight
from lexspace.store.documents import ARCS, PASSAGES, Documents
from lexspace.store.files import FileRecord
from lexspace.text import records
from lexspace.text.documents import Document
from lexspace.text.omissions import Omissions
from lexspace.text.readers import registry
from lexspace.text.reading import Reading

# Stored text is compared this much at a time. A longer document is put again, and compared by its tokens.
_COMPARED_TOKENS = 500_000


def _stored(documents: Documents, rows: Array) -> dict[int, list[int]]:
    """The rows that have each hash of id, fields and text, the last first."""
    is_parsed = documents.bounds[rows + 1, ARCS] > documents.bounds[rows, ARCS]
    rows = rows[(documents.sizes(rows) <= _COMPARED_TOKENS) & ~is_parsed]
    found: dict[int, list[int]] = {}
    for run in np.split(rows, firsts_of_runs(rows - np.arange(len(rows)))[1:]):
        for part in split_by_weight(documents.sizes(run) + 1, _COMPARED_TOKENS):
            own = run[part]
            texts = documents.texts(own[0], own[-1] + 1).take(np.arange(len(own)))
            keys = map(hash, zip(documents.ids.take(own), documents.metas.take(own), texts, strict=True))
            for key, row in zip(keys, own.tolist(), strict=True):
                found.setdefault(key, []).append(row)
    for same in (same for same in found.values() if len(same) > 1):
        same.sort(key=lambda row: -documents.number[row])
    return found


def _labelled(reading: Reading, task: Task) -> Iterable[Document]:
    """With the file's fields. An id among them is the file's, and its documents are numbered.

    They go beneath a record's own, but above those that a program wrote into a document.
    """
    if not (shared := task.label.fields()):
        return reading.documents()
    options, file_id = task.options, shared.pop(task.options.id or "id", None)
    shared, is_prose = shared if options.meta is None else records.chosen(shared, options.meta), "unit" in reading.takes

    def labelled(document: Document) -> Document:
        is_whole = is_prose and options.unit == "file" and document.number == 1
        made = file_id and (file_id if is_whole else f"{file_id}#{document.number}")
        if is_prose:
            return document._replace(id=made or document.id, fields={**document.fields, **shared})
        return document._replace(id=document.id or made, fields={**shared, **document.fields})

    return map(labelled, reading.documents())


@dataclass
class FileRead:
    """How reading one file went. Its record lacks its tokens until the new rows have reached the draft."""

    task: Task
    record: FileRecord
    old_rows: Array
    new_rows: range = range(0)
    # Each stored document that stays: its row, its number and the passages before it.
    kept: list[tuple[int, int, int]] = field(default_factory=list)
    omitted: Omissions = field(default_factory=Omissions)
    error: InputError | None = None

    def read(self, update: Update, reading: Reading | InputError) -> None:
        first = update.intake.next_row
        try:
            if isinstance(reading, InputError):
                raise reading
            self._put(update, reading)
        except InputError as error:
            self.error = error.with_traceback(None)
        self.new_rows = range(first, update.intake.next_row)

    def _put(self, update: Update, reading: Reading) -> None:
        task, record, documents = self.task, self.record, update.draft.documents
        self.omitted = omitted = reading.omitted
        is_same_corpus = task.record is not None and task.record.corpus == record.corpus
        stored = _stored(documents, self.old_rows) if is_same_corpus else {}
        bounds, passages, put = documents.bounds[:, PASSAGES], 0, update.intake.put
        for document in _labelled(reading, task):
            meta = stored_meta(document.fields)
            is_comparable = stored and type(document.text) is str
            if is_comparable and (same := stored.get(hash((document.id or "", meta, document.text)))):
                self.kept.append((row := same.pop(), document.number, passages))
                passages += int(bounds[row + 1] - bounds[row])
            else:
                passages += put(document, meta, (record.corpus, record.id, passages), omitted)
        for doubt in task.label.doubts:
            omitted.add_doubt(doubt)
        record.digest, record.reader = reading.digest(), registry.edition(reading.layout)

    def enter(self, change: Change, documents: Documents) -> None:
        """Add to a change what this reading does to the documents, and finish the record."""
        new = np.arange(self.new_rows.start, self.new_rows.stop)
        if self.error:
            change.withdrawn += [new] if len(new) else []
            return
        self.record.documents = len(new) + len(self.kept)
        self.record.tokens = int(documents.starts[self.new_rows.stop] - documents.starts[self.new_rows.start]) - len(
            new
        )
        if not len(self.old_rows):
            return
        kept = np.array(self.kept, np.int64).reshape(-1, 3)
        rows = kept[:, 0]
        self.record.tokens += int(documents.sizes(rows).sum())
        has_shifted = (documents.number[rows] != kept[:, 1]) | (documents.passage[rows] != kept[:, 2])
        change.renumbered += map(tuple, kept[has_shifted].tolist())
        if len(gone := np.setdiff1d(self.old_rows, rows)):
            change.removed.append(gone)
            change.successors += _successors(documents, gone, new)


def _successors(documents: Documents, gone: Array, new: Array) -> Iterator[tuple[int, int]]:
    """Documents are versions of each other if they have the same id, or else the same number."""
    before, after = set(gone.tolist()), new
    for keys in (documents.ids.take, lambda rows: documents.number[rows].tolist()):
        rows = np.array(sorted(before), int)
        earlier: dict[Any, int] = {key: row for key, row in zip(keys(rows), rows.tolist(), strict=True) if key}
        unmatched = []
        for key, row in zip(keys(after), after.tolist(), strict=True):
            if (old := earlier.pop(key, None)) is None:
                unmatched.append(row)
            else:
                before.remove(old)
                yield old, row
        after = np.array(unmatched, int)
