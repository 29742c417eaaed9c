"""What a command asks to have brought up to date."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lexspace import limits
from lexspace.errors import NotFoundError, UsageError, require_choice, require_range
from lexspace.ingest.folders import scan
from lexspace.text import archives, file_fields, source
from lexspace.text.reading import checked_options
from lexspace.text.words.rule import Tokens, language_code

# What these lead to depends on the process, so they are no name for a file.
_PASSING_NAMES = ("/dev", "/proc")


@dataclass
class Request:
    """All paths are resolved, but for the values of `roots`."""

    # Each file or folder, and the path through links by which it was named, or its own.
    roots: dict[str, str]
    # The reading options that the command named.
    named: Mapping[str, Any] = field(default_factory=dict)
    # The index's settings that it named.
    settings: Mapping[str, Any] = field(default_factory=dict)
    prune: bool = False
    # A watcher does not retry unchanged bad files, nor bring back removed ones.
    watching: bool = False
    # For a watcher: look at these paths only, and leave those alone.
    only: Collection[str] | None = None
    busy: Collection[str] = ()

    def scope(self) -> set[str]:
        """The places to look at. A root that was named through a link is also that link."""
        if self.only is not None:
            return set(map(scan.printable, self.only))
        return {scan.printable(path) for root in self.roots.items() for path in (root[0], scan.as_link(root[1]))}

    def route(self, item: scan.Found) -> str:
        """The path through links by which a file was reached, or nothing if it was met under its own name."""
        root = next((step for step in scan.ancestry(item.met_at) if step in self.roots), None)
        route = self.roots[root] + item.met_at[len(root) :] if root else item.met_at
        return "" if route == item.path else route


def _roots(paths: Iterable[source.FilePath]) -> dict[str, str]:
    roots = {}
    for path in paths:
        resolved, typed = os.path.realpath(path), os.path.abspath(path)
        is_name = os.path.realpath(scan.printable(typed)) == resolved and not scan.is_within(typed, _PASSING_NAMES)
        roots[resolved] = typed if is_name else resolved
    return roots


def require_readable(paths: Collection[source.FilePath], options: Mapping[str, Any]) -> None:
    """Refuse what `ingest` would otherwise pass over."""
    for path in paths:
        if not os.path.exists(path):
            if scan.signature_at(os.path.realpath(path)):
                continue
            raise NotFoundError(f"There is no file or folder {os.fspath(path)}. Nothing was changed.")
        if not os.path.isdir(path) and not os.path.isfile(os.path.realpath(path)):
            raise UsageError(
                f"{os.fspath(path)} is a pipe or a device. Give it to `lexspace add -`, or save it to a file."
            )
    if options.get("corpus_per_folder") and not any(map(archives.is_folder, paths)):
        raise UsageError("--corpus-per-folder names corpora after subfolders. Name the folder that holds them.")


def chosen_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    require_range("--window", 1 if options.get("window") is None else options["window"], 1, limits.WINDOW)
    require_choice("--tokens", options.get("tokens") or "words", Tokens)
    chosen = {name: options[name] for name in ("window", "tokens") if options.get(name) is not None}
    return chosen if options.get("language") is None else {**chosen, "language": language_code(options["language"])}


def request_for(paths: Iterable[source.FilePath], options: Mapping[str, Any]) -> Request:
    """Check a command's options."""
    named = checked_options(options)
    if "name_fields" in named:
        file_fields.name_pattern(named["name_fields"])
    if "metadata" in named:
        if not os.path.isfile(named["metadata"]):
            raise NotFoundError(f"There is no table {os.fspath(named['metadata'])}. Nothing was changed.")
        named["metadata"] = os.path.realpath(named["metadata"])
    if "corpus" in named:
        if "corpus_per_folder" in named:
            raise UsageError("Give --corpus or --corpus-per-folder, not both.")
        named["corpus_per_folder"] = False
    return Request(_roots(paths), named, chosen_settings(options), options.get("prune", False))
