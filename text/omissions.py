"""What had to be left out of a file that was otherwise read, and what was in doubt."""

from lexspace import limits
from lexspace.errors import InputError, counted

_LISTED = 10


class Omissions:
    def __init__(self) -> None:
        self.records = 0
        self.words = 0
        # The line of a last record that is still being written.
        self.waiting_line = 0
        self._first_records: list[str] = []
        self._first_word = ""
        self._doubts: list[str] = []

    def add_record(self, place: str, reason: str) -> None:
        self.records += 1
        if len(self._first_records) < _LISTED:
            self._first_records.append(f"{place} ({reason})")

    @property
    def first_record(self) -> str:
        return self._first_records[0]

    def add_word(self, word: str) -> None:
        self.words += 1
        self._first_word = self._first_word or word[:30]

    def add_doubt(self, doubt: str) -> None:
        if len(self._doubts) < _LISTED and doubt not in self._doubts:
            self._doubts.append(doubt)

    def refuse_if_most(self, good_records: int) -> None:
        if self.records > good_records:
            raise InputError(f"is mostly malformed; {self}")

    @property
    def outcome(self) -> str:
        """What `status` calls the file; empty if all of it went in."""
        if self.records or self.words:
            return "partial"
        return "waiting" if self.waiting_line else "unclear" if self._doubts else ""

    def __str__(self) -> str:
        parts = []
        if self.records:
            more = f" and {self.records - _LISTED:,} more" if self.records > _LISTED else ""
            parts.append(f"{counted(self.records, 'bad record')} left out: {', '.join(self._first_records)}{more}")
        if self.words:
            parts.append(
                f"{counted(self.words, 'word')} longer than the limit of {limits.TOKEN_CHARACTERS:,} characters "
                f"left out: {self._first_word}..."
            )
        if self.waiting_line:
            parts.append(f"line {self.waiting_line} is not a whole record yet, and waits for its end")
        return "; ".join([*parts, *self._doubts])
