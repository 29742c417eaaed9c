"""The rows that queries return. Their fields are the keys of the JSON output."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

Row = TypeVar("Row")


class Table(list[Row]):
    """Rows, with `notes` on how to read them, such as how many there are in all."""

    def __init__(self, rows: Iterable[Row] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.notes = list(notes)


@dataclass(frozen=True)
class Neighbour:
    word: str
    score: float
    count: int | None


@dataclass(frozen=True)
class GuessedNeighbour(Neighbour):
    """A neighbour of a vector that was guessed from spelling."""

    guessed: bool = True


@dataclass(frozen=True)
class MapPoint(Neighbour):
    x: float
    y: float


@dataclass(frozen=True)
class Similarity:
    score: float


@dataclass(frozen=True)
class GuessedSimilarity(Similarity):
    guessed: bool = True


@dataclass(frozen=True)
class Answer:
    word: str
    score: float


@dataclass(frozen=True)
class Projection:
    """`coverage` is the share of tokens that have a vector. With none, `vector` is None."""

    path: str | None
    document: int
    coverage: float
    vector: list[float] | None
    id: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """`path` and `document`, its number there, are None for a document that belongs to no file."""

    id: str
    corpus: str
    path: str | None
    document: int | None
    meta: dict[str, Any]
    text: str


@dataclass(frozen=True)
class DocumentMatch:
    corpus: str
    path: str | None
    document: int | None
    score: float
    preview: str
    id: str
    meta: dict[str, Any]


@dataclass(frozen=True)
class Sense:
    """`count` is the sense's share of all the word's occurrences, which is an estimate if they were sampled."""

    sense: str
    share: float
    count: int
    words: list[str]
    examples: list[str]
    # For each example: its document's id, corpus, path, number and fields.
    sources: list[dict[str, Any]]
    group: Any
    # The 95% interval of the share.
    low: float | None
    high: float | None

    BAR: ClassVar = "share"


@dataclass(frozen=True)
class Tag:
    line: int
    sense: str | None
    score: float


@dataclass(frozen=True)
class Collocate:
    word: str
    count: int
    score: float

    BAR: ClassVar = "score"


@dataclass(frozen=True)
class Frequency:
    """`low` and `high` are the 95% interval of `per_million`; None for a single document."""

    word: str
    group: Any
    count: int
    per_million: float
    documents: int
    low: float | None
    high: float | None

    BAR: ClassVar = "per_million"


@dataclass(frozen=True)
class Ngram:
    """`score` is the PMI of its words, in bits."""

    word: str
    count: int
    documents: int
    score: float

    BAR: ClassVar = "count"


@dataclass(frozen=True)
class Citation:
    path: str | None
    document: int | None
    left: str
    word: str
    right: str
    id: str
    corpus: str
    meta: dict[str, Any]
    # How many lines there are in all.
    total: int


@dataclass(frozen=True)
class Comparison:
    """`similarity`, `p` and `q` are against the `baseline` group; None where there is too little to tell.

    `corpus` repeats `group`.
    """

    corpus: Any
    count: int
    similarity: float | None
    neighbours: list[str]
    group: Any
    baseline: Any
    p: float | None
    q: float | None

    BAR: ClassVar = "similarity"


@dataclass(frozen=True)
class Contrast:
    """`p` and `q` are None where documents are too few to tell."""

    word: str
    score: float
    count_a: int
    count_b: int
    p: float | None
    q: float | None

    BAR: ClassVar = "score"


@dataclass(frozen=True)
class Keyword(Contrast):
    """`log_ratio` is of the two rates, in bits, and `low` and `high` are its 95% interval."""

    log_ratio: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Component:
    """`entropy` is in bits. `entropy_rank` is the share of words of like frequency that have less."""

    component: int | str
    eigenvalue: float | None
    words: list[str]
    entropy: float | None
    entropy_rank: float | None = None
    # In a context, on the first row: the neighbours of the measured state.
    neighbours: list[str] | None = None
    # For cdt: an entry's weight, and the words' shares of a mode's partial trace.
    weight: float | None = None
    shares: list[float] | None = None


@dataclass(frozen=True)
class SimilarityScore:
    spearman: float | None
    covered: int
    total: int


@dataclass(frozen=True)
class AnalogyScore:
    section: str
    correct: int
    covered: int
    total: int
    accuracy: float | None
    accuracy_of_all: float


@dataclass(frozen=True)
class SenseScore:
    ari: float
    f: float
    baseline: float
    purity: float
    senses: int
    total: int


@dataclass(frozen=True)
class DocumentScore:
    pearson: float | None
    coverage: float


@dataclass(frozen=True)
class SpaceInfo:
    """`refitted` is when its basis was last fitted anew, in UTC; None if it still has its first."""

    name: str
    kind: str
    words: int | None
    dimensions: int
    min_count: int | None
    settings: dict[str, Any]
    refitted: str | None


@dataclass(frozen=True)
class Status:
    index: str
    bytes: int
    files: int
    documents: int
    tokens: int
    words: int
    window: int
    token_rule: str
    language: str
    rule_edition: str
    updating: bool
    current: bool
    skipped: int
    failed: int
    vanished: int
    held_twice: int
    waiting: int
    left_out: int
    last_change: dict[str, int]
    corpora: list[dict[str, Any]]
    spaces: list[dict[str, Any]]
    problems: list[dict[str, str]]


@dataclass(frozen=True)
class Written:
    """A file that was written; `words` counts the vectors in it, and `left_out` those it could not hold."""

    path: str
    bytes: int
    words: int | None = None
    left_out: int = 0


class SqlRow(dict[str, Any]):
    """A row of `sql`: its columns as keys and as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass
class Summary:
    """Files by what became of them, the net change in tokens, and the spaces whose basis was fitted anew.

    `add` and `remove --id` count documents instead. `problems` names the files that need a look.
    """

    added: int = 0
    replaced: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0
    vanished: int = 0
    held_twice: int = 0
    tokens: int = 0
    waiting: int = 0
    refitted: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)

    def figures(self) -> dict[str, int]:
        return {name: value for name, value in vars(self).items() if name != "problems"}


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str
