"""`{go}`: where the text was parsed, the words to which the parser gave that lemma; elsewhere, the language's forms."""

from collections.abc import Callable

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, joined
from lexspace.query.view import View
from lexspace.store.documents import ARCS
from lexspace.store.state import State
from lexspace.text.documents import form_marks
from lexspace.text.words import folding
from lexspace.text.words.forms import forms_of


def _parsed_places(state: State, word: int, lemma: int) -> Array:
    """A word's places at which it has this lemma. Its nth use in a document is the nth in that one's parse."""
    documents, ids = state.documents, np.array([word])
    places = state.places(ids)
    arcs = np.flatnonzero(documents.arcs.form == form_marks(state.lexicon.hashes[ids])[0])
    rows = documents.rows_at(places)
    first_places, stop_places = (places.searchsorted(documents.starts[rows + step]) for step in (0, 1))
    first_arcs, stop_arcs = (arcs.searchsorted(documents.bounds[rows + step, ARCS]) for step in (0, 1))
    # A contraction has several words of the parse to each of the text.
    ranks, uses, parsed = np.arange(len(places)) - first_places, stop_places - first_places, stop_arcs - first_arcs
    starts = first_arcs + ranks * parsed // uses
    stops = np.maximum(first_arcs + (ranks + 1) * parsed // uses, starts + (parsed > 0))
    before = np.append(0, np.cumsum(documents.arcs.lemma[arcs] == lemma))
    return np.asarray(places[before[stops] > before[starts]])


def forms(view: View, word: str) -> tuple[Array, Callable[[Array], Array] | None]:
    """The ids that may be forms of a word, and what says which of their places are."""
    state, rule = view.state, view.settings.rule
    documents, lexicon = state.documents, state.lexicon
    arc_starts = documents.bounds[:, ARCS]
    # An earlier release did not store which word each lemma belongs to.
    is_parsed = np.diff(arc_starts) > 0
    is_parsed[is_parsed] = documents.arcs.form[arc_starts[:-1][is_parsed]] != 0
    try:
        listed = lexicon.find_all(forms_of(word, rule.language))
    except InputError:
        if not is_parsed[documents.live].all():
            raise
        listed = lexicon.find_all([word])
    listed = np.unique(listed[lexicon.counts[listed] > 0])
    if not is_parsed.any():
        return listed, None
    lemma = lexicon.find(folding.lemma(word, rule))
    if not state.vocabulary.lemmas[lemma]:
        # A word that is no lemma itself stands for the one that it mostly has.
        own = documents.arcs.lemma[documents.arcs.form == form_marks(lexicon.hashes[[lexicon.find(word)]])[0]]
        lemma = int(np.bincount(own).argmax()) if len(own) and lexicon.find(word) else 0
    marks = np.unique(documents.arcs.form[documents.arcs.lemma == lemma])
    given = np.flatnonzero(np.isin(form_marks(lexicon.hashes), marks) & (lexicon.counts > 0))
    places = joined(_parsed_places(state, form, lemma) for form in given.tolist())

    def test(asked: Array) -> Array:
        is_listed = np.isin(documents.tokens[asked], listed)
        return np.where(is_parsed[documents.rows_at(asked)], np.isin(asked, places), is_listed)

    return np.union1d(listed, given), test
