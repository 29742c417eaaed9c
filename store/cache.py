"""The read cache's files: arrays that only grow, and a manifest that says how much of each is published."""

from __future__ import annotations

import hashlib
import json
import math
import mmap
import os
import secrets
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from lexspace.arrays import Array
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import Settings
from lexspace.store.spaces import Space

MANIFEST = "manifest.json"
_VERSION = 1
# Superseded rows are scanned along with live ones, so they are kept to this share.
_MOST_DEAD = 0.2


class Entry(TypedDict):
    file: str
    dtype: str
    shape: list[int]


def _mapped(folder: Path, entry: Entry) -> Array:
    if 0 in entry["shape"]:
        return np.zeros(entry["shape"], entry["dtype"])
    with (folder / entry["file"]).open("rb") as file:
        size = math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize
        return np.ndarray(entry["shape"], entry["dtype"], mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ))


def _all_mapped(folder: Path, entries: Mapping[str, Entry]) -> dict[str, Array]:
    return {name: _mapped(folder, entry) for name, entry in entries.items()}


def _extended(folder: Path, entry: Entry | None, array: Array) -> Entry:
    """Write after the entry's end, where no reader looks, or into a new file."""
    entry = entry or Entry(file=f"{secrets.token_hex(8)}.array", dtype=array.dtype.str, shape=[0, *array.shape[1:]])
    with (folder / entry["file"]).open("ab") as file:
        file.truncate(math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize)
        file.write(np.ascontiguousarray(array, entry["dtype"]).reshape(-1).data)
    return Entry(file=entry["file"], dtype=entry["dtype"], shape=[entry["shape"][0] + len(array), *array.shape[1:]])


def _all_written(folder: Path, arrays: Mapping[str, Array]) -> dict[str, Entry]:
    return {name: _extended(folder, None, array) for name, array in arrays.items()}


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    draft = folder / "manifest.draft"
    draft.write_text(json.dumps(manifest))
    draft.replace(folder / MANIFEST)


class Published:
    """One state of the index, mapped into memory. It stays whole however many updates follow."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if self.manifest["version"] != _VERSION:
            raise ValueError("another release's cache")
        self.settings = Settings(**self.manifest["settings"])
        self.catalogue: dict[str, Any] = self.manifest["catalogue"]
        self.lexicon = Lexicon(**_all_mapped(folder, self.manifest["lexicon"]))
        self.spaces = {
            name: Held(
                Space(**item["space"]),
                _all_mapped(folder, item["arrays"]),
                Rows(_mapped(folder, item["ids"]), _all_mapped(folder, item["fields"])),
            )
            for name, item in self.manifest["spaces"].items()
        }

    def derived(self, key: object, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        """Arrays that a query works out from this state, kept for other processes until the next update."""
        name = hashlib.sha256(repr((self.settings.stamp, key)).encode()).hexdigest()[:16]
        path = self.folder / f"{name}.derived"
        with suppress(OSError, ValueError):
            return _all_mapped(self.folder, json.loads(path.read_bytes()))
        arrays = compute()
        with suppress(OSError):
            entries = _all_written(self.folder, arrays)
            _flush(self.folder, {entry["file"] for entry in entries.values()})
            path.write_text(json.dumps(entries))
        return arrays


def _flush(folder: Path, names: set[str]) -> None:
    for name in names:
        with (folder / name).open("rb") as file:
            os.fsync(file.fileno())


class Draft:
    """The next state of the cache. Only for the holder of the writer's lock."""

    def __init__(self, folder: Path, base: Published | None) -> None:
        self._folder = folder
        self._items: dict[str, dict[str, Any]] = deepcopy(base.manifest["spaces"]) if base else {}
        self._lexicon: dict[str, Entry] = base.manifest["lexicon"] if base else {}
        self._ids = {name: held.rows.ids for name, held in base.spaces.items()} if base else {}

    def names(self) -> list[str]:
        return list(self._items)

    def held(self, name: str) -> Held:
        item = self._items[name]
        rows = Rows(self._ids[name], _all_mapped(self._folder, item["fields"]))
        return Held(Space(**item["space"]), _all_mapped(self._folder, item["arrays"]), rows)

    def reset(self, space: Space, arrays: Mapping[str, Array]) -> None:
        """Start a space afresh, with no rows."""
        self._items[space.name] = {"space": vars(space), "fields": {}}
        self.set_arrays(space.name, arrays)
        self._ids[space.name] = np.zeros(0, np.int32)

    def set_arrays(self, name: str, arrays: Mapping[str, Array]) -> None:
        self._items[name]["arrays"] = _all_written(self._folder, arrays)

    def drop(self, name: str) -> None:
        del self._items[name], self._ids[name]

    def discard(self, name: str, ids: Array) -> None:
        self._items[name].pop("ids", None)
        self._ids[name] = np.where(np.isin(self._ids[name], ids, kind="table"), 0, self._ids[name])

    def put(self, name: str, rows: Rows) -> None:
        """Add rows, in place of any that the same words had."""
        self.discard(name, rows.ids)
        fields = self._items[name]["fields"]
        for field, array in rows.fields.items():
            fields[field] = _extended(self._folder, fields.get(field), array)
        self._ids[name] = np.concatenate([self._ids[name], rows.ids.astype(np.int32)])

    def set_lexicon(self, lexicon: Lexicon) -> None:
        self._lexicon = _all_written(self._folder, lexicon.arrays())

    def publish(
        self, settings: Settings, catalogue: Mapping[str, Any], signature: list[int], *, tight: bool = False
    ) -> None:
        """Switch readers to this state in one step, and delete the files that it does not use.

        With `tight`, no superseded row is left in the files that it does use.
        """
        entries = list(self._lexicon.values())
        for name, item in self._items.items():
            self._tighten(name, -1 if tight else _MOST_DEAD)
            if "ids" not in item:
                item["ids"] = _extended(self._folder, None, self._ids[name])
            entries += [item["ids"], *item["arrays"].values(), *item["fields"].values()]
        used = {entry["file"] for entry in entries}
        _flush(self._folder, used)
        manifest = {
            "version": _VERSION,
            "signature": signature,
            "settings": vars(settings),
            "catalogue": catalogue,
        }
        write_manifest(self._folder, {**manifest, "lexicon": self._lexicon, "spaces": self._items})
        for path in self._folder.iterdir():
            if path.suffix in (".array", ".derived") and path.name not in used:
                path.unlink(missing_ok=True)

    def _tighten(self, name: str, most_dead: float) -> None:
        rows = self.held(name).rows
        sizes = rows.fields.get("sizes", np.ones(len(rows)))
        if sizes[rows.ids == 0].sum() >= most_dead * sizes.sum() and len(rows):
            self._items[name]["fields"], self._ids[name] = {}, np.zeros(0, np.int32)
            self._items[name].pop("ids", None)
            for part in rows.in_blocks(np.flatnonzero(rows.ids)):
                self.put(name, part)


def remove_leftovers(folder: Path) -> None:
    """Delete what killed writers and killed queries left behind."""
    for path in folder.glob("scratch-*"):
        shutil.rmtree(path, ignore_errors=True)
    for path in folder.glob("spill-*"):
        try:
            os.kill(int(path.name.removeprefix("spill-")), 0)
        except ProcessLookupError:
            shutil.rmtree(path, ignore_errors=True)
        except (PermissionError, ValueError):
            continue
