"""Built-in modes for the `cdt` kind: which relation labels belong together, for three families of parser."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

import numpy as np

from lexspace.numeric.arrays import Array

Labels = Literal["auto", "stanford", "spacy", "ud"]

_STANFORD = {
    "subj": "agent nsubj nsubjpass xsubj",
    "obj": "dobj iobj pobj",
    "det": "appos det nn num number poss possessive preconj predet prep",
    "mod": "advmod amod npadvmod partmod quantmod tmod",
    "misc": "abbrev acomp advcl attr aux auxpass cc ccomp complm conj cop csubj csubjpass dep expl infmod mark "
    "measure neg parataxis pcomp pred prt punct purpcl rcmod rel xcomp",
}
_SPACY = {
    "subj": "agent nsubj nsubjpass",
    "obj": "dative dobj pobj",
    "det": "appos case compound det nmod nummod poss preconj predet prep",
    "mod": "acl advmod amod npadvmod quantmod",
    "misc": "acomp advcl attr aux auxpass cc ccomp conj csubj csubjpass dep expl intj mark meta neg oprd parataxis "
    "pcomp prt punct relcl xcomp",
}
_UD = {
    "subj": "nsubj",
    "obj": "iobj obj obl",
    "det": "appos case clf compound det fixed flat nmod nummod",
    "mod": "acl advmod amod",
    "misc": "advcl aux cc ccomp conj cop csubj dep discourse dislocated expl goeswith list mark orphan parataxis "
    "punct reparandum vocative xcomp",
}
_TABLES = {"stanford": _STANFORD, "spacy": _SPACY, "ud": _UD}
INVERSE = "-1"


def built_in(family: str) -> dict[str, list[str]]:
    """The five upward modes, then the five downward ones."""
    return {
        name + mark: [label + mark for label in labels.split()]
        for mark in (INVERSE, "")
        for name, labels in _TABLES[family].items()
    }


def label_for(relation: str, mark: str, known: Collection[str]) -> str | None:
    """A file's relation as a known label. A subtype (`nsubj:pass`) that is not listed falls under its relation."""
    spellings = (relation, relation.lower(), relation.lower().partition(":")[0])
    return next((spelling + mark for spelling in spellings if spelling + mark in known), None)


def label_numbers(table: Mapping[str, list[str]], relations: Sequence[str]) -> tuple[Array, Array]:
    """Each relation's label, downward and upward, by its number among all modes' labels, or -1."""
    numbers = {label: number for number, label in enumerate(label for labels in table.values() for label in labels)}
    down, up = (
        np.array([numbers.get(label_for(name, mark, numbers) or "", -1) for name in relations], int)
        for mark in ("", INVERSE)
    )
    return down, up


def likeliest_family(relations: dict[str, int]) -> str:
    """The table that covers the most arcs."""

    def covered(family: str) -> int:
        known = {label for labels in built_in(family).values() for label in labels}
        return sum(count for relation, count in relations.items() if label_for(relation, "", known))

    return max(_TABLES, key=covered)
