"""Where a text's words begin and end.

Under the rule `words`, a word is a run of letters, digits and marks, with the punctuation that belongs inside one; or
a web address. Scripts without spaces are cut by ICU's dictionaries. Under `whitespace`, a word is whatever stands
between ASCII white space.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse, islice
from typing import Any

from lexspace.text.words.folding import APOSTROPHES, JOINERS, SILENT, fold
from lexspace.text.words.rule import TokenRule

ASCII_SPACE = " \t\n\v\f\r"
# What ends a line in the middle of a word. Scanned books often have the last for a hyphen.
HYPHENS = "-\u2010\u00ad⸗¬"
# These languages set a colon before an ending, as in EU:n.
COLON_LANGUAGES = ("fi", "sv")

# Less than most text has, with the space.
_CHARACTERS_A_WORD = 4
_FEW_WORDS = 12
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ〆\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}\u2f00-\u2fd5]]"
# Text from PDFs often has a Kangxi radical for the character that looks the same.
_RADICALS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
_FIRST_UNSPACED = "\u0e01"
# The words of French, Italian and Catalan that drop their last vowel before another.
_ELIDED = (
    "[cdjlmnstv]|(?:jus|lors|puis|quoi)?qu|(?:d?[ae]|ne|su|co|que|be|nu)ll|(?:d?[ae]|ne|su)?gl|(?:alc|ness|ciasc)?un"
    "|(?:an|nean|qual)?ch|quest|co[ms]|dov|quan[dt]|senz|tutt|sant|buon|mezz|[cv]ent|trent|(?:quar|cinqu|sess|sett|ott|nov)ant|dev|pover|"
    "gran?d|sott|sopr|contr"
)
_VOWELS = "aeiouyhàáâäèéêëìíîïòóôöùúûüœæ"


def _compiled(source: str) -> Any:
    import regex

    return regex.compile(source, regex.VERSION1)


@cache
def _runs(rule: TokenRule, with_spaces: bool = False) -> Any:
    """Matches a word, or a run of words in a script without spaces."""
    space = " |" if with_spaces else ""
    if not rule.folds:
        return re.compile(f"{space}[^{ASCII_SPACE}]+")
    letter = rf"[[\p{{L}}\p{{Nd}}\p{{Nl}}]--{_UNSPACED}--{SILENT}--[{APOSTROPHES}]]"
    inner = rf"[\p{{M}}{JOINERS}{SILENT}]"
    # The ASCII letters come first only because they are quicker to test.
    run = rf"(?:[a-zA-Z0-9]|{letter})[a-zA-Z0-9]*+[{letter}{inner}]*+"
    colon = ":" if rule.language in COLON_LANGUAGES else ""
    links = (
        rf"[{APOSTROPHES}]|__?",
        r"[.,٫٬](?<=\d.)(?=\d)",
        r"\u202f(?:(?<=\d.)(?=\d{3}(?!\d))|(?=\p{Mongolian}))",
        rf"[·\u0387‧״{colon}](?<=[\p{{L}}\p{{M}}].)(?=\p{{L}})",
        r'["”](?<=\p{Hebrew}.)(?=\p{Hebrew})',
    )
    body, stops = rf"[{letter}\p{{M}}/=#%&+@$]", r"[.,;:!?*_~\-]"
    address = rf"(?i:(?:https?|ftp)://|www\.)(?:{stops}*+(?:{body}++|\([{body}{stops}]*+\)))++"
    elided = rf"(?=[a-zA-Z]{{1,8}}+[{APOSTROPHES}])(?i:(?:{_ELIDED})(?=[{APOSTROPHES}][{_VOWELS}\d]))"
    unspaced = rf"{_UNSPACED}[{_UNSPACED}\p{{M}}\u00ad\u2060]*+"
    return _compiled(rf"{space}{address}|{elided}|{run}(?:(?:{'|'.join(links)}){run})*+|{unspaced}")


@cache
def _unspaced() -> Any:
    return _compiled(_UNSPACED)


@cache
def _line_break() -> Any:
    """A word goes on in the case that it had. Before `and`, the hyphen stands for the end of the next word."""
    gap = r"[ \t\r\u00a0]*+\n[ \t\f\u00a0]*+"
    lower = rf"(?<=[\p{{L}}\p{{M}}].){gap}(?=[\p{{Ll}}\p{{Lo}}])(?!(?:and|und|oder)\b)"
    return _compiled(rf"[{re.escape(HYPHENS)}](?:{lower}|(?<=\p{{Lu}}{{2}}.){gap}(?=\p{{Lu}}{{2}}))")


def rejoined(text: str, rule: TokenRule) -> str:
    """With soft hyphens in place of each break in a word, so that all else stays where it was."""
    if not rule.folds or "\n" not in text:
        return text
    return str(_line_break().sub(lambda found: "\u00ad" * len(found[0]), text, concurrent=False))


def has_unspaced(text: str) -> bool:
    """Whether any of it is in a script without spaces."""
    return not text.isascii() and bool(_unspaced().search(text, concurrent=False))


def _is_unspaced(run: str, rule: TokenRule) -> bool:
    return rule.folds and bool(_unspaced().match(run, concurrent=False))


def _by_dictionary(run: str) -> Iterable[str]:
    from icu4py.breakers import WordBreaker

    return WordBreaker(run.translate(_RADICALS), "")


def as_written(text: str, rule: TokenRule, *, with_spaces: bool = False) -> list[str]:
    """The words before they are folded, and if asked for, each space among them."""
    # Keeping the GIL is far quicker than trading it at each match.
    holding = {"concurrent": False} if rule.folds else {}
    runs: list[str] = _runs(rule, with_spaces).findall(rejoined(text, rule), **holding)
    if text.isascii():
        return runs
    words: list[str] = []
    for run in runs:
        if run >= _FIRST_UNSPACED and _is_unspaced(run, rule):
            words += _by_dictionary(run)
        else:
            words.append(run)
    return words


def split(text: str, rule: TokenRule) -> list[str]:
    words = as_written(text, rule)
    return [fold(word, rule.language) for word in words] if rule.folds else words


def spans(text: str, rule: TokenRule, start: int = 0) -> Iterator[tuple[int, int]]:
    """Where each word starts and stops."""
    for found in _runs(rule).finditer(rejoined(text, rule), start):
        if not _is_unspaced(found[0], rule):
            yield found.span()
            continue
        # ICU's own offsets count in UTF-16.
        stop = found.start()
        for word in _by_dictionary(found[0]):
            yield stop, (stop := stop + len(word))


def is_blank(text: str, rule: TokenRule) -> bool:
    return not text.strip(None if rule.folds else ASCII_SPACE)


def _count(text: str, rule: TokenRule) -> int:
    """Only unusual chunks meet the pattern."""
    chunks = text.encode().split()
    unusual = list(filterfalse(bytes.isalnum, chunks)) if rule.folds else []
    return len(chunks) - len(unusual) + len(as_written(b" ".join(unusual).decode(), rule))


def locate(text: str, place: int, rule: TokenRule, more: int = 0) -> tuple[int, int]:
    """Where the word with this number, counted from 0, starts, and where it or `more` after it stop."""
    text, skipped = rejoined(text, rule), 0
    # No word holds a space, so the words before one can be counted in bulk.
    while place > _FEW_WORDS and (stop := text.rfind(" ", skipped, skipped + _CHARACTERS_A_WORD * place) + 1):
        if (before := _count(text[skipped:stop], rule)) > place:
            break
        skipped, place = stop, place - before
    # Until the next writer has been, newer Unicode tables may find fewer words than were stored.
    found = list(islice(spans(text, rule, skipped), place, place + more + 1)) or [(len(text), len(text))]
    return found[0][0], found[-1][1]
