from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexspace.text import passages
from lexspace.text.omissions import Omissions
from lexspace.text.words import bulk, tokeniser
from lexspace.text.words.rule import WHITESPACE, WORDS, TokenRule

AWKWARD = [
    *"aZI9 '’ʼ`-_.,:/\"(·\n\t\0\u00a0\u00ad\u200c\u0301\u202féİΣßﬁ東京あカー𠮷ไ่किשـ😀",
    *("-\n", "www.", "http://", "l'", "qu’", "000", "AB"),
]
AWKWARD_TEXT = st.lists(st.sampled_from(AWKWARD), max_size=30).map("".join)
RULES = st.sampled_from([WORDS, WHITESPACE, TokenRule(language="tr"), TokenRule(language="fi")])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Dog DOG dog", "dog dog dog"),
        ("caf\u00e9 cafe\u0301", "café café"),
        ("it's it’s it`s it´s it‘s 'quoted'", "it's it's it's it's it's quoted"),
        ("ﬁsh hy\u00adphen a\u00a0b Auf\u200clage le\u202aft", "fish hyphen a b auflage left"),
        ("हिन्दी தமிழ் كَتَبَ שָׁלוֹם", "हिन्दी தமிழ் كَتَبَ שָׁלוֹם"),
        ("می\u200cخواهم جمــيل ـــ", "می\u200cخواهم جميل"),
        ('צה"ל צה״ל ג\'ירפה ג׳ירפה "שלום"', "צה״ל צה״ל ג׳ירפה ג׳ירפה שלום"),
        ("ինչպե՞ս", "ինչպես"),
        ("日本の首都は東京です。ﾎﾃﾙ", "日本 の 首都 は 東京 です ホテル"),
        ("水獭喜欢游泳", "水獭 喜欢 游泳"),
        ("ภาษาไทยน้ำ", "ภาษา ไทย น้ำ"),
        ("İstanbul well-known U.S. end.Start a,b EU:n", "istanbul well known u s end start a b eu n"),
        ("10,000 3.14, 1'000 10\u202f000 in 1990. 7", "10,000 3.14 1'000 10000 in 1990 7"),
        ("L’histoire qu'il jusqu'à aujourd'hui dell'arte", "l histoire qu il jusqu à aujourd'hui dell arte"),
        ("o'clock I'm all's c'mon O'Neill", "o'clock i'm all's c'mon o'neill"),
        ("novel·la noveŀla a · b", "novel·la novel·la a b"),
        ("govern-\nment GOVERN- \r\n  MENT Anglo-\nSaxon", "government government anglo saxon"),
        ("pre-\nand post-\n\nwar", "pre and post war"),
        ("@river_fan _swim_ #otters", "river_fan swim otters"),
        ("(see https://t.co/Ab3?x=1&y=a_(b)). www.a.org, so", "see https://t.co/ab3?x=1&y=a_(b) www.a.org so"),
    ],
)
def test_words(text, words):
    assert tokeniser.split(text, WORDS) == words.split()


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("tr", "Işık ışık IŞIK İki ISI", "ışık ışık ışık iki ısı"),
        ("fa", "کتاب كتاب علي", "کتاب کتاب علی"),
        ("ro", "Ştiinţă știință", "știință știință"),
        ("ru", "за\u0301мок й", "замок й"),
        ("fi", "EU:n klo: 5", "eu:n klo 5"),
    ],
)
def test_what_only_a_language_settles(language, text, words):
    assert tokeniser.split(text, TokenRule(language=language)) == words.split()


def test_whitespace_folds_nothing():
    words = ["The", "mat.", "東京\u3000駅", "a\u00a0b-", "c"]
    assert tokeniser.split("The mat.\t東京\u3000駅 a\u00a0b-\nc", WHITESPACE) == words


@settings(max_examples=600)
@given(st.lists(st.one_of(AWKWARD_TEXT, st.text(max_size=20)), max_size=5), RULES)
def test_the_bulk_path_equals_the_plain_one(texts, rule):
    words, offsets, codes = bulk.tokenise(pa.array(texts, pa.large_string()), rule)
    spelt = words.take(codes).to_pylist()
    assert [spelt[a:b] for a, b in pairwise(offsets)] == [tokeniser.split(text, rule) for text in texts]
    assert len(set(words.to_pylist())) == len(words)


@settings(max_examples=60)
@given(AWKWARD_TEXT, st.integers(7, 30_000))
def test_passages_split_no_token_and_ignore_how_the_text_arrives(piece, step):
    text = f"{piece}<" * 900
    whole = list(passages.cut([text], WORDS, Omissions()))
    chunks = [text[start : start + step] for start in range(0, len(text), step)]
    assert list(passages.cut(chunks, WORDS, Omissions())) == whole
    assert [word for part in whole for word in tokeniser.split(part, WORDS)] == tokeniser.split(text, WORDS)


@pytest.mark.parametrize("piece", ["govern-\nment ", "govern-\nment,", "水獭喜欢游泳"])
def test_a_passage_ends_between_words(piece):
    for shift in range(len(piece)):
        parts = passages.cut(["." * shift + piece * 4_000], WORDS, Omissions())
        found = [word for part in parts for word in tokeniser.split(part, WORDS)]
        assert found == tokeniser.split(piece, WORDS) * 4_000


@given(st.lists(AWKWARD_TEXT, min_size=10, max_size=30).map(" ".join), RULES)
def test_each_token_is_located_where_it_was_found(text, rule):
    spans, joined = list(tokeniser.spans(text, rule)), tokeniser.rejoined(text, rule)
    assert [joined[start:stop] for start, stop in spans] == tokeniser.as_written(text, rule)
    assert [tokeniser.locate(text, place, rule) for place in range(len(spans))] == spans
