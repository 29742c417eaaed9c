"""`check`: the file's counts and vectors, and the cache, against what the stored text gives when worked out afresh."""

from collections.abc import Iterable, Iterator

import numpy as np

from lexspace.ingest.pairs import count_pairs
from lexspace.ingest.rewording import has_present_words
from lexspace.ingest.update import Update
from lexspace.numeric.arrays import Array, fingerprint, scattered
from lexspace.results import Finding
from lexspace.spaces.registry import kind_of
from lexspace.store import counts, files, passages, prepared, vectors
from lexspace.store.batches import Batch
from lexspace.store.counts import Pairs
from lexspace.store.parses import Parses
from lexspace.store.rows import Rows
from lexspace.store.spaces import Space
from lexspace.store.state import State


def _pair_print(pairs: Pairs) -> int:
    amounts = pairs.uses.astype(np.int64) * 0x2545F4914F6CDD1D + pairs.weight
    return fingerprint(amounts, pairs.word.astype(np.int64) << 32 | pairs.context)


def _rows_print(parts: Iterable[Rows]) -> int:
    return sum(rows.fingerprint() for rows in parts if len(rows)) % 2**64


def _agrees(state: State, batch: Batch) -> bool:
    """The file's tokens are what its text gives, and the cache has the same documents."""
    documents, labels = state.documents, batch.labels
    rows = documents.keys.searchsorted(labels.key).clip(max=len(documents) - 1)
    if not np.array_equal(documents.keys[rows], labels.key) or not has_present_words(state, batch):
        return False
    cached = np.concatenate(list(documents.stretches(rows).pieces(documents.tokens)))
    same = [
        (np.insert(batch.ids, batch.offsets[labels.passage_ends], 0), cached),
        (documents.ids.subset(rows).data, labels.ids.data),
        (documents.metas.subset(rows).data, labels.metas.data),
        *((getattr(documents, name)[rows], getattr(labels, name)) for name in ("corpus", "file", "number", "passage")),
    ]
    return all(np.array_equal(*pair) for pair in same)


def _text(update: Update) -> Finding:
    state, documents = update.draft, update.draft.documents
    rows = np.flatnonzero(documents.live)
    with update.read() as session:
        records, stored = files.load_files(session), 0
        ok = True
        batches = passages.load(session, state.relation_numbers)
        for size, agrees in update.workers.map(lambda batch: (len(batch.labels.key), _agrees(state, batch)), batches):
            stored, ok = stored + size, ok and agrees
    sizes = documents.sizes(rows)
    by_file = np.bincount(documents.file[rows], sizes, state.settings.next_file)
    ok = ok and stored == len(rows) and all(by_file[record.id] == record.tokens for record in records)
    ok = ok and sizes.sum() == state.tokens
    return Finding("tokens", bool(ok), f"{sizes.sum():,} in {len(rows):,} documents, against their stored text")


def _counts(update: Update) -> Iterator[Finding]:
    state, workers, documents = update.draft, update.workers, update.draft.documents
    size, totals = len(state.vocabulary), np.zeros((2, len(state.vocabulary)), np.int64)
    with update.read() as session:
        stored, spellings = counts.corpora_counted(session), counts.load_spellings(session, size)
    words_ok = pairs_ok = True
    for corpus in sorted({*stored, *state.corpus_names}):
        mask = documents.live & (documents.corpus == corpus)
        text = state.text(documents.stretches_where(mask))
        lemmas = Parses(documents, state.outline.relations, np.flatnonzero(mask)).lemma_counts()
        fresh: Array = np.stack([text.lexicon.counts, scattered(*lemmas, size)])
        totals += fresh
        difference = sum(workers.map(_pair_print, count_pairs(text, workers)))
        with update.read() as session:
            held = counts.load_tally(session, corpus)
            difference -= sum(workers.map(_pair_print, counts.load_pairs(session, corpus, state.settings.weight_scale)))
        words_ok &= np.array_equal(
            fresh, [scattered(held.words, column, size) for column in (held.counts, held.lemmas)]
        )
        pairs_ok &= difference % 2**64 == 0
    used = np.flatnonzero(totals.any(axis=0))
    words_ok &= np.array_equal(totals, [state.vocabulary.counts, state.vocabulary.lemmas])
    words_ok &= np.array_equal(np.flatnonzero(np.diff(spellings.offsets)), used)
    words_ok &= np.array_equal(spellings.hashes()[used], state.lexicon.hashes[used])
    yield Finding("words", bool(words_ok), "counts against a recount")
    yield Finding("cooccurrences", pairs_ok, "counts and weights against a recount")


def _space(update: Update, space: Space) -> Finding:
    state, label = update.draft, f"space {space.name}"
    with update.read() as session:
        if _rows_print(vectors.load(session, space)) != _rows_print(
            space.rows.in_blocks(np.flatnonzero(space.rows.ids))
        ):
            return Finding(label, False, "the file and the read cache differ")
    is_current = state.settings.settled and space.name not in state.spaces_behind()
    return Finding(
        label, *kind_of(space).verify(update.spaces.job(space), state.vocabulary.churn, is_current=is_current)
    )


def check(update: Update) -> list[Finding]:
    """It holds the writer's lock so that the index stands still. Taking that has verified the cache, or rebuilt it."""
    prepared.discard(update.database.sidecar)
    findings = [_text(update)]
    if findings[0].ok:
        findings += _counts(update)
    if all(finding.ok for finding in findings):
        findings += [_space(update, space) for space in update.draft.spaces.values()]
    return findings
