"""What an index holds."""

import numpy as np

from lexspace.query.results import SpaceInfo, Status
from lexspace.query.view import View
from lexspace.store import locks, spaces


def space_list(view: View) -> list[SpaceInfo]:
    rows = []
    for name, held in view.published.spaces.items():
        space = held.space
        words = None if space.shape == "none" else int(view.space(name).live.sum())
        shown = {
            key: value
            for key, value in space.settings.items()
            if not isinstance(value, list | dict) and key != "dimensions"
        }
        rows.append(
            SpaceInfo(
                name, space.kind, words, space.dimensions, space.min_count or None, shown, space.state.get("refitted")
            )
        )
    return rows


def status(view: View) -> Status:
    catalogue, settings = view.published.catalogue, view.settings
    corpora = [
        {"name": name, "files": files, "documents": documents, "tokens": tokens}
        for name, _, files, documents, tokens in catalogue["corpora"]
    ]
    totals = catalogue["totals"]
    return Status(
        index=str(view.database.path),
        bytes=view.database.path.stat().st_size,
        files=sum(corpus["files"] for corpus in corpora),
        documents=sum(corpus["documents"] for corpus in corpora),
        tokens=sum(corpus["tokens"] for corpus in corpora),
        words=int(np.count_nonzero(view.published.lexicon.counts)),
        window=settings.window,
        token_rule=settings.tokens,
        updating=locks.is_held(view.database.lock("updating")),
        current=settings.settled and not spaces.behind([held.space for held in view.published.spaces.values()]),
        skipped=totals.get("skipped", 0),
        failed=totals.get("failed", 0),
        vanished=totals.get("vanished", 0),
        held_twice=totals.get("held twice", 0),
        waiting=totals.get("waiting", 0),
        left_out=totals.get("removed", 0),
        last_change=settings.last_change,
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
        problems=[
            {"path": path, "outcome": outcome, "reason": reason} for path, outcome, reason in catalogue["problems"]
        ],
    )
