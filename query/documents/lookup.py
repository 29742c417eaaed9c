"""One stored document, by its id."""

import numpy as np

from lexspace.errors import NotFoundError
from lexspace.query.evidence.citing import source_of
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import Document


def document(view: View, wanted: str, scope: Scope) -> list[Document]:
    """Files need not agree on ids, so there may be several."""
    state, selection = view.state, view.selection(scope)
    rows = np.array([row for row in state.rows_named(wanted) if selection.mask[row]], int)
    if not len(rows):
        raise NotFoundError(
            f"There is no document with the id {wanted!r} in {selection}. "
            "`lexspace sql 'SELECT id FROM documents'` lists the ids."
        )
    return [
        Document(text=state.documents.texts(row, row + 1)[0], **source_of(state, row))
        for row in rows[state.order(rows)].tolist()
    ]
