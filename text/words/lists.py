"""Files that list words, one a line."""

import logging
import os
import re

from lexspace.errors import counted
from lexspace.text import source
from lexspace.text.words import tokeniser
from lexspace.text.words.rule import TokenRule

log = logging.getLogger("lexspace")

# Snowball's lists set comments after a bar. Either mark alone on a line may be meant as a word.
_COMMENT = re.compile(r"(?:^|\s)(?:\|.+|#\s.*)|\s\|$")


def entries(path: source.FilePath) -> list[str]:
    """As they are written, without comments."""
    lines = (_COMMENT.sub("", line).strip(tokeniser.ASCII_SPACE) for line in source.read_lines(path))
    return [line for line in lines if line]


def words(path: source.FilePath, rule: TokenRule) -> list[str]:
    """As the index spells them. Entries that are not one word are reported."""
    found = {entry: tokeniser.split(entry, rule) for entry in entries(path)}
    if unfit := [entry[:40] for entry, parts in found.items() if len(parts) != 1 and entry.strip()]:
        log.warning(
            "%s: %s can match no word, as each is cut into several or none: %s.",
            os.fspath(path),
            counted(len(unfit), "line"),
            ", ".join(map(repr, unfit[:10])),
        )
    return list(dict.fromkeys(parts[0] for parts in found.values() if len(parts) == 1))
