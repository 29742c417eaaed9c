"""Java's object serialisation, read as plain data: no class is looked up and nothing is run."""

import struct
from dataclasses import dataclass, field
from typing import Any

from lexspace.errors import InputError
from lexspace.text.binary import Cursor

MAGIC = b"\xac\xed\x00\x05"

_NULL, _REFERENCE, _CLASS, _OBJECT, _STRING, _ARRAY, _BLOCK, _END = (
    0x70,
    0x71,
    0x72,
    0x73,
    0x74,
    0x75,
    0x77,
    0x78,
)
_FIRST_HANDLE = 0x7E0000
_WRITES_MORE = 0x01
_PRIMITIVES = {"B": "b", "C": "H", "D": "d", "F": "f", "I": "i", "J": "q", "S": "h", "Z": "?"}
_DEEPEST = 40


@dataclass
class _Class:
    name: str
    # For the class and its ancestors, oldest first: the flags, and each field's type and name.
    levels: list[tuple[int, list[tuple[str, str]]]] = field(default_factory=list)


@dataclass(slots=True)
class Instance:
    """An object's fields, and whatever its class wrote after them."""

    fields: dict[str, Any] = field(default_factory=dict)
    extra: list[Any] = field(default_factory=list)


class _Stream:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._handles: list[Any] = []

    def _remembered(self, value: Any) -> Any:
        self._handles.append(value)
        return value

    def value(self, depth: int) -> Any:
        tag = self._cursor.take(1)[0]
        if depth > _DEEPEST:
            raise InputError("its objects are nested too deeply")
        if tag == _NULL:
            return None
        if tag == _REFERENCE:
            handle = self._cursor.number(">i") - _FIRST_HANDLE
            if not 0 <= handle < len(self._handles):
                raise InputError("it refers to an object that it does not hold")
            return self._handles[handle]
        if tag == _STRING:
            return self._remembered(self._cursor.java_string())
        if tag == _BLOCK:
            return self._cursor.take(self._cursor.number("B"))
        readers = {_CLASS: self._class, _OBJECT: self._object, _ARRAY: self._array}
        if tag not in readers:
            raise InputError(f"it holds an item of unknown type {tag:#x}")
        return readers[tag](depth + 1)

    def _until_end(self, depth: int) -> list[Any]:
        values = []
        while self._cursor.peek(1) != bytes([_END]):
            values.append(self.value(depth))
        self._cursor.take(1)
        return values

    def _class(self, depth: int) -> _Class:
        described: _Class = self._remembered(_Class(self._cursor.java_string()))
        flags = self._cursor.take(9)[-1]
        members = []
        for _ in range(self._cursor.number(">H")):
            members.append((chr(self._cursor.take(1)[0]), self._cursor.java_string()))
            if members[-1][0] not in _PRIMITIVES:
                self.value(depth)
        self._until_end(depth)
        parent = self.value(depth)
        described.levels = [*(parent.levels if isinstance(parent, _Class) else ()), (flags, members)]
        if len(described.levels) > _DEEPEST:
            raise InputError("its classes are nested too deeply")
        return described

    def _described(self, depth: int) -> _Class:
        described = self.value(depth)
        if not isinstance(described, _Class):
            raise InputError("an object in it has no class")
        return described

    def _object(self, depth: int) -> Instance:
        described = self._described(depth)
        instance: Instance = self._remembered(Instance())
        for flags, members in described.levels:
            for kind, name in members:
                instance.fields[name] = (
                    self._cursor.number(">" + _PRIMITIVES[kind]) if kind in _PRIMITIVES else self.value(depth)
                )
            if flags & _WRITES_MORE:
                instance.extra += self._until_end(depth)
        return instance

    def _array(self, depth: int) -> list[Any]:
        kind = self._described(depth).name[1:]
        items: list[Any] = self._remembered([])
        size = self._cursor.number(">i")
        if kind in _PRIMITIVES:
            data = self._cursor.take(size * struct.calcsize(_PRIMITIVES[kind]))
            items += struct.unpack(f">{size}{_PRIMITIVES[kind]}", data)
        else:
            items.extend(self.value(depth) for _ in range(size))
        return items


def read_object(cursor: Cursor) -> Any:
    cursor.take(len(MAGIC))
    return _Stream(cursor).value(0)
