"""The two ways in which a space follows the text: by recomputing stale rows, and by adding each change."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, offsets_of
from lexspace.numeric.workers import Kept, Workers
from lexspace.spaces.base import Fitted, Kind, Revision
from lexspace.spaces.job import Job
from lexspace.store.parses import Parses
from lexspace.store.rows import ROW_TYPES, EntryRows, Rows
from lexspace.store.selection import Selection
from lexspace.store.settings import Settings
from lexspace.store.spaces import Space

# A basis is refitted once all tokens added plus removed exceed this share of those it was fitted on.
_REFIT_SHARE = 0.125
_SAMPLED_ROWS = 2_000
# A row within its stated staleness stays at least this close to a fresh one, in the mean and at worst.
_MEAN_COSINE, _LEAST_COSINE = 0.95, 0.5
# A selection's rows are saved again once this share of them has been recomputed in one go.
_SAVED_SHARE = 0.1


class Counted(Kind):
    """A kind whose rows come from the words' windows, so that any selection of documents has rows of its own."""

    # A row is recomputed once its word's tokens, added plus removed, exceed this share of its count.
    stale_share: ClassVar[float] = 0

    def _stale(self, rows: Rows, ids: Array, counts: Array, churn_since: Array) -> Array:
        """`churn_since` is given for each of `ids`."""
        return np.asarray(ids[(rows.slots(ids) < 0) | (churn_since > self.stale_share * counts[ids])])

    def within(self, space: Space, selection: Selection) -> Space:
        """The space with the selection's own rows under its basis. A row's `churn` counts from when it was made."""
        if selection.is_everything:
            return space
        prepared, key = selection.prepared, ("rows", selection.state.outline.edition, selection.key)
        earlier = prepared.earlier(space.owner, key)
        rows = Rows.none()
        if earlier and (difference := selection.since(earlier["mask"])):
            arrays = {name: array for name, array in earlier.items() if name not in ("mask", "type")}
            rows = ROW_TYPES[earlier["type"].tobytes().decode()](**arrays)
            if not difference.tokens:
                return replace(space, rows=rows)
            changed = selection.counts_in(np.union1d(difference.entered, difference.left))
            rows = replace(rows, churn=rows.churn + changed[rows.ids])
        with Workers() as workers:
            job = Job(space, selection.text, workers, selection.state.source_of(space), prepared)
            wanted = job.vocabulary()
            stale = self._stale(rows, wanted, job.lexicon.counts, np.append(rows.churn, 0)[rows.slots(wanted)])
            kept = rows.take(rows.slots(np.setdiff1d(wanted, stale, assume_unique=True)))
            rows = Rows.join([kept, *(self.rows(job, stale) if len(stale) else ())])
        name = np.frombuffer(type(rows).__name__.encode(), np.uint8)
        arrays = prepared.keep((space.owner, key), {**rows.arrays(), "mask": selection.mask, "type": name})
        if len(stale) > _SAVED_SHARE * len(wanted):
            prepared.save(space.owner, key, arrays)
        return replace(space, rows=rows)


class Folded(Counted):
    """Rows are folded into a basis, recomputed when stale, and all made anew when the basis is refitted."""

    stale_share = 0.05
    drifts = True

    def is_due(self, space: Space, settings: Settings) -> bool:
        return settings.churn - space.fit.churn > _REFIT_SHARE * space.fit.tokens

    def _stale_in_whole(self, job: Job, ids: Array, churn: Array) -> Array:
        rows = job.space.rows
        then = rows.churn[rows.slots(ids)] if len(rows) else 0
        return self._stale(rows, ids, job.lexicon.counts, churn[ids] - then)

    def refresh(self, job: Job, churn: Array, touched: Array | None) -> Revision | None:
        rows, wanted = job.space.rows, job.vocabulary(touched)
        held = rows.ids[rows.ids > 0] if touched is None else touched[rows.slots(touched) >= 0]
        gone, stale = np.setdiff1d(held, wanted, assume_unique=True), self._stale_in_whole(job, wanted, churn)
        if not len(stale) and not len(gone):
            return None
        if len(gone):
            # A word that is going lends nothing to the others.
            remaining = replace(rows, ids=np.where(np.isin(rows.ids, gone), 0, rows.ids))
            job = replace(job, space=replace(job.space, rows=remaining))
        return Revision(stale, self.rows(job, stale) if len(stale) else (), gone)

    def verify(self, job: Job, churn: Array, *, is_current: bool) -> tuple[bool, str]:
        if not is_current:
            return True, "a refresh is pending; the next ingest or remove finishes it"
        rows, wanted = job.space.rows, job.vocabulary()
        if not np.array_equal(np.sort(rows.ids[rows.ids > 0]), wanted):
            return False, "the vocabulary is not exact"
        if stale := len(self._stale_in_whole(job, wanted, churn)):
            return False, f"{stale:,} rows are stale"
        sample = wanted[:: len(wanted) // _SAMPLED_ROWS + 1]
        cosines = [np.ones(1)]
        for fresh in self.rows(job, sample) if len(sample) else ():
            new, old = fresh.directions(), rows.take(rows.slots(fresh.ids)).directions()
            cosines.append(np.where(new.any(axis=1) & old.any(axis=1), (new * old).sum(axis=1), 1))
        agreement = np.concatenate(cosines)
        ok = agreement.mean() >= _MEAN_COSINE and np.quantile(agreement, 0.01) >= _LEAST_COSINE
        return bool(ok), f"{len(wanted):,} rows current; {len(sample):,} recomputed, mean cosine {agreement.mean():.3f}"


class Additive(Counted):
    """A row is a sum of integers over its word's windows, so each change is added exactly. Rare words have rows too."""

    shape = "sparse"

    def rows(self, job: Job, ids: Array) -> Iterator[EntryRows]:
        raise NotImplementedError

    def fit(self, job: Job, parses: Parses) -> Fitted:
        return Fitted({}, self._all_rows(job))

    def _all_rows(self, job: Job) -> Iterator[EntryRows]:
        return self.rows(job, job.admitted(np.flatnonzero(job.lexicon.counts)))

    def absorb(self, job: Job, sign: int) -> Revision:
        """The counts of `job.text.words` are the whole index's, after the change."""
        held, remaining = job.space.rows, job.text.words.counts
        ids = job.admitted(np.flatnonzero(job.lexicon.counts))
        changes: list[Kept[EntryRows]] = []

        def totals() -> Iterator[Rows]:
            for rows in self.rows(job, ids):
                change = replace(rows, values=sign * rows.values)
                changes.append(job.workers.keep(change, change.arrays().values()))
                slots, matrix = held.slots(change.ids), change.matrix
                if isinstance(held, EntryRows):
                    known = held.matrix.take(slots[slots >= 0])
                    sizes = np.where(slots >= 0, held.sizes[slots], 0)
                    matrix = matrix.plus(
                        SparseRows(offsets_of(sizes), known.columns, known.values), job.space.dimensions
                    )
                yield EntryRows.of(change.ids, matrix).take(np.flatnonzero(remaining[change.ids]))

        return Revision(ids[remaining[ids] > 0], totals(), ids[remaining[ids] == 0], (kept.get() for kept in changes))

    def verify(self, job: Job, churn: Array, *, is_current: bool) -> tuple[bool, str]:
        rows = job.space.rows
        fresh, held = (
            sum(part.fingerprint() for part in parts) % 2**64
            for parts in (self._all_rows(job), rows.in_blocks(np.flatnonzero(rows.ids)))
        )
        return fresh == held, "every vector against a rebuild"
