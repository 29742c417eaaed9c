"""What an index holds."""

from typing import Any

import numpy as np

from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import SpaceInfo, Status
from lexspace.spaces.registry import kind_of
from lexspace.store import locks
from lexspace.store.database import Database


def space_list(view: View) -> list[SpaceInfo]:
    rows = []
    for name, space in view.state.spaces.items():
        words = kind_of(space).size(space, view.selection(Scope()))
        shown = {
            key: value
            for key, value in space.settings.items()
            if not isinstance(value, list | dict) and key != "dimensions"
        }
        rows.append(
            SpaceInfo(name, space.kind, words, space.dimensions, space.min_count or None, shown, space.fit.refitted)
        )
    return rows


def status(view: View, database: Database) -> Status:
    outline, settings = view.state.outline, view.settings
    corpora: list[dict[str, Any]] = [
        {"name": name, "files": corpus.files, "documents": corpus.documents, "tokens": corpus.tokens}
        for name, corpus in sorted(outline.corpora.items())
    ]
    totals = outline.problem_totals
    # Copies are found only once the change is stored.
    last_change = settings.last_change and {**settings.last_change, "held_twice": totals.get("held twice", 0)}
    return Status(
        index=str(database.path),
        bytes=database.path.stat().st_size,
        files=sum(corpus["files"] for corpus in corpora),
        documents=sum(corpus["documents"] for corpus in corpora),
        tokens=sum(corpus["tokens"] for corpus in corpora),
        words=int(np.count_nonzero(view.state.lexicon.counts)),
        window=settings.window,
        token_rule=settings.tokens,
        language=settings.language,
        rule_edition=settings.rule_edition,
        updating=locks.is_held(database.lock("updating")),
        current=settings.settled and not view.state.spaces_behind(),
        skipped=totals.get("skipped", 0),
        failed=totals.get("failed", 0),
        vanished=totals.get("vanished", 0),
        held_twice=totals.get("held twice", 0),
        waiting=totals.get("waiting", 0),
        left_out=totals.get("removed", 0),
        last_change=last_change,
        corpora=corpora,
        spaces=[
            {
                "name": row.name,
                "kind": row.kind,
                "words": row.words,
                "dimensions": row.dimensions,
                "refitted": row.refitted,
            }
            for row in space_list(view)
        ],
        problems=[{"path": path, "outcome": outcome, "reason": reason} for path, outcome, reason in outline.problems],
    )
