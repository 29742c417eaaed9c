"""The `cdt` kind. Only the context vocabularies are fixed here; kets and operators follow from the stored arcs."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import InputError, UsageError, require_choice, require_range
from lexspace.numeric.arrays import Array
from lexspace.spaces.base import Design, Fit, Job, Kind, options_of
from lexspace.spaces.cdt import modes
from lexspace.spaces.cdt.project import read_project
from lexspace.store import arcs
from lexspace.store.lexicon import hash_words
from lexspace.store.rows import Held
from lexspace.store.settings import TokenRule
from lexspace.store.spaces import GIVEN
from lexspace.text import source, tokeniser

_STOPLIST = GIVEN + "stoplist"
# Context words in each mode, the constant δ, and the entries kept: ours, and CDT's for a project of its own.
_OURS = (2000, 2.0, 1000)
_CDT_DELTA, _CDT_ENTRIES = 10.0, 1000


@dataclass
class Options:
    dimensions: int | None = None
    space_file: source.FilePath | None = None
    labels: modes.Labels = "auto"
    stoplist: source.FilePath | None = None
    delta: float | None = None
    entries: int | None = None


def numbered_labels(table: Mapping[str, list[str]], relations: list[str]) -> arcs.Groups:
    """Gives each relation the number of its label, downward and upward, counting through all modes' labels."""
    numbers = {label: number for number, label in enumerate(label for labels in table.values() for label in labels)}
    down, up = (
        [numbers.get(modes.label_for(name, mark, numbers) or "", -1) for name in relations]
        for mark in ("", modes.INVERSE)
    )
    return arcs.Groups(relations, down, up)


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
    shape = "none"

    def design(self, options: Mapping[str, Any], rule: TokenRule, spaces: Mapping[str, Held]) -> Design:
        chosen = options_of("cdt", Options, options)
        require_choice("--labels", chosen.labels, modes.Labels)
        (dimensions, delta, entries), stoplist = _OURS, chosen.stoplist
        settings: dict[str, Any] = {"labels": chosen.labels}
        if chosen.space_file is not None:
            if chosen.labels != "auto":
                raise UsageError("Give --space-file or --labels, not both: a space file lists its own labels.")
            project = read_project(chosen.space_file)
            dimensions, delta, entries = project.dimensions, _CDT_DELTA, _CDT_ENTRIES
            settings, stoplist = {"labels": "given", "modes": project.modes}, stoplist or project.stoplist
            require_range("The number of modes", len(project.modes), 1, limits.CDT_MODES)
            labels = [label for labels in project.modes.values() for label in labels]
            if len(set(labels)) != len(labels):
                raise InputError(f"{chosen.space_file} lists the label {max(labels, key=labels.count)!r} twice.")
        settings |= {
            "delta": delta if chosen.delta is None else chosen.delta,
            "entries": entries if chosen.entries is None else chosen.entries,
        }
        design = Design(dimensions if chosen.dimensions is None else chosen.dimensions, settings, min_count=1)
        require_range("--dimensions", design.dimensions, 1, limits.CDT_DIMENSIONS)
        require_range("--entries", settings["entries"], 1, limits.CDT_ENTRIES)
        require_range("--delta", settings["delta"], -100, 100)
        if stoplist is not None:
            design.given[_STOPLIST] = hash_words(
                [tokeniser.lemma(line, rule) for line in source.read_lines(stoplist) if line.strip()]
            )
        return design

    def fit(self, job: Job) -> Fit:
        space = job.held.space
        with job.opener() as session:
            relations = arcs.count_relations(session)
            if not relations:
                raise InputError("A cdt space needs parsed text. Ingest CoNLL-U, CoNLL-X or CDT files first.")
            if (family := space.settings["labels"]) != "given":
                space.settings["modes"] = modes.built_in(
                    modes.likeliest_family(relations) if family == "auto" else family
                )
            table: dict[str, list[str]] = space.settings["modes"]
            labels, lemmas, counts = arcs.count_neighbours(session, numbered_labels(table, list(relations)))
        distinct, places = np.unique(lemmas, return_inverse=True)
        alphabetical = np.argsort(job.lexicon.with_counts(np.zeros(len(job.lexicon), int)).by_frequency(distinct))
        order = np.lexsort((-alphabetical[places], -counts, labels))
        bounds = np.searchsorted(labels[order], np.arange(sum(map(len, table.values())) + 1))
        rankings = iter([lemmas[order[start:stop]].tolist() for start, stop in pairwise(bounds)])
        barred = set(np.setdiff1d(distinct, self._allowed(job, distinct)).tolist())
        # Hashes, because a word that leaves the index and comes back has a new id.
        vocabularies = np.zeros((len(table), space.dimensions), np.uint64)
        for mode, own in enumerate(table.values()):
            chosen = choose_contexts([next(rankings) for _ in own], barred, space.dimensions)
            vocabularies[mode, : len(chosen)] = job.lexicon.hashes(np.array(chosen, int))
        return Fit({"vocabularies": vocabularies}, ())

    def _allowed(self, job: Job, ids: Array) -> Array:
        ids = job.admitted(ids)
        return ids[~np.isin(job.lexicon.hashes(ids), job.held.arrays.get(_STOPLIST, np.zeros(0, np.uint64)))]
