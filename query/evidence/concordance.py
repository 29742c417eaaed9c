"""A word in its text."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext

import numpy as np

from lexspace import limits
from lexspace.errors import UsageError, require_range
from lexspace.numeric.arrays import Array, blocks
from lexspace.query.evidence import occurrences
from lexspace.query.evidence.occurrences import Occurrences
from lexspace.query.options import Scope
from lexspace.query.results import Citation
from lexspace.query.senses.sense_model import REACH
from lexspace.query.view import View
from lexspace.query.words.neighbours import split_sense
from lexspace.store import files, passages
from lexspace.store.files import FileRecord

_FIRST_TOKENS = 300_000
_TESTED = 2_000


def _growing_groups(records: list[FileRecord]) -> Iterator[list[FileRecord]]:
    """A common word's lines are found in the first small group, and a rare one's in few reads."""
    group, size, most = [], 0, _FIRST_TOKENS
    for record in records:
        group.append(record)
        if (size := size + record.tokens) >= most:
            yield group
            group, size, most = [], 0, min(4 * most, passages.READ_TOKENS)
    yield group


def concordance(
    view: View, word: str, n: int, near: str | None, sense: int | None, width: int, scope: Scope
) -> list[Citation]:
    """The first lines in the order of the files' paths."""
    require_range("--width", width, 1, limits.CITED_CHARACTERS)
    if scope.space is not None:
        view.held(scope.space)
    if not view.lexicon().find(word):
        word, named = split_sense(word)
        if None not in (named, sense) and named != sense:
            raise UsageError(f"{word}#{named} and --sense {sense} name different senses.")
        sense = sense if named is None else named
    target, reach = view.word_id(word, scope.corpus), 0
    tests: list[Callable[[Array], Array]] = []
    if sense is not None:
        from lexspace.query.senses import induction as senses

        model = senses.model_of(view, word, scope, {})
        wanted, reach = model.require(sense), REACH
        tests.append(lambda windows: model.label(windows[:, reach - REACH : reach + REACH + 1])[0] == wanted)
    if near is not None:
        other, window = view.word_id(near, scope.corpus), view.settings.window
        reach = max(reach, window)
        tests.append(
            lambda windows: (windows[:, reach - window : reach + window + 1] == other).sum(axis=1) > (other == target)
        )

    with view.database.read() as session:
        holding = set(passages.files_holding(session, target))
        records = sorted(
            (item for item in files.load_files(session, view.corpus_id(scope.corpus)) if item.id in holding),
            key=lambda item: item.path,
        )
        order = {record.id: place for place, record in enumerate(records)}
        cited: list[Citation] = []
        for group in _growing_groups(records):
            parts: list[Occurrences] = []
            for tokens in passages.read_tokens(lambda: nullcontext(session), passages.spans_of(group)):
                positions = np.flatnonzero(tokens.ids == target)
                owners = tokens.file[np.searchsorted(tokens.offsets, positions, "right") - 1]
                positions = positions[np.argsort([order[file] for file in owners.tolist()], kind="stable")]
                parts += _first_passing(
                    (occurrences.at(tokens, positions[part], reach) for part in blocks(len(positions), _TESTED)),
                    tests,
                    n,
                )
            if parts:
                found = Occurrences.join(parts)
                found = found.take(
                    np.argsort([order[file] for file in found.file.tolist()], kind="stable")[: n - len(cited)]
                )
                cited += occurrences.cite(
                    session, found, {item.id: item.path for item in group}, view.settings.tokens, width
                )
            if len(cited) >= n:
                break
    return cited


def _first_passing(
    parts: Iterator[Occurrences], tests: list[Callable[[Array], Array]], n: int
) -> Iterator[Occurrences]:
    for part in parts:
        for test in tests:
            part = part.take(test(part.windows))
        if len(part.file):
            yield part
        if (n := n - len(part.file)) <= 0:
            return
