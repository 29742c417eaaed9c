"""`--where` against an index that holds only the documents which meet it."""

import random
from datetime import date

import pytest
from support import topical

from lexspace import Index, InputError, NotFoundError

PARTIES = ("Whig", "O'Neill's", None)


def records():
    chance = random.Random(0)
    for number, line in enumerate(topical(0, 600).splitlines()):
        year = chance.randrange(1900, 2000)
        yield {"id": number, "text": line, "year": year, "party": chance.choice(PARTIES), "day": date(year, 5, 1)}


def filled(path, chosen):
    index = Index(path)
    for side in (0, 1):
        index.add([record for record in chosen if record["id"] % 2 == side], corpus=f"side{side}")
    index.space_add("random", "random", dimensions=60)
    return index


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("where") / "whole.duckdb", list(records()))


@pytest.mark.parametrize(
    ("where", "meets"),
    [
        ("year >= 1933 AND party = 'Whig'", lambda record: record["year"] >= 1933 and record["party"] == "Whig"),
        ("PARTY IS NULL OR party = 'O''Neill''s'", lambda record: record["party"] != "Whig"),
        ("day < '1950-01-01' AND path IS NULL -- early", lambda record: record["year"] < 1950),
        ("id::INT % 3 = 0 AND corpus LIKE 'side_'", lambda record: record["id"] % 3 == 0),
    ],
)
def test_a_selection_answers_as_an_index_of_it_would(whole, tmp_path, where, meets):
    chosen = list(filter(meets, records()))
    part = filled(tmp_path / "part.duckdb", chosen)
    assert whole.concordance("wave", 999, where=where) == part.concordance("wave", 999)
    assert whole.collocates("wave", corpus="side1", where=where) == part.collocates("wave", corpus="side1")
    assert whole.keywords("side0", "side1", where=where) == part.keywords("side0", "side1")
    assert whole.neighbours("wave", space="random", where=where) == part.neighbours("wave", space="random")
    compared = whole.compare("wave", space="random", where=where), part.compare("wave", space="random")
    assert [(row.count, row.similarity) for row in compared[0]] == [(row.count, row.similarity) for row in compared[1]]
    # Neighbours are ranked among the whole space's words, so the two agree only on the rest of the topic.
    for ours, theirs in zip(*compared, strict=True):
        assert (ours.group, ours.baseline) == (theirs.group, theirs.baseline)
        assert set(ours.neighbours[:7]) == set(theirs.neighbours[:7])
    assert sum(sense.count for sense in whole.senses("wave", k=1, where=where)) == len(part.concordance("wave", 999))
    assert {row.id for row in whole.documents("wave", 999, where=where)} == {str(record["id"]) for record in chosen}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("yaer > 1", "year"),
        ("party = Whig", "single quotes"),
        ("year >", "--where"),
        ("true); SELECT (1", "--where"),
        ("year IN (SELECT 1)", "subquery"),
        ("len(repeat('x', year)) > 0", "repeat"),
    ],
)
def test_a_bad_condition_is_explained(whole, where, message):
    with pytest.raises(InputError, match=message):
        whole.concordance("wave", where=where)


def test_an_empty_selection_says_so(whole):
    with pytest.raises(NotFoundError, match="No document meets"):
        whole.collocates("wave", where="year > 3000")
    assert whole.documents("wave", where="year > 3000") == []


def test_show_chooses_fields(whole):
    assert list(whole.concordance("wave", show="id,party,YEAR")[0].meta) == ["party", "YEAR"]
    assert list(whole.senses("wave", show="year")[0].sources[0]["meta"]) == ["year"]
    with pytest.raises(InputError, match="day, party, year"):
        whole.concordance("wave", show="author")


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("day >= '2019-01-01'", "b"),
        ("day BETWEEN '2019-01-01' AND '9999-01-01'", "b"),
        ("year > '1000'", "b"),
        ("year BETWEEN '1' AND '1000'", "a"),
        ("year < 1000", "a"),
        ("day = 'n.d.' AND year = 'unknown'", "c"),
    ],
)
def test_a_stray_text_among_dates_or_numbers_has_no_place_in_their_order(index, where, ids):
    rows = [("a", date(2001, 1, 1), 999), ("b", date(2020, 1, 1), 1990), ("c", "n.d.", "unknown")]
    index.add({"id": name, "text": "word", "day": day, "year": year} for name, day, year in rows)
    assert "".join(row.id for row in index.concordance("word", where=where)) == ids
