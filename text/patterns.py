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

_BRACKETS = re.compile(r"\(([^()]*\|[^()]*)\)")
# Characters for private use stand in for brackets that have been read.
_FIRST_STAND_IN, _STAND_IN = 0xF0000, re.compile("[\U000f0000-\U000ffffd]")
_MOST_BRACKETS = 50
_FORMS = re.compile(r"[^\w{}*?]*\{([^{}]+)\}[^\w{}*?]*")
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
    if "{" in typed or "}" in typed:
        raise UsageError(f"Braces take one word and stand alone, as in {{go}}|{{come}}; {typed!r} does not.")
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


def _choices(text: str, brackets: list[str]) -> list[str]:
    """Each way to spell out some text that has bars, and stand-ins for brackets."""
    found = []
    for choice in text.split("|"):
        if inner := _STAND_IN.search(choice):
            before, after = choice[: inner.start()], _choices(choice[inner.end() :], brackets)
            middles = _choices(brackets[ord(inner[0]) - _FIRST_STAND_IN], brackets)
            found += [before + middle + end for middle in middles for end in after]
        else:
            found.append(choice)
        if len(found) > limits.PATTERN_CHARACTERS:
            raise UsageError("The pattern can be read in too many ways. Split it into several.")
    return found


def _without_brackets(typed: str) -> tuple[str, list[str]]:
    brackets: list[str] = []
    typed = _STAND_IN.sub(" ", typed)
    while found := _BRACKETS.search(typed):
        typed = typed[: found.start()] + chr(_FIRST_STAND_IN + len(brackets)) + typed[found.end() :]
        brackets.append(found[1])
        if len(brackets) > _MOST_BRACKETS:
            raise UsageError(f"A pattern can have up to {_MOST_BRACKETS} pairs of brackets.")
    # What is left around several words beside a bar, as in war|(civil rights), is one choice.
    while found := re.search(r"(?<=\|)\([^()]*\)|\([^()]*\)(?=\|)", typed):
        typed = typed[: found.start()] + chr(_FIRST_STAND_IN + len(brackets)) + typed[found.end() :]
        brackets.append(found[0][1:-1])
    if "|" in typed and typed.count("(") != typed.count(")"):
        raise UsageError("The pattern has a bracket that is not closed.")
    return typed, brackets


def parse(typed: str, rule: TokenRule, is_word: Callable[[str], bool]) -> list[Part]:
    """Whatever `is_word` as it stands is taken for that word."""
    if len(typed) > limits.PATTERN_CHARACTERS:
        raise UsageError(f"A pattern can have up to {limits.PATTERN_CHARACTERS:,} characters.")

    def row(text: str) -> list[Term]:
        return [t for piece in text.split() for t in ([Term("word", piece)] if is_word(piece) else _terms(piece, rule))]

    text, brackets = _without_brackets(typed if is_word("|") else re.sub(r" *\| *", "|", typed))
    parts = []
    for part in text.split():
        rows = [row(choice) for choice in ([part] if is_word(part) else _choices(part, brackets))]
        if any(rows) and not all(rows):
            raise UsageError(f"One of the choices in {typed!r} holds no word. Ask with it and without it, apart.")
        parts += [rows] if any(rows) else []
    if not parts:
        raise InputError(f"{typed!r} holds no word. Punctuation and symbols are not indexed.")
    return parts
