"""Finding the rows of two or three words that a text uses as units."""

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.spaces.job import Job
from lexspace.store import ngrams

_LEAST_COUNT = 10
_LEAST_BOND = 0.45
_MOST_PHRASES = 50_000
# A phrase neither begins nor ends with one of the commonest words, which only hold sentences together.
_COMMONEST, _COMMON_SHARE = 60, 0.0012
# A pair that hardly occurs but in one longer phrase is a fragment of that.
_FRAGMENT_SHARE = 0.8


def _bond(both: Array, first: Array, second: Array, total: int) -> Array:
    """Normalised PMI (Bouma 2009): 0 for chance, and 1 for parts that never stand apart."""
    return np.asarray(np.log(both * float(total) / (first.astype(float) * second)) / np.log((total + 1) / both))


def _rows_of(job: Job, size: int, least: int) -> tuple[Array, ngrams.Counted]:
    text, everywhere = job.text, ngrams.everywhere(job.text.stretches)
    found = ngrams.count(text.tokens, everywhere, size, least, text.stretches.size)
    return ngrams.words_of(text.tokens, everywhere, size, found.keys), found


def find(job: Job) -> Array:
    """Rows of three ids, of which the last may be 0."""
    lexicon, total = job.lexicon, int(job.lexicon.counts.sum())
    least = max(job.space.min_count, min(_LEAST_COUNT, total // 100_000))
    ids = job.vocabulary()
    commonest = ids[lexicon.by_frequency(ids)][: min(_COMMONEST, len(ids) // 20)]
    (pairs, pair_uses), (triples, triple_uses) = _rows_of(job, 2, least), _rows_of(job, 3, least)
    may_end = np.zeros(len(lexicon), bool)
    may_end[ids] = [not word[0].isdigit() for word in lexicon.words(ids)]
    may_end[commonest[lexicon.shares(commonest) > _COMMON_SHARE]] = False

    halves = [pair_uses.keys.searchsorted(ngrams.keys_of(triples.T[start : start + 2])) for start in (0, 1)]
    pair_bonds = _bond(pair_uses.counts, lexicon.counts[pairs[:, 0]], lexicon.counts[pairs[:, 1]], total)
    triple_bonds = np.minimum(
        _bond(triple_uses.counts, pair_uses.counts[halves[0]], lexicon.counts[triples[:, 2]], total),
        _bond(triple_uses.counts, lexicon.counts[triples[:, 0]], pair_uses.counts[halves[1]], total),
    )
    is_triple = (triple_bonds >= _LEAST_BOND) & may_end[triples[:, 0]] & may_end[triples[:, 2]]
    is_pair = (pair_bonds >= _LEAST_BOND) & may_end[pairs].all(axis=1)
    for half in halves:
        is_pair[half[is_triple & (triple_uses.counts >= _FRAGMENT_SHARE * pair_uses.counts[half])]] = False
    found = np.concatenate([np.pad(pairs[is_pair], ((0, 0), (0, 1))), triples[is_triple]])
    counts = np.append(pair_uses.counts[is_pair], triple_uses.counts[is_triple])
    return np.asarray(found[np.lexsort((*lexicon.hashes[found].T, -counts))][:_MOST_PHRASES], np.int32)
