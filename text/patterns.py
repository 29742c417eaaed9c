"""Patterns as they are typed: `health care`, `free*`, `tax|taxes`, `a * of`, `{go}`."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from lexspace import limits
from lexspace.errors import InputError, UsageError
from lexspace.text.words import folding, tokeniser
from lexspace.text.words.rule import TokenRule


class Term(NamedTuple):
    """`unspaced` is a run in a script without spaces, which the text may have cut into words in any way."""

    kind: Literal["word", "wildcard", "forms", "unspaced"]
    text: str


# Any one of some rows of terms.
Part = list[list[Term]]

_PART = re.compile(r"\(([^()|]*(?:\|[^()|]*)+)\)|\S+")
_FORMS = re.compile(r"\{([^{}]+)\}")
# While a part is cut into words, two letters that folding leaves alone stand in for the wildcards.
_HIDDEN, _SHOWN = str.maketrans("*?", "ǂǁ"), str.maketrans("ǂǁ", "*?")


def _is_wild(text: str) -> bool:
    return "*" in text or "?" in text


def _terms(typed: str, rule: TokenRule) -> list[Term]:
    """Of text without spaces or bars."""
    if forms := _FORMS.fullmatch(typed):
        if len(words := tokeniser.split(forms[1], rule)) != 1 or _is_wild(forms[1]):
            raise UsageError(f"Braces take one word, as in {{go}}, not {typed!r}.")
        return [Term("forms", words[0])]
    if not rule.folds:
        return [Term("wildcard" if _is_wild(typed) else "word", typed)]
    hidden, runs = typed.translate(_HIDDEN), list[list[int]]()
    for start, stop in tokeniser.spans(hidden, rule):
        # Only scripts without spaces have words that touch.
        if runs and runs[-1][1] == start:
            runs[-1][1] = stop
        else:
            runs.append([start, stop])
    terms = []
    for start, stop in runs:
        word = folding.fold(hidden[start:stop], rule.language)
        if _is_wild(typed[start:stop]):
            terms.append(Term("wildcard", word.translate(_SHOWN)))
        else:
            terms.append(Term("unspaced" if tokeniser.has_unspaced(word) else "word", word))
    return terms


def parse(typed: str, rule: TokenRule, is_word: Callable[[str], bool]) -> list[Part]:
    """Whatever `is_word` as it stands is taken for that word."""
    if len(typed) > limits.PATTERN_CHARACTERS:
        raise UsageError(f"A pattern can have up to {limits.PATTERN_CHARACTERS:,} characters.")

    def row(text: str) -> list[Term]:
        return [t for piece in text.split() for t in ([Term("word", piece)] if is_word(piece) else _terms(piece, rule))]

    parts = []
    for found in _PART.finditer(typed if is_word("|") else re.sub(r" *\| *", "|", typed)):
        choices = [found[0]] if is_word(found[0]) else (found[1] or found[0]).split("|")
        if rows := [terms for choice in choices if (terms := row(choice))]:
            parts.append(rows)
    if not parts:
        raise InputError(f"{typed!r} holds no word. Punctuation and symbols are not indexed.")
    return parts
