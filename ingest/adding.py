"""`add` and `remove --id`: documents that belong to no file, known by their corpus and their id."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain

import numpy as np

from lexspace.errors import InputError, NotFoundError, counted
from lexspace.ingest.change import Change
from lexspace.ingest.update import Update
from lexspace.numeric.arrays import Array
from lexspace.results import Summary
from lexspace.store.state import State
from lexspace.text.documents import Document
from lexspace.text.omissions import Omissions

log = logging.getLogger("lexspace")

# A source that has kept the writer waiting this long gets what it has given committed, and lets others in.
_PATIENCE_SECONDS = 10.0
_BATCH_DOCUMENTS = 2_000_000


class _SourceError(Exception):
    """Carries the caller's own `OSError` past the writer, which would take it for the index's."""


def _guarded(documents: Iterable[Document]) -> Iterator[Document]:
    try:
        yield from documents
    except OSError as error:
        raise _SourceError(error) from None


def _with_id(document: Document) -> Document:
    if document.id is not None:
        return document._replace(number=0)
    pieces = [document.text] if isinstance(document.text, str) else list(document.text)
    digest = hashlib.sha256("".join(piece for piece in pieces if isinstance(piece, str)).encode()).hexdigest()
    return Document(0, document.text if isinstance(document.text, str) else pieces, digest[:16], document.fields)


def _from_a_file(state: State, row: int) -> InputError:
    return InputError(
        f"The document {state.id_of(row)!r} came from the file {state.path_of(row)}. Edit or remove that file instead."
    )


def _is_same(state: State, old: int, new: int) -> bool:
    documents = state.documents
    if documents.metas[old] != documents.metas[new] or documents.is_parsed(old) or documents.is_parsed(new):
        return False
    return documents.texts(old, old + 1)[0] == documents.texts(new, new + 1)[0]


def _resolved(state: State, first_new: int, corpus: int, summary: Summary) -> Change:
    """Of the documents with one id, only the last stays."""
    documents, change = state.documents, Change()
    new = documents.ids.part(first_new, len(documents))
    rows = state.rows_with_own_ids(new)
    rows = rows[documents.corpus[rows] == corpus]
    hashes = documents.ids.subset(rows).hashes()
    distinct, sizes = np.unique(hashes, return_counts=True)
    rows = rows[np.isin(hashes, distinct[sizes > 1])]
    versions: dict[str, list[int]] = {}
    for name, row in zip(documents.ids.take(rows), rows.tolist(), strict=True):
        versions.setdefault(name, []).append(row)
    removed, withdrawn, unchanged = [], [], 0
    for *earlier, last in (own for own in versions.values() if own[-1] >= first_new):
        repeats = [row for row in earlier if row >= first_new]
        unchanged += sum(_is_same(state, row, last) for row in repeats)
        withdrawn += repeats
        held = [row for row in earlier if row < first_new]
        added = [row for row in held if not documents.file[row]]
        if held and not added:
            raise _from_a_file(state, held[0])
        for old in added:
            if _is_same(state, old, last):
                withdrawn.append(last)
                unchanged += 1
            else:
                removed.append(old)
                change.successors.append((old, last))
    change.removed, change.withdrawn = [np.array(removed, int)], [np.array(withdrawn, int)]
    summary.added += len(new) - len(withdrawn) - len(removed)
    summary.replaced += len(removed) + len(withdrawn) - unchanged
    summary.unchanged += unchanged
    dropped = np.array(removed + withdrawn, int)
    summary.tokens += int(documents.sizes(np.arange(first_new, len(documents))).sum() - documents.sizes(dropped).sum())
    return change


def _add_batch(update: Update, stream: Iterator[Document], corpus: str, summary: Summary, omitted: Omissions) -> bool:
    """Commit the next documents, and say whether the writer's lock should be kept for more."""
    from lexspace.ingest.intake import stored_meta

    intake, place = update.intake, (update.corpus_id(corpus), 0, 0)
    first, waited, is_full = intake.next_row, 0.0, False
    asked = time.monotonic()
    for document in stream:
        waited += max(0.0, time.monotonic() - asked - 0.001)
        intake.put(document, stored_meta(document.fields), place, omitted)
        is_full = intake.tokens >= update.workers.commit_tokens or intake.next_row - first >= _BATCH_DOCUMENTS
        if is_full or waited > _PATIENCE_SECONDS:
            break
        asked = time.monotonic()
    update.flush()
    change = _resolved(update.draft, first, place[0], summary)
    update.draft.settings.last_change = summary.figures()
    update.commit(change, is_last=not is_full)
    return is_full


def add(
    updating: Callable[[], AbstractContextManager[Update]],
    documents: Iterable[Document],
    corpus: str,
    omitted: Omissions,
) -> Summary:
    """Each batch goes in whole or not at all."""
    stream, summary = map(_with_id, _guarded(documents)), Summary()
    try:
        # The lock is taken only once there is something to put.
        for first in stream:
            with updating() as update:
                rest = chain([first], stream)
                while _add_batch(update, rest, corpus, summary, omitted):
                    continue
            summary.refitted += len(update.spaces.refitted)
    except InputError as error:
        done = summary.added + summary.replaced + summary.unchanged
        stays = f"The {counted(done, 'document')} of earlier batches went in." if done else "Nothing was added."
        raise InputError(f"{str(error).removesuffix('.')}. {stays}") from error
    except _SourceError as error:
        raise error.args[0] from None
    if omitted.outcome:
        log.warning("%s: %s", omitted.outcome.capitalize(), omitted)
        summary.problems.append({"path": "", "outcome": omitted.outcome, "reason": str(omitted)})
    return summary


def rows_to_remove(state: State, ids: Iterable[str], corpus: str | None) -> Array:
    """Refuses an id that is unknown, that a file gave, or that several corpora have."""
    documents, number, found = state.documents, None if corpus is None else state.corpus(corpus).id, set()
    for wanted in ids:
        rows = [row for row in state.rows_named(wanted) if number in (None, documents.corpus[row])]
        if not rows:
            raise NotFoundError(f"There is no document with the id {wanted!r}. Nothing was removed.")
        if not (added := [row for row in rows if not documents.file[row]]):
            raise _from_a_file(state, rows[0])
        if len(added) > 1:
            names = ", ".join(sorted(state.corpus_names[documents.corpus[row]] for row in added))
            raise InputError(f"Several corpora have a document {wanted!r}: {names}. Choose one with --corpus.")
        found.update(added)
    return np.array(sorted(found), np.int64)


def summary_of_removal(state: State, rows: Array) -> Summary:
    return Summary(removed=len(rows), tokens=-int(state.documents.sizes(rows).sum()))


def remove(update: Update, ids: Iterable[str], corpus: str | None) -> Summary:
    rows = rows_to_remove(update.draft, ids, corpus)
    summary = summary_of_removal(update.draft, rows)
    update.draft.settings.last_change = summary.figures()
    update.commit(Change(removed=[rows] if len(rows) else []))
    return summary
