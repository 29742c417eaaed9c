"""The read cache's files: arrays that only grow, and a manifest that says how much of each is published."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.store import array_files, drafts, permissions
from lexspace.store.array_files import Entry
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import Settings
from lexspace.store.spaces import Space

MANIFEST = "manifest.json"
_VERSION = 2
_DERIVED = ".derived"
# Superseded rows are scanned along with live ones, so they are kept to this share.
_MOST_DEAD = 0.2


def _checksum(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps({**manifest, "checksum": _VERSION}).encode()).hexdigest()


def _write_json(path: Path, value: object) -> None:
    with open(path, "w", opener=permissions.opener) as file:
        file.write(json.dumps(value))


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    draft = folder / "manifest.draft"
    _write_json(draft, {**manifest, "checksum": _checksum(manifest)})
    draft.replace(folder / MANIFEST)


def _entries(lexicon: Mapping[str, Entry], spaces: Mapping[str, Any]) -> Iterator[Entry]:
    yield from lexicon.values()
    for item in spaces.values():
        yield from (item["ids"], *item["arrays"].values(), *item["fields"].values())


def _delete_unused(folder: Path, used: set[str]) -> None:
    for path in folder.iterdir():
        if path.suffix in (array_files.SUFFIX, _DERIVED) and path.name not in used:
            path.unlink(missing_ok=True)


@dataclass
class Published:
    """One state of the index, in memory or mapped into it. It stays whole however many updates follow."""

    # The index file's, when this state was last known to be the file's own.
    signature: list[int]
    settings: Settings
    catalogue: dict[str, Any]
    lexicon: Lexicon
    spaces: dict[str, Held]
    # Neither is there for a state that could not be written down.
    folder: Path | None = None
    manifest: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def open(folder: Path) -> Published | None:
        """None if the cache is missing, plainly damaged or another release's."""
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["checksum"] != _checksum(manifest):
                return None
            spaces = {
                name: Held(
                    Space(**item["space"]),
                    array_files.load_all(folder, item["arrays"]),
                    Rows(array_files.load(folder, item["ids"]), array_files.load_all(folder, item["fields"])),
                )
                for name, item in manifest["spaces"].items()
            }
            lexicon = Lexicon(**array_files.load_all(folder, manifest["lexicon"]))
            settings = Settings(**manifest["settings"])
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return Published(manifest["signature"], settings, manifest["catalogue"], lexicon, spaces, folder, manifest)

    def _entries(self) -> list[Entry]:
        return list(_entries(self.manifest["lexicon"], self.manifest["spaces"]))

    def is_intact(self) -> bool:
        """Whether every byte is as it was written."""
        return self.folder is None or all(array_files.is_intact(self.folder, entry) for entry in self._entries())

    def delete_the_rest(self) -> None:
        """Delete what queries have derived, and what an update that failed had written."""
        if self.folder:
            _delete_unused(self.folder, {entry["file"] for entry in self._entries()})

    def derived(self, key: object, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        """Arrays that a query works out from this state, kept for other processes until the next update."""
        if (folder := self.folder) is None:
            return compute()
        path = folder / (hashlib.sha256(repr((self.settings.stamp, key)).encode()).hexdigest()[:16] + _DERIVED)
        with suppress(OSError, ValueError):
            return array_files.load_all(folder, json.loads(path.read_bytes()))
        arrays = compute()
        with suppress(OSError):
            if shutil.disk_usage(folder).free > 2 * sum(array.nbytes for array in arrays.values()):
                entries = array_files.write_all(folder, arrays)
                for entry in entries.values():
                    drafts.sync(folder / entry["file"])
                _write_json(path, entries)
        return arrays


class Draft:
    """The next state of the cache. Only for the holder of the writer's lock."""

    def __init__(self, folder: Path, base: Published | None) -> None:
        self._folder = folder
        self._items: dict[str, dict[str, Any]] = deepcopy(base.manifest["spaces"]) if base else {}
        self._lexicon: dict[str, Entry] = base.manifest["lexicon"] if base else {}
        self._ids = {name: held.rows.ids for name, held in base.spaces.items()} if base else {}

    def names(self) -> list[str]:
        return list(self._items)

    def space(self, name: str) -> Space:
        return Space(**self._items[name]["space"])

    def held(self, name: str) -> Held:
        item = self._items[name]
        rows = Rows(self._ids[name], array_files.load_all(self._folder, item["fields"]))
        return Held(self.space(name), array_files.load_all(self._folder, item["arrays"]), rows)

    def reset(self, space: Space, arrays: Mapping[str, Array]) -> None:
        """Start a space afresh, with no rows."""
        self._items[space.name] = {"space": vars(space), "fields": {}}
        self.set_arrays(space.name, arrays)
        self._ids[space.name] = np.zeros(0, np.int32)

    def set_arrays(self, name: str, arrays: Mapping[str, Array]) -> None:
        self._items[name]["arrays"] = array_files.write_all(self._folder, arrays)

    def drop(self, name: str) -> None:
        del self._items[name], self._ids[name]

    def discard(self, name: str, ids: Array) -> None:
        self._items[name].pop("ids", None)
        self._ids[name] = np.where(np.isin(self._ids[name], ids, kind="table"), 0, self._ids[name])

    def put(self, name: str, rows: Rows) -> None:
        """Add rows, in place of any that the same words had."""
        self.discard(name, rows.ids)
        fields = self._items[name]["fields"]
        for key, array in rows.fields.items():
            fields[key] = array_files.extend(self._folder, fields.get(key), array)
        self._ids[name] = np.concatenate([self._ids[name], rows.ids.astype(np.int32)])

    def set_lexicon(self, lexicon: Lexicon) -> None:
        self._lexicon = array_files.write_all(self._folder, lexicon.arrays())

    def publish(
        self, settings: Settings, catalogue: Mapping[str, Any], signature: list[int], *, tight: bool = False
    ) -> None:
        """Switch readers to this state in one step, and delete the files that it does not use.

        With `tight`, no superseded row is left in the files that it does use.
        """
        for name, item in self._items.items():
            self._tighten(name, -1 if tight else _MOST_DEAD)
            if "ids" not in item:
                item["ids"] = array_files.extend(self._folder, None, self._ids[name])
        used = {entry["file"] for entry in _entries(self._lexicon, self._items)}
        for name in used:
            drafts.sync(self._folder / name)
        manifest = {"signature": signature, "settings": vars(settings), "catalogue": catalogue}
        write_manifest(self._folder, {**manifest, "lexicon": self._lexicon, "spaces": self._items})
        _delete_unused(self._folder, used)

    def abandon(self) -> None:
        """Give back the disk that this draft has taken."""
        if published := Published.open(self._folder):
            published.delete_the_rest()
        else:
            _delete_unused(self._folder, set())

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
    drafts.sweep(folder)
    for path in folder.glob("scratch-*"):
        shutil.rmtree(path, ignore_errors=True)
    for path in folder.glob("spill-*"):
        try:
            os.kill(int(path.name.removeprefix("spill-")), 0)
        except ProcessLookupError:
            shutil.rmtree(path, ignore_errors=True)
        except (PermissionError, ValueError):
            continue
