"""Taking the words anew from the stored text, once the language, the rule or the Unicode tables have changed."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.ingest.change import Change
from lexspace.ingest.update import Update
from lexspace.numeric.arrays import Array, blocks, firsts_of_runs, joined
from lexspace.spaces.registry import kind_of
from lexspace.store import files, passages
from lexspace.store.batches import Batch
from lexspace.store.commits import Commit
from lexspace.store.documents import ARCS, PASSAGES
from lexspace.store.state import State
from lexspace.text.documents import Document, Parse
from lexspace.text.omissions import Omissions
from lexspace.text.words import bulk, folding, tokeniser

log = logging.getLogger("lexspace")

_STEP_PASSAGES = 500


def has_present_words(state: State, batch: Batch) -> bool:
    """Whether the stored tokens are what the text gives today."""
    fresh = bulk.tokenise(batch.texts.arrow(), state.settings.rule)
    ids = state.lexicon.find_all(fresh.words.to_pylist())[fresh.codes]
    return np.array_equal(fresh.offsets, batch.offsets) and np.array_equal(ids, batch.ids)


def _is_current(state: State, batch: Batch) -> bool:
    lemmas, rule = state.lexicon.words(np.unique(batch.arcs.lemma)), state.settings.rule
    # Passages are cut between words, and which those are is for the rule to say.
    inner = np.setdiff1d(np.arange(len(batch.texts)), batch.labels.passage_ends - 1)
    cuts_a_word = pc.match_substring_regex(batch.texts.subset(inner).arrow(), rf"[{tokeniser.HYPHENS}]\s*$")
    return (
        not (rule.folds and pc.any(cuts_a_word).as_py())
        and all(folding.lemma(lemma, rule) == lemma for lemma in lemmas)
        and has_present_words(state, batch)
    )


def _outdated(update: Update) -> list[Array]:
    """Rows in their files' order, a file at a time, or one at a time if they have none."""
    draft, documents = update.draft, update.draft.documents
    with update.read() as session:
        batches = passages.load(session, draft.relation_numbers)
        looks = update.workers.map(lambda batch: (batch.labels.key, _is_current(draft, batch)), batches)
        rows = documents.keys.searchsorted(joined(keys for keys, is_current in looks if not is_current))
    # A document's passages are numbered through its file, so the others there go with it.
    of_files = np.flatnonzero(documents.live & (documents.file > 0) & np.isin(documents.file, documents.file[rows]))
    of_files = of_files[np.lexsort((documents.number[of_files], documents.file[of_files]))]
    by_file = np.split(of_files, firsts_of_runs(documents.file[of_files])[1:]) if len(of_files) else []
    return [*by_file, *rows[documents.file[rows] == 0, None]]


def _pieces(state: State, row: int) -> Iterator[str | Parse]:
    documents = state.documents
    (first, stop), arcs = documents.bounds[row : row + 2, PASSAGES].tolist(), documents.bounds[row : row + 2, ARCS]
    for part in blocks(stop - first, _STEP_PASSAGES):
        yield str(documents.passage_texts(first + part.start, min(stop, first + part.stop)).data.data, "utf-8")
    if documents.is_parsed(row):
        lemma, head, relation, form = (column[slice(*arcs)] for column in documents.arcs)
        distinct, places = np.unique(lemma, return_inverse=True)
        lemmas = [folding.lemma(word, state.settings.rule) for word in state.lexicon.words(distinct)]
        yield Parse(places, head, relation, form, pa.array(lemmas, pa.large_string()), state.outline.relations)


def _put_again(update: Update, before: State, rows: Array, change: Change) -> None:
    documents, intake, earlier = before.documents, update.intake, 0
    for row in rows.tolist():
        document = Document(int(documents.number[row]), _pieces(before, row), documents.ids[row])
        change.successors.append((row, intake.next_row))
        place = int(documents.corpus[row]), int(documents.file[row]), earlier
        earlier += intake.put(document, documents.metas[row], place, Omissions())
    change.removed.append(rows)


def _commit(update: Update, change: Change, *, is_last: bool) -> None:
    update.flush()
    documents, new = update.draft.documents, np.array([row for _, row in change.successors], int)
    tokens = np.bincount(documents.file[new], documents.sizes(new))
    redone = set(np.unique(documents.file[new]).tolist())
    with update.read() as session:
        records = [record for record in files.load_files(session) if record.id in redone]
    change.catalogue.records = [replace(record, tokens=int(tokens[record.id])) for record in records]
    update.commit(change, is_last=is_last)


def reword(update: Update) -> None:
    """The rule's edition is recorded last, so that the next writer finishes what a kill has left."""
    draft, groups = update.draft, _outdated(update)
    churn = draft.settings.churn
    if groups:
        log.info("Taking the words anew from the stored text, by the rule %s.", draft.settings.rule.edition())
    change = Change()
    for done, rows in enumerate(groups):
        if update.intake.tokens >= update.workers.commit_tokens:
            _commit(update, change, is_last=False)
            change = Change()
        update.workers.report("Reading", done, len(groups))
        _put_again(update, draft, rows, change)
    if groups:
        _commit(update, change, is_last=True)
    update.settle()
    behind = [name for name, space in draft.spaces.items() if kind_of(space).drifts and space.fit.churn <= churn]
    refits = [update.spaces.refit(name) for name in behind] if draft.settings.churn > churn else []
    draft.settings.rule_edition = draft.settings.rule.edition()
    update.write(Commit(spaces=refits))
