"""`check`: counts and vectors against what the stored text gives when worked out afresh."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lexspace.ingest import stream, upkeep
from lexspace.ingest.update import Update
from lexspace.numeric.arrays import Array, mix, unit
from lexspace.spaces import windows as counting
from lexspace.spaces.registry import kind_named
from lexspace.store import arcs, counts, files, passages, vectors
from lexspace.store.files import FileRecord
from lexspace.store.rows import Held, Rows
from lexspace.text import tokeniser

_SAMPLED_ROWS = 2_000
# A row within its stated staleness stays at least this close to a fresh one, in the mean and at worst.
_MEAN_COSINE, _LEAST_COSINE = 0.95, 0.5


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def _fingerprint(amounts: Array, *keys: Array) -> int:
    """A sum that any split of the amounts into signed changes, in any order, leaves the same."""
    hashes = np.zeros(len(amounts), np.uint64)
    for key in keys:
        hashes = mix(hashes + key.astype(np.uint64))
    return int((hashes * amounts.astype(np.uint64)).sum())


def _pair_print(words: Array, contexts: Array, uses: Array, weights: Array) -> int:
    return _fingerprint(uses.astype(np.int64) * 0x2545F4914F6CDD1D + weights, words.astype(np.int64) << 32 | contexts)


def _row_print(rows: Rows) -> int:
    if not len(rows):
        return 0
    if "sizes" in rows.fields:
        values = rows.fields["values"]
        return _fingerprint(values.view(np.int32), np.repeat(rows.ids, rows.fields["sizes"]), rows.fields["columns"])
    data = (rows.vectors() if "vectors" in rows.fields else rows.fields["codes"]).reshape(len(rows), -1).view(np.uint32)
    return _fingerprint(data @ (2 * np.arange(data.shape[1], dtype=np.uint64) + 1), rows.ids)


def _text(update: Update, records: list[FileRecord]) -> Finding:
    """The stored tokens are what the stored text gives, and what the catalogue says."""
    known = update.vocabulary.words
    totals = dict.fromkeys((record.id for record in records), 0)

    def agrees(table: pa.Table) -> tuple[bool, passages.Tokens]:
        stored = passages.Tokens.of(table)
        fresh = tokeniser.tokenise(table["text"].combine_chunks(), update.settings.tokens)
        if not np.array_equal(fresh.offsets, stored.offsets) or stored.ids.max(initial=0) >= len(known):
            return False, stored
        ids = np.zeros(len(fresh.words), np.int32)
        ids[fresh.codes] = stored.ids
        return np.array_equal(ids[fresh.codes], stored.ids) and known.take(ids).equals(fresh.words), stored

    ok = True
    for same, stored in update.workers.map(
        agrees, passages.read(update.read, passages.spans_of(records), 1_000_000, text=True)
    ):
        ok &= same
        for file, size in zip(stored.file.tolist(), np.diff(stored.offsets).tolist(), strict=True):
            totals[file] += size
    with update.read() as session:
        ok &= passages.count(session) == sum(record.passages for record in records)
    ok &= totals == {record.id: record.tokens for record in records}
    return Finding("tokens", ok, f"{sum(totals.values()):,} in {len(records):,} files, against their stored text")


def _counts(update: Update, records: list[FileRecord]) -> Iterator[Finding]:
    size, workers = len(update.vocabulary), update.workers
    with update.read() as session:
        stored = counts.corpora_counted(session)
    words_ok = pairs_ok = True
    for corpus in sorted({*stored, *update.corpora.values()}):
        own = [record for record in records if record.corpus == corpus]
        total, difference = np.zeros(size, np.int64), 0
        chunks = passages.read_tokens(update.read, passages.spans_of(own))
        for segment in stream.segments(chunks, workers.segment_tokens):
            tally = stream.tally(segment.own, size)
            total += tally
            for block in counting.count_pairs(segment, tally, update.settings, workers):
                words = np.repeat(block.words, np.diff(block.counts.offsets))
                difference += _pair_print(words, block.counts.columns, block.counts.values, block.weights)
        with update.read() as session:
            held = counts.load_tally(session, size, corpus)
            lemmas = arcs.count_lemmas(session, [record.id for record in own], size)
            difference -= sum(workers.map(lambda columns: _pair_print(*columns), counts.load_pairs(session, corpus)))
        words_ok &= np.array_equal(held.counts, total) and np.array_equal(held.lemmas, lemmas)
        pairs_ok &= difference % 2**64 == 0
    named = update.vocabulary.words.is_valid().to_numpy(zero_copy_only=False)
    yield Finding("words", words_ok and np.array_equal(named, update.vocabulary.in_use()), "counts against a recount")
    yield Finding("cooccurrences", pairs_ok, "counts and weights against a recount")


def _flat(rows: Rows) -> Array:
    if "vectors" in rows.fields:
        return unit(rows.vectors())
    factors = rows.fields["codes"] * rows.fields["scales"][..., None]
    # An operator's diagonal does not depend on the signs or the order of its factor's rows.
    return unit(np.square(factors).sum(axis=1))


def _folded(update: Update, held: Held) -> tuple[bool, str]:
    if not update.settings.settled or held.space.name in update.spaces_behind():
        return True, "a refresh is pending; the next ingest or remove finishes it"
    job = update.job(held)
    wanted = job.vocabulary()
    if not np.array_equal(np.sort(held.rows.ids[held.rows.ids > 0]), wanted):
        return False, "the vocabulary is not exact"
    if stale := len(upkeep.stale_words(held, wanted, job.lexicon.counts, update.vocabulary.totals.moved)):
        return False, f"{stale:,} rows are stale"
    sample = wanted[:: len(wanted) // _SAMPLED_ROWS + 1]
    cosines = [np.ones(1)]
    for fresh in kind_named(held.space.kind).rows(job, sample) if len(sample) else ():
        new, old = _flat(fresh), _flat(held.rows.take(held.rows.slots(fresh.ids)))
        cosines.append(np.where(new.any(axis=1) & old.any(axis=1), (new * old).sum(axis=1), 1))
    agreement = np.concatenate(cosines)
    ok = agreement.mean() >= _MEAN_COSINE and np.quantile(agreement, 0.01) >= _LEAST_COSINE
    return bool(ok), f"{len(wanted):,} rows current; {len(sample):,} recomputed, mean cosine {agreement.mean():.3f}"


def _space(update: Update, held: Held) -> Finding:
    kind, label = kind_named(held.space.kind), f"space {held.space.name}"
    cached = sum(map(_row_print, held.rows.in_blocks(np.flatnonzero(held.rows.ids)))) % 2**64
    with update.read() as session:
        if sum(map(_row_print, vectors.load(session, held.space))) % 2**64 != cached:
            return Finding(label, False, "the file and the read cache differ")
    if kind.upkeep == "additive":
        fresh = sum(map(_row_print, kind.fit(update.job(held)).rows)) % 2**64
        return Finding(label, fresh == cached, "every vector against a rebuild")
    return Finding(
        label,
        *(_folded(update, held) if kind.upkeep == "folded" else (True, "the file and the read cache agree")),
    )


def check(update: Update) -> list[Finding]:
    """Changes nothing but the cache. It holds the writer's lock so that the index stands still."""
    # Taking that lock has verified the cache or rebuilt it, all but what queries had derived.
    update.base.delete_the_rest()
    with update.read() as session:
        records = files.load_files(session)
    findings = [_text(update, records)]
    if findings[0].ok:
        findings += _counts(update, records)
    if all(finding.ok for finding in findings):
        findings += [_space(update, update.held(name)) for name in update.draft.names()]
    return findings
