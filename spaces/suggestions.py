"""Near spellings, for the message about an unknown word."""

from difflib import SequenceMatcher

import numpy as np

from lexspace.numeric.arrays import Array, offsets_of
from lexspace.store.lexicon import Lexicon

_SHORTLIST = 300
_SUGGESTED = 5
_LEAST_LIKENESS = 0.7
_LONGEST = 60


def near_spellings(word: str, lexicon: Lexicon, ids: Array) -> list[str]:
    """The likeliest of `ids` to have been meant: shortlisted by shared byte pairs, then compared in full."""
    if not len(ids) or len(word) > _LONGEST:
        return []
    typed = np.frombuffer(b"\xff" + word.lower().encode(errors="replace") + b"\xff", np.uint8)
    wanted = np.zeros((256, 256), np.uint8)
    wanted[typed[:-1], typed[1:]] = 1
    wanted[typed[1:], typed[:-1]] = 1
    spellings = lexicon.spellings.subset(ids)
    # A byte that UTF-8 never has marks each word's two ends.
    marked, sizes = np.insert(spellings.data, spellings.offsets, 0xFF), np.diff(spellings.offsets) + 1
    hits = np.add.reduceat(wanted[marked[:-1], marked[1:]], offsets_of(sizes)[:-1], dtype=np.int32)
    overlap = np.minimum(hits, len(typed) - 1) / (np.maximum(sizes, len(typed) - 1) + 1)
    shortlist = ids[np.lexsort((-lexicon.counts[ids], -overlap))[:_SHORTLIST]]
    matcher = SequenceMatcher(b=word.lower())
    scored = []
    for candidate, count in zip(lexicon.words(shortlist), lexicon.counts[shortlist].tolist(), strict=True):
        matcher.set_seq1(candidate.lower())
        if candidate != word and (likeness := matcher.ratio()) >= _LEAST_LIKENESS:
            scored.append((-likeness - 0.02 * np.log10(count + 1), candidate))
    return [candidate for _, candidate in sorted(scored)[:_SUGGESTED]]
