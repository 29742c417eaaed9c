"""A word in its text."""

from collections.abc import Callable

from lexspace import limits
from lexspace.errors import UsageError, require_range
from lexspace.numeric.arrays import Array, blocks
from lexspace.query.evidence import citing
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.query.words.neighbours import split_sense
from lexspace.results import Citation
from lexspace.store.text import windows_at

_TESTED = 2_000

# Which of some places to keep.
Test = Callable[[Array], Array]


def _near(view: View, target: int, other: int) -> Test:
    tokens, window = view.state.documents.tokens, view.settings.window
    return lambda places: (windows_at(tokens, places, window, window) == other).sum(axis=1) > (other == target)


def _in_sense(view: View, word: str, sense: int, scope: Scope) -> Test:
    from lexspace.query.senses import induction

    model = induction.model_of(view, word, scope, {})
    model.require(sense)
    return lambda places: model.label(induction.contexts_at(view.state.documents.tokens, places))[0] == sense


def concordance(
    view: View, word: str, n: int, near: str | None, sense: int | None, width: int, scope: Scope
) -> list[Citation]:
    """The first lines in the order of the documents."""
    require_range("--width", width, 1, limits.CITED_CHARACTERS)
    if scope.space is not None:
        view.space(scope.space)
    lexicon = view.state.lexicon
    if not lexicon.counts[lexicon.find(word)]:
        word, named = split_sense(word)
        if None not in (named, sense) and named != sense:
            raise UsageError(f"{word}#{named} and --sense {sense} name different senses.")
        sense = sense if named is None else named
    target = view.word_id(word, scope)
    tests = [] if near is None else [_near(view, target, view.word_id(near, scope))]
    tests += [] if sense is None else [_in_sense(view, word, sense, scope)]
    places = view.places(target, scope)
    places = places[citing.in_order(view.state, places)]
    found: list[int] = []
    for block in blocks(len(places), _TESTED):
        passing = places[block]
        for test in tests:
            passing = passing[test(passing)] if len(passing) else passing
        found += passing[: n - len(found)].tolist()
        if len(found) == n:
            break
    return [citing.cite(view.state, place, width) for place in found]
