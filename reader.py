"""Every question that an index answers, as one read-only object."""

from lexspace import limits, results
from lexspace.methods.evaluation import EvaluationMethods
from lexspace.methods.evidence import EvidenceMethods
from lexspace.methods.groups import GroupMethods
from lexspace.methods.words import WordMethods


class Reader(WordMethods, EvidenceMethods, GroupMethods, EvaluationMethods):
    """Holds no lock between calls, sees other processes' updates, and may be shared between threads."""

    def space_name(self, space: str | None = None, purpose: str = "") -> str:
        """The space that answers when given this `space`."""
        return self._view().space(space, purpose).name

    def status(self) -> list[results.Status]:
        """Show what the index holds, what the last change did, and which files need a look."""
        from lexspace.query import status

        return [status.status(self._view(), self._database)]

    def space_list(self) -> list[results.SpaceInfo]:
        """List the spaces."""
        from lexspace.query import status

        return status.space_list(self._view())

    def sql(
        self, query: str, *, max_rows: int = limits.SQL_ROWS, memory: str | int | None = None
    ) -> list[results.SqlRow]:
        """Run one read-only statement over the views."""
        from lexspace.query import sql

        return sql.run(self._database, query, max_rows, memory)
