"""Questions about whole texts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from lexspace import results
from lexspace.methods.base import OpenIndex, listed, rows
from lexspace.query.evidence.citing import showing
from lexspace.query.options import FileOptions, Names, Scope, Weighting
from lexspace.signatures import strict
from lexspace.text.source import FilePath

if TYPE_CHECKING:
    from lexspace.query.documents.projection import Projector


class DocumentMethods(OpenIndex):
    def _projector(self, scope: Scope, weighting: Weighting | None) -> "Projector":
        from lexspace.query.documents.projection import Projector

        return Projector.of(self._view(), scope, weighting)

    @strict
    def project(
        self,
        files: FilePath | Sequence[FilePath],
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **reading: Unpack[FileOptions],
    ) -> list[results.Projection]:
        """Give each document of some files a vector, without ingesting them."""
        return self._projector(Scope(space, corpus, where), weighting).files(listed(files), reading)

    def project_texts(
        self,
        texts: Sequence[str],
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Projection]:
        """Give each text a vector."""
        return self._projector(Scope(space, corpus, where), weighting).texts(
            [texts] if isinstance(texts, str) else texts
        )

    def text_similarity(
        self,
        a: str,
        b: str,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Similarity]:
        """Score how alike two texts are."""
        return [
            self._projector(Scope(space, corpus, where), weighting).similarity(
                {"the first text": a, "the second text": b}
            )
        ]

    @strict
    def file_similarity(
        self,
        a: FilePath,
        b: FilePath,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **reading: Unpack[FileOptions],
    ) -> list[results.Similarity]:
        """Score how alike two files are."""
        return [self._projector(Scope(space, corpus, where), weighting).file_similarity(a, b, reading)]

    def documents(
        self,
        text: str,
        n: int = 10,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        show: Names = None,
    ) -> list[results.DocumentMatch]:
        """Find the stored documents closest in meaning to a text."""
        from lexspace.query.documents import search

        view = self._view()
        return showing(view.state, search.search(view, text, rows(n), Scope(space, corpus, where), weighting), show)

    def document(
        self, id: str, *, corpus: str | None = None, where: str | None = None, show: Names = None
    ) -> list[results.Document]:
        """Show the whole of a stored document."""
        from lexspace.query.documents import lookup

        view = self._view()
        return showing(view.state, lookup.document(view, str(id), Scope(None, corpus, where)), show)
