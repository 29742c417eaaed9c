"""Index-wide settings and counters."""

import json
import math
import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

from lexspace.store.session import Session

TokenRule = Literal["words", "whitespace"]

# Beyond this distance a common multiple would overflow the sums, so 1/distance is rounded to 8 digits.
_EXACT_DISTANCE = 20


@dataclass
class Settings:
    window: int = 10
    tokens: TokenRule = "words"
    weight_scale: int = 0
    # Random, and new with every commit: it ties the read cache to one state of one file.
    stamp: str = field(default_factory=lambda: secrets.token_hex(8))
    next_word: int = 1
    next_file: int = 1
    next_space: int = 1
    # Tokens ever added plus tokens ever removed.
    moved: int = 0
    # False from a change in the counts until the vectors have caught up.
    settled: bool = True
    # Whether the default space has been made; once dropped, it stays dropped.
    seeded: bool = False
    # The file's size and tokens when it last held no waste; a size of 0 means that it holds none now.
    compact_bytes: int = 0
    compact_tokens: int = 0
    # The folder that stored paths are relative to: where the index was at its last ingest, if that is known.
    home: str = ""
    last_change: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.weight_scale = self.weight_scale or math.lcm(*range(1, min(self.window, _EXACT_DISTANCE) + 1))


def load(session: Session) -> Settings:
    stored = session.rows("SELECT name, value FROM store_setting")
    return Settings(**{name: json.loads(value) for name, value in stored})


def save(session: Session, **values: object) -> None:
    names, encoded = list(values), [json.dumps(value) for value in values.values()]
    session.run("DELETE FROM store_setting WHERE list_contains(?, name)", names)
    session.run("INSERT INTO store_setting SELECT unnest(?), unnest(?)", names, encoded)
