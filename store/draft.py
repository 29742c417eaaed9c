"""The next state of the cache, while its writer makes it."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.store import batches, segments, vocabulary
from lexspace.store.batches import Batch
from lexspace.store.documents import PREFIX
from lexspace.store.rows import Rows
from lexspace.store.settings import Settings
from lexspace.store.shelf import Shelf
from lexspace.store.spaces import Space
from lexspace.store.state import Outline, State
from lexspace.store.strings import Strings
from lexspace.store.vocabulary import Tally

# Superseded rows are scanned along with live ones, so they are kept to this share.
_MOST_DEAD = 0.2


class Draft(State):
    """Each change shows at once in what the draft is then asked for."""

    def __init__(self, settings: Settings, outline: Outline, shelf: Shelf) -> None:
        super().__init__(deepcopy(settings), deepcopy(outline), shelf)

    def _changed(self, *parts: str) -> None:
        for part in parts:
            vars(self).pop(part, None)

    def enter_words(self, words: Strings, uses: Array) -> Array:
        """The id of each of some distinct words. New ones are numbered commonest first, which stores best."""
        ids = self.lexicon.find_all(words)
        new = np.flatnonzero(ids == 0)
        if len(new):
            new = new[np.argsort(-uses[new], kind="stable")]
            ids[new] = len(self.vocabulary) + np.arange(len(new))
            vocabulary.add_words(self.shelf, words.subset(new))
            self._changed("vocabulary")
            self.settings.next_word = len(self.vocabulary)
        return ids.astype(np.int32)

    def add_tally(self, tally: Tally) -> None:
        vocabulary.add_tally(self.shelf, tally)
        self._changed("vocabulary")

    def relation_numbers(self, names: list[str]) -> Array:
        known = self.outline.relations
        numbers = {name: number for number, name in enumerate(known)}
        found = [numbers.setdefault(name, len(numbers)) for name in names]
        known[:] = numbers
        return np.array(found, np.int32)

    def append(self, batch: Batch, mapper: Callable[..., Iterator[Any]] = map) -> None:
        batches.append(self.shelf, batch, mapper)
        self._changed("documents")

    def cover(self, most_tokens: int, mapper: Callable[..., Iterator[Any]] = map) -> None:
        """Make the documents that have been appended findable."""
        segments.cover(self.shelf, most_tokens, mapper)
        self._changed("segments")

    def kill(self, rows: Array) -> None:
        self.shelf.extend(PREFIX + "dead", rows)
        self._changed("documents")

    def renumber(self, rows: Array, numbers: Array) -> None:
        batches.renumber(self.shelf, rows, numbers)
        self._changed("documents")

    def set_paths(self, ids: Array, paths: Strings) -> None:
        """All files, in the order of their paths."""
        numbers = np.full(int(ids.max(initial=0)) + 2, len(ids), np.int32)
        numbers[ids] = np.arange(len(ids))
        self.shelf.put("files/", {**vars(paths), "numbers": numbers})
        self._changed("paths")

    def start_space(self, space: Space) -> None:
        """Add a space or start one afresh, with its basis and no rows."""
        self.shelf.drop(f"spaces/{space.id}/")
        self.shelf.put(f"spaces/{space.id}/basis/", space.basis)
        self.outline.spaces[space.name] = {"record": space.record()}
        self._clear_rows(space)

    def set_basis(self, space: Space, basis: Mapping[str, Array]) -> None:
        self.shelf.put(f"spaces/{space.id}/basis/", basis)
        self._changed("spaces")

    def _clear_rows(self, space: Space) -> None:
        self.shelf.drop(f"spaces/{space.id}/rows/")
        self.shelf.put(f"spaces/{space.id}/rows/", Rows.none().arrays())
        self.outline.spaces[space.name]["rows"] = Rows.__name__
        self._changed("spaces")

    def drop_space(self, space: Space) -> None:
        self.shelf.drop(f"spaces/{space.id}/")
        del self.outline.spaces[space.name]
        self._changed("spaces")

    def revise_rows(self, space: Space, parts: Iterator[Rows], gone: Array) -> Array:
        """Add rows in place of any that the same words had, and discard those that are `gone`. Gives the new slots."""
        prefix = f"spaces/{space.id}/rows/"
        before, added = self.shelf[prefix + "ids"], list[Array]()
        for rows in parts:
            if len(rows):
                if not len(before) and not added:
                    self.shelf.drop(prefix)
                    self.outline.spaces[space.name]["rows"] = type(rows).__name__
                added.append(rows.ids)
                for name, array in rows.arrays().items():
                    if name != "ids":
                        self.shelf.extend(prefix + name, array)
        if added or len(gone):
            kept = np.where(np.isin(before, np.concatenate([gone, *added]), kind="table"), 0, before)
            self.shelf.put(prefix, {"ids": np.concatenate([kept, *added]).astype(np.int32)})
            self._changed("spaces")
        return len(before) + np.arange(sum(map(len, added)))

    def tighten(self) -> None:
        """Copy the live rows of each space that has many superseded ones."""
        for space in list(self.spaces.values()):
            sizes = space.rows.weights()
            if sizes[space.rows.ids == 0].sum() > _MOST_DEAD * sizes.sum():
                self._clear_rows(space)
                self.revise_rows(space, space.rows.in_blocks(np.flatnonzero(space.rows.ids)), np.zeros(0, int))
