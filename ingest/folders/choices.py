"""The options that each file is read with: those named, over its own, over its folder's."""

import os
from collections.abc import Mapping

from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.request import Request
from lexspace.ingest.folders.scan import Found
from lexspace.store.files import FileRecord
from lexspace.text import archives, source
from lexspace.text.documents import ReadingOptions


def _inherited(folder: str, known: Mapping[str, ReadingOptions]) -> ReadingOptions:
    """The options of the nearest known folder, with the corpus that it gives to this one."""
    for above in scan.ancestry(folder):
        if options := known.get(above):
            first = folder[len(above) :].lstrip(os.sep).partition(os.sep)[0]
            if options.corpus_per_folder and first:
                return options._replace(corpus=scan.printable(first), corpus_per_folder=False)
            return options
    return ReadingOptions()


class Choices:
    def __init__(self, request: Request, catalogue: Catalogue) -> None:
        self._request = request
        self._catalogue = catalogue
        self._named = dict(request.named)
        if "metadata" in self._named:
            self._named["metadata"] = catalogue.paths.stored(self._named["metadata"])
        self._keeps_encoding: dict[str, bool] = {}
        self.folders = dict(catalogue.folders)
        for root in filter(archives.is_folder, request.roots):
            self._adopt(root)

    def _adopt(self, root: str) -> None:
        named, folders = dict(self._named), self.folders
        # A folder that holds UTF-8 too has no encoding that new files could safely take.
        records = self._catalogue.records.values()
        utf8 = (item.options.encoding == "utf-8" and self._catalogue.lies_in(item, {root}) for item in records)
        if "encoding" in named and (self._request.only is not None or any(utf8)):
            del named["encoding"]
        options = _inherited(root, folders)._replace(**named)
        for path in [path for path in folders if scan.is_under(path, root)]:
            folders[path] = folders[path]._replace(**named)
            if named.get("corpus_per_folder") and path != root:
                corpus = _inherited(path, {root: options}).corpus
                folders[path] = folders[path]._replace(corpus=corpus, corpus_per_folder=False)
        folders[root] = options

    def follow_rename(self, before: str, after: str) -> None:
        """A known folder whose files turn up under another name takes its options along."""
        known = self._catalogue.folders
        if before in known and after not in known:
            self.folders[after] = known[before]._replace(**self._named)
            if not os.path.exists(before):
                self.folders.pop(before, None)

    def _differs(self, encoding: str) -> bool:
        return bool(source.codec_for(encoding).name != self._named["encoding"])

    @property
    def kept_encodings(self) -> int:
        """How many files keep their encoding, though the command named another."""
        return sum(self._keeps_encoding.values())

    def _sound_encoding(self, item: Found, record: FileRecord | None) -> str | None:
        """The encoding that a file in a named folder has been read in without fault, if another is named."""
        if "encoding" not in self._named or item.path in self._request.roots:
            return None
        problem = self._catalogue.problems.get(item.path)
        # Almost any bytes can be read in a one-byte encoding, so only UTF-8 vouches for a file that is not in yet.
        earlier = record or (problem if problem and problem.options.encoding == "utf-8" else None)
        if not earlier or not self._differs(encoding := earlier.options.encoding):
            return None
        if item.path not in self._keeps_encoding:
            unchanged = record is not None and record.signature == item.signature
            self._keeps_encoding[item.path] = unchanged or source.decodes(item.path, encoding)
        return encoding if self._keeps_encoding[item.path] else None

    def options(self, item: Found, record: FileRecord | None, *, moved: bool = False) -> ReadingOptions:
        named = self._named
        # No signature marks a move whose reading was interrupted.
        moved = moved or bool(record and not record.signature)
        if record and not named and not moved:
            return record.options
        folder = os.path.dirname(item.met_at)
        inherited = _inherited(folder, self.folders)
        options = (record.options if record else inherited)._replace(**named)
        per_folder = any(self.folders[step].corpus_per_folder for step in scan.ancestry(folder) if step in self.folders)
        if per_folder and (not record or moved or named.get("corpus_per_folder")) and "corpus" not in named:
            options = options._replace(corpus=inherited.corpus)
        encoding = self._sound_encoding(item, record) or options.encoding
        return options._replace(corpus_per_folder=False, encoding=encoding)
