"""Patterns, against a regular expression over the plain text."""

import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cosine, run, topical, write

from lexspace import Index, InputError, UnknownWordError, UsageError

WORDS = ["a", "ab", "abc", "b", "bé", "cab", "d"]
PARTS = {
    "((a b|d)|cab)": "(?:a b|d|cab)",
    "d|(b a)": "(?:d|b a)",
    "a(b|bc)": "a(?:b|bc)",
    **{word: word for word in WORDS},
    "a*": r"a\w*",
    "*b": r"\w*b",
    "b?": r"b\w",
    "*": r"\w+",
    "a|d": "(?:a|d)",
    "(a b|cab)": "(?:a b|cab)",
    "z": "z",
}


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """An index after additions, replacements and removals, and the records that it then holds."""
    chance, held = random.Random(0), {}
    with Index(tmp_path_factory.mktemp("patterns") / "i.duckdb") as index:
        for size in (40, 5, 5):
            texts = (" ".join(chance.choices(WORDS, k=chance.choice([0, 1, 9, 60, 2_000]))) for _ in range(size))
            records = {(n := chance.randrange(60)): {"id": n, "year": 1900 + n, "text": text} for text in texts}
            index.add(records.values())
            held |= records
            index.remove(ids=[gone := chance.choice(sorted(held))])
            del held[gone]
        yield index, [held[key] for key in sorted(held)]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(sorted(PARTS)), min_size=1, max_size=3), st.integers(1900, 1950))
