"""The hits of whatever a query takes for a word: a pattern, or one sense of it."""

import re

from lexspace.query.occurrences.hits import Hits
from lexspace.query.occurrences.matching import Pattern
from lexspace.query.options import Scope
from lexspace.query.view import View

_SENSE = re.compile(r"(.+)#(\d{1,4})", re.DOTALL)


def split_sense(view: View, typed: str) -> tuple[str, int | None]:
    """`bank#2` is the word bank and its sense 2, unless the text has it as a word."""
    match, lexicon = _SENSE.fullmatch(typed), view.state.lexicon
    return (match[1], int(match[2])) if match and not lexicon.counts[lexicon.find(typed)] else (typed, None)


def hits_of(view: View, typed: str, scope: Scope, *, may_be_none: bool = False) -> Hits:
    word, sense = split_sense(view, typed)
    if sense is not None:
        from lexspace.query.senses import induction

        return induction.hits_in_sense(view, word, sense, scope)
    pattern = Pattern(view, word)
    return pattern.hits(scope) if may_be_none else pattern.some_hits(scope)
