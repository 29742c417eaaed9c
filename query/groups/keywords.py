"""The words that one group uses more than another."""

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric import chance
from lexspace.numeric.chance import RateContrast, Uses
from lexspace.query.groups import findings
from lexspace.results import Keyword, Table
from lexspace.store.selection import Selection

# Rarer words cannot pass, and testing them would only raise the bar for the others.
_LEAST_TESTED = 5


def keywords(a: Selection, b: Selection, n: int) -> Table[Keyword]:
    if not a.sizes.tokens.all() or not b.sizes.tokens.all():
        raise InputError("One of the two groups has no words of its own.")
    ids = np.flatnonzero(a.uses.count + b.uses.count)
    uses_a, uses_b = (Uses(*(sums[ids] for sums in side.uses)) for side in (a, b))
    contrast = RateContrast(uses_a, uses_b, a.sizes, b.sizes)
    scores, (ratios, reach) = contrast.log_likelihood(), contrast.log_ratio()
    p, q = np.full((2, len(ids)), np.nan)
    if not (note := findings.too_few(a, b)):
        is_tested = contrast.a.count + contrast.b.count >= _LEAST_TESTED
        p, q = contrast.p(), np.ones(len(ids))
        q[is_tested] = chance.q_values(p[is_tested])
        note = findings.verdict(q[scores > 0], "keyword", a, b)
    best = findings.ranked(a.state.lexicon, ids, np.where(scores > 0, scores, -np.inf), q, n)
    reach = chance.in_line_with(p, ratios, reach)
    rows = map(
        Keyword,
        a.state.lexicon.words(ids[best]),
        scores[best].tolist(),
        *(uses.count[best].astype(int).tolist() for uses in contrast[:2]),
        findings.known(p[best]),
        findings.known(q[best]),
        ratios[best].tolist(),
        findings.known((ratios - reach)[best]),
        findings.known((ratios + reach)[best]),
    )
    return Table(rows, [note])
