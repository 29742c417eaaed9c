"""What one commit does to the documents, beside taking in those that have been put since the last."""

from dataclasses import dataclass, field

from lexspace.numeric.arrays import Array
from lexspace.store.files import CatalogueChange


@dataclass
class Change:
    """Documents by their rows."""

    removed: list[Array] = field(default_factory=list)
    # Put since the last commit, but not wanted after all.
    withdrawn: list[Array] = field(default_factory=list)
    # A removed document and its new version. What they have in common is not counted again.
    successors: list[tuple[int, int]] = field(default_factory=list)
    # A row, its new number, and the passages before it in its file.
    renumbered: list[tuple[int, int, int]] = field(default_factory=list)
    catalogue: CatalogueChange = field(default_factory=CatalogueChange)
