"""The `cdt` kind. Only the context vocabularies are fixed here; kets and operators follow from the stored arcs."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Any, ClassVar

import numpy as np

from lexspace import limits
from lexspace.errors import InputError, UsageError, require_choice, require_range
from lexspace.numeric.arrays import count_distinct
from lexspace.spaces.base import Design, Fitted, Kind, option
from lexspace.spaces.cdt import modes
from lexspace.spaces.cdt.project import read_project
from lexspace.spaces.job import Job
from lexspace.spaces.scorers import Scorer
from lexspace.store.lexicon import hash_words
from lexspace.store.parses import Parses
from lexspace.store.selection import Selection
from lexspace.store.spaces import GIVEN, Space
from lexspace.text import source
from lexspace.text.words import folding, lists
from lexspace.text.words.rule import TokenRule

_STOPLIST = GIVEN + "stoplist"
# Context words in each mode, the constant δ, and the entries kept: ours, and CDT's for a project of its own.
_OURS = (2000, 2.0, 1000)
_CDT_DELTA, _CDT_ENTRIES = 10.0, 1000


def choose_contexts(rankings: list[list[int]], barred: set[int], size: int) -> list[int]:
    """The labels take turns to offer their next lemma; an offer that is barred or taken uses up the turn."""
    chosen: dict[int, None] = {}
    for offers in zip_longest(*rankings):
        for lemma in offers:
            if lemma is not None and lemma not in barred:
                chosen[lemma] = None
                if len(chosen) == size:
                    return list(chosen)
    return list(chosen)


class Cdt(Kind):
    preferred_for: ClassVar = {"operators": 2}

    @dataclass
    class Options:
        dimensions: int | None = option(None, "context words in each mode.")
        space_file: source.FilePath | None = option(None, "take modes and settings from a CDT project's space.txt.")
        labels: modes.Labels = option("auto", "the relation labels of the parser.")
        stoplist: source.FilePath | None = option(None, "a file of lemmas that may not be context words.")
        delta: float | None = option(None, "the constant added to each association.")
        entries: int | None = option(None, "entries kept in each operator.")

    def design(self, options: Options, rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
        require_choice("--labels", options.labels, modes.Labels)
        (dimensions, delta, entries), stoplist = _OURS, options.stoplist
        settings: dict[str, Any] = {"labels": options.labels}
        if options.space_file is not None:
            if options.labels != "auto":
                raise UsageError("Give --space-file or --labels, not both: a space file lists its own labels.")
            project = read_project(options.space_file)
            dimensions, delta, entries = project.dimensions, _CDT_DELTA, _CDT_ENTRIES
            settings, stoplist = {"labels": "given", "modes": project.modes}, stoplist or project.stoplist
            require_range("The number of modes", len(project.modes), 1, limits.CDT_MODES)
            labels = [label for labels in project.modes.values() for label in labels]
            if len(set(labels)) != len(labels):
                raise InputError(f"{options.space_file} lists the label {max(labels, key=labels.count)!r} twice.")
        settings |= {
            "delta": delta if options.delta is None else options.delta,
            "entries": entries if options.entries is None else options.entries,
        }
        dimensions = dimensions if options.dimensions is None else options.dimensions
        require_range("--dimensions", dimensions, 1, limits.CDT_DIMENSIONS)
        require_range("--entries", settings["entries"], 1, limits.CDT_ENTRIES)
        require_range("--delta", settings["delta"], -100, 100)
        basis = {}
        if stoplist is not None:
            basis[_STOPLIST] = hash_words([folding.lemma(line, rule) for line in lists.entries(stoplist)])
        return Design(Space(dimensions, settings, min_count=1, basis=basis))

    def fit(self, job: Job, parses: Parses) -> Fitted:
        space, lexicon = job.space, job.lexicon
        if not (relations := parses.relation_counts()):
            raise InputError("A cdt space needs parsed text. Ingest CoNLL-U, CoNLL-X or CDT files first.")
        family = modes.likeliest_family(relations) if space.settings["labels"] == "auto" else space.settings["labels"]
        table: dict[str, list[str]] = space.settings["modes"] if family == "given" else modes.built_in(family)
        edges = parses.edges(*modes.label_numbers(table, parses.relations))
        keys, counts = count_distinct(edges.group * len(lexicon) + edges.neighbour)
        labels, lemmas = np.divmod(keys, len(lexicon))
        distinct, places = np.unique(lemmas, return_inverse=True)
        order = np.lexsort((-np.argsort(lexicon.alphabetical(distinct))[places], -counts, labels))
        bounds = np.searchsorted(labels[order], np.arange(sum(map(len, table.values())) + 1))
        rankings = iter([lemmas[order[start:stop]].tolist() for start, stop in pairwise(bounds)])
        allowed = job.admitted(distinct)
        allowed = allowed[~np.isin(lexicon.hashes[allowed], space.basis.get(_STOPLIST, np.zeros(0, np.uint64)))]
        barred = set(np.setdiff1d(distinct, allowed).tolist())
        # Hashes, because a word that leaves the index and comes back may have a new id.
        vocabularies = np.zeros((len(table), space.dimensions), np.uint64)
        for mode, own in enumerate(table.values()):
            chosen = choose_contexts([next(rankings) for _ in own], barred, space.dimensions)
            vocabularies[mode, : len(chosen)] = lexicon.hashes[np.array(chosen, int)]
        return Fitted({"vocabularies": vocabularies}, settings={"modes": table})

    def scorer(self, space: Space, selection: Selection) -> Scorer:
        from lexspace.spaces.cdt.scoring import CdtScorer

        return CdtScorer(space, selection)

    def size(self, space: Space, selection: Selection) -> None:
        """Its words would have to be worked out."""
