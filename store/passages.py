"""The tables of documents, their passages and their arcs: written from the cache, and read back into one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.numeric.arrays import Array, blocks, concatenated_ranges, offsets_of, split_by_weight
from lexspace.store.batches import Batch, Labels
from lexspace.store.documents import ARCS, DATES_MARK, PASSAGES, Arcs, Documents
from lexspace.store.session import Session, list_array, list_parts
from lexspace.store.state import State
from lexspace.store.strings import Strings
from lexspace.text.documents import NO_HEAD

_STEP_TOKENS = 1_000_000
_STEP_PASSAGES = 100_000


def _nulled(strings: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(strings, ""), None, strings)


def _document_table(documents: Documents, rows: Array) -> pa.Table:
    mark = pa.scalar(DATES_MARK, pa.large_string())
    metas = pc.binary_join_element_wise(documents.metas.subset(rows).arrow(), pa.scalar("", mark.type), mark)
    parts = pc.split_pattern(metas, DATES_MARK)
    columns = {name: getattr(documents, name)[rows] for name in ("corpus", "file", "number", "passage")}
    return pa.table(
        {
            "key": documents.keys[rows],
            **columns,
            "tokens": documents.sizes(rows),
            "id": _nulled(documents.ids.subset(rows).arrow()),
            "meta": pc.list_element(parts, 0),
            "dated": _nulled(pc.list_element(parts, 1)),
        }
    )


def _passage_table(documents: Documents, numbers: Array, rows: Array) -> pa.Table:
    """For rising passages, each beside its document's row."""
    starts = documents.passage_tokens[numbers]
    following = documents.passage_tokens.take(numbers + 1, mode="clip")
    is_last = numbers + 1 == documents.bounds[rows + 1, PASSAGES]
    sizes = np.where(is_last, documents.starts[rows + 1] - 1, following) - starts
    texts = documents.passage_texts(numbers[0], numbers[-1] + 1).arrow()
    return pa.table(
        {
            "document": documents.keys[rows],
            "number": numbers - documents.bounds[rows, PASSAGES],
            "start": starts - documents.starts[rows],
            "ids": list_array(offsets_of(sizes), documents.tokens.take(concatenated_ranges(starts, sizes))),
            "text": texts if len(texts) == len(numbers) else texts.take(numbers - numbers[0]),
        }
    )


def _arc_table(state: State, numbers: Array, rows: Array) -> pa.Table:
    documents = state.documents
    lemma, head, relation, form = (column[numbers] for column in documents.arcs)
    tokens, is_root = numbers - documents.bounds[rows, ARCS] + 1, head == NO_HEAD
    return pa.table(
        {
            "document": documents.keys[rows],
            "token": tokens,
            "lemma": lemma,
            "head": np.where(is_root, 0, tokens + head),
            "head_lemma": np.where(is_root, 0, documents.arcs.lemma.take(numbers + head, mode="clip")),
            "relation": pa.DictionaryArray.from_arrays(relation, state.outline.relations),
            "form": form,
        }
    )


def append(session: Session, state: State, rows: Array, mapper: Callable[..., Iterator[Any]]) -> None:
    """Store the documents in these rising rows."""
    documents = state.documents
    session.insert_all(
        "store_document", (_document_table(documents, rows[b]) for b in blocks(len(rows), _STEP_PASSAGES))
    )
    numbers, sizes = documents.parts_of(rows, PASSAGES)
    owners = np.repeat(rows, sizes)
    parts = split_by_weight(documents.text_weights(numbers), 6 * _STEP_TOKENS)
    session.insert_all(
        "store_passage", mapper(lambda part: _passage_table(documents, numbers[part], owners[part]), parts)
    )
    for part in split_by_weight(documents.sizes(rows), _STEP_TOKENS) if len(documents.arcs.lemma) else ():
        numbers, sizes = documents.parts_of(rows[part], ARCS)
        if len(numbers):
            session.insert("store_arc", _arc_table(state, numbers, np.repeat(rows[part], sizes)))


def delete(session: Session, documents: Documents, rows: Array) -> None:
    session.delete("store_document", "key", documents.keys[rows])
    session.delete("store_passage", "document", documents.keys[rows])
    if len(documents.arcs.lemma):
        session.delete("store_arc", "document", documents.keys[rows])


def renumber(session: Session, documents: Documents, rows: Array) -> None:
    if len(rows):
        columns = {"key": documents.keys[rows], "number": documents.number[rows], "passage": documents.passage[rows]}
        with session.given(columns):
            session.run(
                "UPDATE store_document d SET number = g.number, passage = g.passage FROM given g WHERE d.key = g.key"
            )


def _ends(table: pa.Table, keys: Array) -> Array:
    return np.asarray(table["document"].to_numpy().searchsorted(keys, "right"))


def _batch(session: Session, first: int, last: int, relation_numbers: Callable[[list[str]], Array]) -> Batch:
    found = session.table(
        f"SELECT key, corpus, file, number, passage, id, concat_ws(chr({ord(DATES_MARK)}), meta, dated) AS meta "
        f"FROM store_document WHERE key BETWEEN {first} AND {last} ORDER BY key"
    )
    chosen = f"WHERE document BETWEEN {first} AND {last} ORDER BY document"
    passages = session.table(f"SELECT document, ids, text FROM store_passage {chosen}, number")
    arcs = session.table(
        f"SELECT document, lemma, CASE WHEN head = 0 THEN {NO_HEAD} ELSE head - token END::INTEGER AS head, "
        f"relation, form FROM store_arc {chosen}, token"
    )
    relations = arcs["relation"].combine_chunks().dictionary_encode()
    numbers = relation_numbers(relations.dictionary.to_pylist())[relations.indices.to_numpy()]
    keys, corpus, file, number, passage = (column.to_numpy() for column in found.columns[:5])
    ends = _ends(passages, keys), _ends(arcs, keys)
    labels = Labels(keys, corpus, file, number, passage, *ends, Strings.of(found["id"]), Strings.of(found["meta"]))
    parse = Arcs(arcs["lemma"].to_numpy(), arcs["head"].to_numpy(), numbers, arcs["form"].to_numpy())
    return Batch(Strings.of(passages["text"]), *list_parts(passages["ids"]), parse, labels)


def load(session: Session, relation_numbers: Callable[[list[str]], Array]) -> Iterator[Batch]:
    """Every document, in the order of their keys."""
    keys, sizes = session.columns("SELECT key, tokens FROM store_document ORDER BY key")
    for part in split_by_weight(sizes + 10, 2 * _STEP_TOKENS):
        yield _batch(session, keys[part][0], keys[part][-1], relation_numbers)