def test_counts_and_lines_equal_a_regular_expressions(changed, parts, year):
    (index, records), typed, where = changed, " ".join(parts), f"year >= {year}"
    if set(parts) == {"*"}:
        with pytest.raises(InputError, match="too much"):
            index.frequency(typed)
        return
    expression = re.compile(rf"(?<!\w)(?=({' '.join(PARTS[part] for part in parts)})(?!\w))")
    found = {item["year"]: expression.findall(item["text"]) for item in records if item["year"] >= year}
    expected = Counter()
    for own_year, matches in found.items():
        expected[own_year // 20 * 20] += len(matches)
    assert {row.group: row.count for row in index.frequency(typed, by="year:20", where=where)} == expected
    assert index.frequency(typed, where=where)[0].documents == sum(map(bool, found.values()))
    if lines := [match for matches in found.values() for match in matches]:
        rows = index.concordance(typed, 30, offset=len(lines) // 2, where=where)
        assert [(row.word, row.total) for row in rows] == [(line, len(lines)) for line in lines[len(lines) // 2 :][:30]]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_ngrams_equal_a_plain_loops(changed, size):
    index, records = changed
    grams = [list(zip(*(item["text"].split()[n:] for n in range(size)), strict=False)) for item in records]
    counts, holders = Counter(g for own in grams for g in own), Counter(g for own in grams for g in set(own))
    expected = [(" ".join(g), counts[g], holders[g]) for g in sorted(counts, key=lambda g: (-counts[g], g))]
    assert [(row.word, row.count, row.documents) for row in index.ngrams(0, size=size)] == expected
    holding = [item[0] for item in expected if "d" in item[0].split()][:5]
    assert [row.word for row in index.ngrams(5, size=size, containing="d")] == holding
    assert size > 1 or [(row.word, row.count, row.documents) for row in index.frequency(n=0)] == expected


def test_patterns_are_cut_as_the_text_was(index):
    index.add(["An e-mail to New\nYork, in the U.S. 水獭喜欢游泳。東京 l'histoire: she went, and has gone"])
    for typed in ("e-mail", "U.S.", "new york", "水獭", "喜欢游泳", "l’histoire", "e-ma*", "*京*"):
        assert len(index.concordance(typed)) == 1
    assert [row.word for row in index.concordance("{go}", 2)] == ["went", "gone"]
    for typed, message in (("京", r"try \*京\*"), ("york new", "Nothing matches"), ("new yrok", "york")):
        with pytest.raises(UnknownWordError, match=message):
            index.concordance(typed)
    for typed in ("{go|be}", "(the|) u", "(a|b"):
        with pytest.raises(UsageError):
            index.frequency(typed)
    with pytest.raises(InputError, match="Punctuation"):
        index.concordance(",")


def test_forms_follow_the_parser_where_there_was_one(index, corpus):
    words = [("I", "I"), ("saw", "see"), ("a", "a"), ("saw", "saw"), ("seed", "see")]
    lines = [f"{n}\t{form}\t{lemma}\t_\t_\t_\t0\troot\t_\t_\n" for n, (form, lemma) in enumerate(words, 1)]
    index.ingest(write(corpus / "a.conllu", "".join(lines)))
    index.add(["we saw seed"])
    assert [row.left + row.word for row in index.concordance("{see}")] == ["I saw", "I saw a saw seed", "we saw"]


def test_a_concordance_is_sorted_sampled_and_paged(index):
    index.add([{"text": text, "year": -n} for n, text in enumerate(["c x y z", "a x y é", "b x y e b", "d x y"])])
    for sort, lefts in (("R1", "dbac"), ("L1", "abcd"), ("year", "dbac"), ("R2,L1", "acdb")):
        assert "".join(row.left[0] for row in index.concordance("x y", sort=sort)) == lefts
    sample = index.concordance("x y", sample=3, sort="L1")
    assert len(set(map(str, sample))) == 3 and index.concordance("x y", sample=3, sort="L1", offset=2) == sample[2:]
    assert [row.left for row in index.concordance("x y", near="e b|z", left=0, right=2)] == ["b "]
    assert {row.word for row in index.collocates("x y", left=0, right=1)} == {"z", "é", "e"}
    shown = run("query", "concordance", "x", "-n", "2", "--format", "csv")
    assert "Lines 1 to 2 of 4." in shown.stderr


@pytest.mark.parametrize("kind", ["semantic", "random", "density"])
def test_a_phrase_has_the_vector_of_the_same_word(index, kind):
    text = topical(0, 600, extra={"PHRASE": ("sea",)})
    index.add(text.replace("PHRASE", "one").splitlines(), corpus="joined")
    index.add(text.replace("PHRASE", "two words").splitlines(), corpus="apart")
    index.space_add("plain", spelling=0)
    index.space_add("own", kind, **{"semantic": {"spelling": 0}, "density": {"source": "plain"}}.get(kind, {}))
    assert index.similarity("two words", "one", space="own")[0].score > 0.9
    assert index.neighbours("two words", space="own")[0].word == "one"


def test_a_space_with_phrases(index, tmp_path):
    text = topical(0, 600, extra={"los angeles": ("sea",), "chicago": ("sea",)}).replace("los chicago", "chicago los")
    index.add(text.splitlines())
    index.space_add("phrases", phrases=True, spelling=0)
    near = {row.word: row.count for row in index.neighbours("chicago", 12, space="phrases")}
    assert near["los angeles"] == text.count("los angeles")
    index.export(tmp_path / "a.txt", space="phrases")
    rows = {
        line.split()[0]: list(map(float, line.split()[1:])) for line in (tmp_path / "a.txt").read_text().splitlines()
    }
    score = index.similarity("los angeles", "chicago", space="phrases")[0].score
    assert cosine(rows["los_angeles"], rows["chicago"]) == pytest.approx(score, abs=1e-4)


def test_a_sense_means_the_same_in_every_command(topics):
    senses = topics.senses("bank", k=3, max_contexts=10_000)
    shaping = {"k": 3, "max_contexts": 10_000}
    for sense in senses:
        assert topics.frequency(sense.sense, **shaping)[0].count == sense.count
        assert topics.concordance(sense.sense, 1, **shaping)[0].total == sense.count
        assert topics.neighbours(sense.sense, **shaping)
    assert sum(row.count for row in topics.senses("bank", by="corpus", **shaping)) == sum(row.count for row in senses)
    with pytest.raises(UsageError, match="shapes senses"):
        topics.neighbours("bank", k=3)
