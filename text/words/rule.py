"""The choices that decide a text's words, and the version of all else that does."""

import re
import unicodedata
from typing import Literal, NamedTuple

from lexspace.errors import UsageError

Tokens = Literal["words", "whitespace"]

# Raise this when some text gets other words than it did. Each index then takes them from its stored text.
_VERSION = 2
# ISO 639-2 has a second code for some languages, which ICU does not know.
_LIBRARY_CODES = {
    "per": "fa",
    "ger": "de",
    "fre": "fr",
    "rum": "ro",
    "dut": "nl",
    "cze": "cs",
    "gre": "el",
    "chi": "zh",
}


class TokenRule(NamedTuple):
    tokens: Tokens = "words"
    language: str = "en"

    @property
    def folds(self) -> bool:
        return self.tokens == "words"

    def edition(self) -> str:
        """Under two rules with the same edition, every text has the same words."""
        if not self.folds:
            return self.tokens
        import regex
        from icu4py import icu_version

        tables = f"Unicode {unicodedata.unidata_version}, ICU {icu_version}, regex {regex.__version__}"
        return f"words {_VERSION} ({self.language}), {tables}"


WORDS, WHITESPACE = TokenRule(), TokenRule("whitespace")


def language_code(given: str) -> str:
    """`pt-BR` is `pt`, and `tur` is `tr`."""
    from icu4py.locale import Locale

    if not isinstance(given, str) or not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*", given):
        raise UsageError(f"--language takes an ISO 639 code, such as en, fr or tr, not {given!r}.")
    code = re.split("[-_]", given)[0].lower()
    return _LIBRARY_CODES.get(code) or Locale(code).language
