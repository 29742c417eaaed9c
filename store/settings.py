"""Index-wide settings and counters."""

import json
import math
import secrets
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.store.session import Session, quoted
from lexspace.text.words.rule import TokenRule, Tokens

# Beyond this distance a common multiple would overflow the sums, so 1/distance is rounded to 8 digits.
_EXACT_DISTANCE = 20


@dataclass
class Settings:
    window: int = 10
    tokens: Tokens = "words"
    language: str = "en"
    # The edition of the rule that gave the stored tokens; empty if that is not known.
    rule_edition: str = ""
    weight_scale: int = 0
    # Random, and new with every commit: it ties the read cache to one state of one file.
    stamp: str = field(default_factory=lambda: secrets.token_hex(8))
    next_word: int = 1
    next_file: int = 1
    next_document: int = 1
    next_space: int = 1
    # Tokens ever added plus tokens ever removed.
    churn: int = 0
    # False from a change in the counts until the vectors have caught up.
    settled: bool = True
    # Whether the default space has been made; once dropped, it stays dropped.
    seeded: bool = False
    # The file's size and tokens when it last held no waste; a size of 0 means that it holds none now.
    compact_bytes: int = 0
    compact_tokens: int = 0
    # The folders that stored paths may be relative to: where the index has been. An empty one is unknown.
    homes: list[str] = field(default_factory=list)
    last_change: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.weight_scale = self.weight_scale or math.lcm(*range(1, min(self.window, _EXACT_DISTANCE) + 1))

    @property
    def rule(self) -> TokenRule:
        return TokenRule(self.tokens, self.language)

    def distance_weights(self) -> Array:
        """1/distance, scaled to whole numbers."""
        return np.rint(self.weight_scale / np.arange(1, self.window + 1)).astype(np.int64)


def load(session: Session) -> Settings:
    stored = session.rows("SELECT name, value FROM store_setting")
    return Settings(**{name: json.loads(value) for name, value in stored})


def save(session: Session, **values: object) -> None:
    rows = ", ".join(f"({quoted(name)}, {quoted(json.dumps(value))})" for name, value in values.items())
    session.run(f"DELETE FROM store_setting WHERE name IN ({', '.join(map(quoted, values))})")
    session.run(f"INSERT INTO store_setting VALUES {rows}")
