"""Records as documents: which fields hold the text, which the id, and which are kept."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text import fields
from lexspace.text.documents import Document, ReadingOptions
from lexspace.text.omissions import Omissions

_ID_NAMES = ("id", "_id")
_SAMPLE_ITEMS = 10


def find_name(names: Iterable[str], wanted: str) -> str | None:
    """The name as it is given, or else in another case or with spaces around it."""
    alike = [name for name in names if name.strip().lower() == wanted.strip().lower()]
    return wanted if wanted in alike else next(iter(alike), None)


def listed(names: Iterable[str], option: str) -> list[str]:
    """The names in an option such as `title,body`, unless all of it is one name."""
    return [option] if find_name(names, option) else [name.strip() for name in option.split(",") if name.strip()]


def text_names(names: list[str], field: str | None) -> list[str]:
    """The fields that hold the text; none if one is lacking."""
    found = [find_name(names, wanted) or "" for wanted in listed(names, field or "text")]
    return found if all(found) else []


def unclear(names: list[str], field: str | None, note: str = "") -> InputError:
    lacking = next((name for name in listed(names, field or "text") if not find_name(names, name)), field or "text")
    shown = ", ".join(name[:40] for name in names[:30])
    return InputError(f"has no field {lacking!r}. Its fields are: {shown}. Choose one with --field{note}.")


def names_in(records: Iterable[object], prefix: str = "") -> list[str]:
    """The names that some records use. One inside an object follows the object's, after a full stop."""
    names: dict[str, None] = {}
    for record in records:
        for name, value in record.items() if isinstance(record, Mapping) else ():
            names[f"{prefix}{name}"] = None
            if isinstance(value, dict | list) and prefix.count(".") < 8:
                inner = value[:_SAMPLE_ITEMS] if isinstance(value, list) else [value]
                names.update(dict.fromkeys(names_in(inner, f"{prefix}{name}.")))
    return list(names)


def reach(record: Mapping[str, Any], name: str) -> Any:
    """`a.b` is the `b` of the object `a`, or of each object in the list `a`."""
    if name in record or "." not in name:
        return record.get(name)
    outer, _, inner = name.partition(".")
    value = record.get(outer)
    if isinstance(value, list):
        return [found for item in value if isinstance(item, Mapping) and (found := reach(item, inner)) is not None]
    return reach(value, inner) if isinstance(value, Mapping) else None


def chosen(own: Mapping[str, Any], option: str) -> dict[str, Any]:
    """The fields that `--meta` names."""
    return {name: own[name] for wanted in listed(own, option) if (name := find_name(own, wanted))}


class BadRecordError(InputError):
    """One record cannot be a document."""


def _as_texts(value: object) -> list[str]:
    if isinstance(value, Mapping):
        raise BadRecordError("an object in place of text; name a field inside it, as in body.text")
    if isinstance(value, list | tuple | np.ndarray):
        # Chat exports give a formatted message as its pieces, some of which are objects.
        pieces = [item.get("text", item) if isinstance(item, Mapping) else item for item in value]
        is_one_message = any(isinstance(item, Mapping) and "type" in item for item in value)
        texts = [text for piece in pieces for text in _as_texts(piece)]
        return ["".join(texts)] if is_one_message else texts
    return [value] if isinstance(value, str) else [text] if (text := fields.as_id(value)) else []


class Schema:
    """How the records of one file or stream become documents. `names` are those that its first records use."""

    def __init__(self, names: list[str], text: list[str], options: ReadingOptions, omitted: Omissions) -> None:
        self.text = text
        self.ids = [find_name(names, name) or name for name in ([options.id] if options.id else _ID_NAMES)]
        named = [] if options.meta is None else listed(names, options.meta)
        self._kept = None if options.meta is None else [find_name(names, name) or name for name in named]
        self._omitted = omitted
        # The fields that are kept by default. The text's and the id's are barred from the start.
        self._admitted: dict[str, bool] = dict.fromkeys(text, False)
        for name in [*text, *named, *filter(None, [options.id])]:
            if names and not find_name(names, name):
                omitted.add_doubt(f"its first records have no field {name!r}")

    def wants(self, name: str) -> bool:
        return name not in self.text if self._kept is None else name in self._kept

    def _admit(self, name: str) -> bool:
        if len(self._admitted) >= limits.FIELDS + len(self.text):
            self._omitted.add_doubt(f"only the first {limits.FIELDS} fields are kept; choose others with --meta")
            return False
        return self._admitted.setdefault(name, isinstance(name, str) and bool(name.strip()))

    def _fields(self, record: Mapping[str, Any], id_name: str | None) -> dict[str, Any]:
        if self._kept is not None:
            named = ((name, fields.as_field(reach(record, name), limits.RECORD_CHARACTERS)) for name in self._kept)
            return {name: value for name, value in named if value is not None}
        kept, admitted, most = {}, self._admitted, limits.FIELD_CHARACTERS
        for name, value in record.items():
            if name != id_name and (admitted.get(name) or (name not in admitted and self._admit(name))):
                # The commonest two cases are settled here, as this runs for every field of every record.
                is_plain = type(value) is int or (type(value) is str and len(value) <= most)
                if is_plain or (value := fields.as_field(value, most)) is not None:
                    kept[name] = value
        return kept

    def _text(self, record: Mapping[str, Any]) -> str:
        if len(self.text) == 1 and type(text := record.get(self.text[0])) is str:
            return text
        values = [reach(record, name) for name in self.text]
        # Among several fields, a title may be a number. Any may be a list of paragraphs.
        is_text = len(values) > 1 or isinstance(values[0], str | list | tuple | np.ndarray | Mapping)
        parts = [part for value in values for part in _as_texts(value)] if is_text else []
        if not parts:
            raise BadRecordError(f"no text in {', '.join(map(repr, self.text))}")
        return "\n".join(filter(None, parts))

    def document(self, number: int, record: object) -> Document:
        """A record is a mapping, or just a text."""
        if isinstance(record, str):
            return Document(number, record)
        if type(record) is not dict and not isinstance(record, Mapping):
            raise BadRecordError(f"no text in {', '.join(map(repr, self.text))}")
        for name in self.ids:
            value = reach(record, name)
            if value is not None and (own := str(value) if type(value) in (str, int) else fields.as_id(value)):
                return Document(number, self._text(record), own, self._fields(record, name))
        return Document(number, self._text(record), None, self._fields(record, None))


def require_text(*texts: str) -> None:
    """JSON and Python can both spell half of a character, which no file or database can hold."""
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise BadRecordError("half of a surrogate pair") from None
