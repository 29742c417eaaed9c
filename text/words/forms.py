"""A word's inflected forms, from a dictionary of its language."""

from functools import cache

from lexspace.errors import InputError
from lexspace.text.words.folding import fold

_OTHER_NAMES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
# These languages do not inflect, so each word is its only form.
_UNINFLECTED = ("zh", "th", "lo", "km", "vi")


@cache
def _by_lemma(language: str) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each lemma's forms, and each form's lemma."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    try:
        entries = DefaultDictionaryFactory(0).get_dictionary(_OTHER_NAMES.get(language, language))
    except ValueError:
        raise InputError(
            f"There is no dictionary of word forms for the language {language!r}. List them, as in go|went|gone."
        ) from None
    forms: dict[str, list[str]] = {}
    lemmas = {}
    for form, lemma in entries.items():
        forms.setdefault(lemma.lower(), []).append(form)
        lemmas[form.lower()] = lemma.lower()
    return forms, lemmas


def _english(word: str) -> set[str]:
    """This dictionary, unlike the other, lets `left` be a form of `leave` as well as a word of its own."""
    import lemminflect

    own = lemminflect.getAllInflections(word)
    lemmas = [] if own else [lemma for found in lemminflect.getAllLemmas(word).values() for lemma in found]
    return {
        form for table in (own, *map(lemminflect.getAllInflections, lemmas)) for row in table.values() for form in row
    }


def forms_of(word: str, language: str) -> set[str]:
    """As the index spells them. A word that is no lemma itself stands for its lemma."""
    found = _english(word) if language == "en" else set()
    if not found and language not in _UNINFLECTED:
        forms, lemmas = _by_lemma(language)
        lemma = word if word in forms else lemmas.get(word, word)
        found = {lemma, *forms.get(lemma, ())}
    return {word, *(fold(form, language) for form in found)}
