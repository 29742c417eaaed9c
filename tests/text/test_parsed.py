import gzip
from collections import Counter

import pytest
from support import assert_sound, conll, data, documents_of, select, write

CONLLU = """\
# newdoc id = one
# text = Dogs weren't fed
1	Dogs	Dog	NOUN	_	_	4	nsubj:pass	_	_
2-3	weren't	_	_	_	_	_	_	_	_
2	were	be	AUX	_	_	4	aux	_	_
3	not	_	PART	_	_	4	advmod	_	_
3.1	ghost	ghost	X	_	_	_	_	_	_
4	fed	feed	VERB	_	_	0	root	_	_

# newdoc
1	Go	go	VERB	_	_	0	root	_	_
"""
ARCS = "SELECT word, relation, neighbour, count FROM arcs ORDER BY ALL"


@pytest.mark.parametrize("content", [CONLLU, CONLLU.replace("\t", "  "), CONLLU.replace("\n", "\r\n")])
def test_conllu(index, corpus, content):
    index.ingest(write(corpus / "unnamed", content))
    assert documents_of(index.path) == [["dogs", "weren't", "fed"], ["go"]]
    assert index.document("one")[0].document == 1
    assert select(index.path, ARCS) == [
        ("be", "aux-1", "feed", 1),
        ("dog", "nsubj:pass-1", "feed", 1),
        ("feed", "advmod", "not", 1),
        ("feed", "aux", "be", 1),
        ("feed", "nsubj:pass", "dog", 1),
        ("not", "advmod-1", "feed", 1),
    ]
    assert_sound(index)
    index.remove(corpus / "unnamed")
    assert select(index.path, "SELECT (SELECT count(*) FROM store_arc) + count(*) FROM store_word") == [(0,)]


def test_an_empty_text_does_not_end_its_file(index, corpus):
    sentence = [("dog", 2, "nsubj"), ("run", 0, "null")]
    index.ingest(write(corpus / "a.txt", conll([[sentence], [], [sentence, sentence]])))
    assert select(index.path, "SELECT document, tokens FROM documents ORDER BY 1") == [(1, 2), (2, 0), (3, 4)]


def test_a_head_outside_its_sentence_is_named(index, corpus):
    summary = index.ingest(write(corpus / "a.conllu", CONLLU.replace("_\t4\taux", "_\t9\taux")))
    assert summary.failed == 1
    assert summary.problems[0]["path"].endswith("a.conllu") and "line 5" in summary.problems[0]["reason"]


def test_a_treebank_gives_the_arcs_of_a_plain_loop(index):
    file = data("conllu", "en_ewt-ud-dev.conllu.gz")
    text, expected = gzip.decompress(file.read_bytes()).decode(), Counter()
    for sentence in text.split("\n\n"):
        rows = {row[0]: row for row in (line.split("\t") for line in sentence.split("\n")) if row[0].isdigit()}
        expected.update(row[7] for row in rows.values() if row[6] != "0")
    index.ingest(file)
    assert (
        dict(select(index.path, "SELECT relation, sum(count) FROM arcs WHERE relation NOT LIKE '%-1' GROUP BY 1"))
        == expected
    )
    assert index.status()[0].documents == text.count("# newdoc")
    written = [line[9:] for line in text.splitlines() if line.startswith("# text = ")]
    assert "".join(row.text for row in index.sql("FROM passages ORDER BY passage")).splitlines() == written
    index.space_add("cdt", "cdt")
    assert index.neighbours("food", space="cdt")


def test_text_is_as_it_was_written_even_without_a_comment(index, corpus):
    forms = ["1-2\tVámonos", "1\tVamos", "2\tnos", "3-4\tal", "3\ta", "4\tel", "5\tmar", "6\t."]
    lines = [f"{form}\t_\t_\t_\t_\t0\troot\t_\t{'SpaceAfter=No' if 'mar' in form else '_'}\n" for form in forms]
    index.ingest(write(corpus / "a.conllu", "".join(lines)))
    assert index.document("corpus/a.conllu#1")[0].text == "Vámonos al mar.\n"


def test_under_whitespace_the_words_are_the_treebanks_own(index, corpus):
    index.ingest(write(corpus / "a.conllu", CONLLU), tokens="whitespace")
    assert documents_of(index.path) == [["Dogs", "were", "not", "fed"], ["Go"]]


def test_conllu_plus(index, corpus):
    write(corpus / "a", "# global.columns = ID FORM UPOS\n1\tOtters\tNOUN\n2\tswim\tVERB\n")
    write(corpus / "b.conllup", "# global.columns = FORM ID DEPREL HEAD\nHerons\t1\tnsubj\t2\nwade\t2\troot\t0\n")
    index.ingest(corpus)
    assert documents_of(index.path) == [["otters", "swim"], ["herons", "wade"]]
    assert select(index.path, ARCS) == [("herons", "nsubj-1", "wade", 1), ("wade", "nsubj", "herons", 1)]
