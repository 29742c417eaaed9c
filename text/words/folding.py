"""From a word as it was written to the one spelling that the index has for it."""

import unicodedata
from functools import cache, lru_cache
from typing import Any

from lexspace.text.words.rule import TokenRule

# What people type for an apostrophe.
APOSTROPHES = "'’ʼ＇‘´`′՚׳"
JOINERS = "\u200c\u200d"
# A class of what stands inside a word and is no part of its spelling: the invisible characters, the strokes that
# only stretch Arabic, N'Ko and Mongolian, and the Armenian marks of tone.
SILENT = rf"[[\p{{Default_Ignorable_Code_Point}}\p{{WB=Format}}\u0640\u07fa\u180a՛՜՞՟]--[\u200b{JOINERS}]]"

_PLAIN_MARKS = str.maketrans({**dict.fromkeys(APOSTROPHES, "'"), **dict.fromkeys('"”', "״"), "‧": "·"})
# NFKC takes the Thai and the Lao vowel AM apart, and Turkish İ lowers to i with a second dot.
_MENDED = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3", "i\u0307": "i"}

_TURKIC = str.maketrans("Iİ", "ıi")
_PERSIAN = str.maketrans("كيى", "کیی")
_UNSTRESSED = str.maketrans({"\u0301": None})
# The letters that are the same in one language, and differ in others.
_LETTERS: dict[str, dict[int, Any]] = {
    "tr": _TURKIC,
    "az": _TURKIC,
    "fa": _PERSIAN,
    "ur": _PERSIAN,
    "ckb": _PERSIAN,
    "ar": str.maketrans("کی", "كي"),
    "ro": str.maketrans("şţŞŢ", "șțȘȚ"),
    "ru": _UNSTRESSED,
    "uk": _UNSTRESSED,
    "be": _UNSTRESSED,
}


def has_dotless_i(language: str) -> bool:
    return _LETTERS.get(language) is _TURKIC


@cache
def _patterns() -> tuple[Any, Any]:
    """What is left out of a word, and the apostrophes that are a Hebrew geresh."""
    import regex

    # In these scripts a joiner only makes or breaks a ligature. A few compatibility forms expand to spaces.
    unspelt = rf"{SILENT}|[ \u202f]|[{JOINERS}](?<=[\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}].)"
    return regex.compile(unspelt, regex.VERSION1), regex.compile(r"'(?<=\p{Hebrew}.)")


@lru_cache(maxsize=1 << 16)
def fold(token: str, language: str) -> str:
    if token.isascii() and not has_dotless_i(language):
        return token.lower().replace("`", "'").replace('"', "״")
    unspelt, geresh = _patterns()
    word = unicodedata.normalize("NFKC", unspelt.sub("", token.translate(_PLAIN_MARKS), concurrent=False))
    word = unspelt.sub("", word, concurrent=False).translate(_LETTERS.get(language, {})).lower()
    for apart, whole in _MENDED.items():
        word = word.replace(apart, whole)
    word = geresh.sub("׳", word) if "'" in word else word
    return unicodedata.normalize("NFC", word).rstrip(JOINERS) or token


def normalise(word: str, rule: TokenRule) -> str:
    """A typed word as the index would spell it."""
    return " ".join(fold(part, rule.language) for part in word.split()) if rule.folds else word


def lemma(text: str, rule: TokenRule) -> str:
    """A parser's lemma as the index spells it: in one piece, and always in lower case."""
    is_punctuation = text.isascii() and not any(map(str.isalnum, text))
    return (text if is_punctuation else normalise(text, rule)).lower().strip() or "_"
