import unicodedata
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexspace.text import passages, tokeniser
from lexspace.text.omissions import Omissions

AWKWARD = "aZ9 '’ʼ-_.\n\t\0\u00a0\u00ad\u200c\u0301éİΣßﬁ東あカーไ่कि😀"
TEXTS = st.one_of(st.text(AWKWARD, max_size=40), st.text(max_size=20))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Dog DOG dog", ["dog"] * 3),
        ("caf\u00e9 cafe\u0301", ["café"] * 2),
        ("it's it’s 'quoted'", ["it's", "it's", "quoted"]),
        ("ﬁsh hy\u00adphen a\u00a0b", ["fish", "hyphen", "a", "b"]),
        ("हिन्दी தமிழ் كَتَبَ שָׁלוֹם", ["हिन्दी", "தமிழ்", "كَتَبَ", "שָׁלוֹם"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("東京のホテル", ["東", "京", "の", "ホテル"]),
        ("น้ำ", ["น้", "ํา"]),
        ("İstanbul well-known 3.14", ["istanbul", "well", "known", "3", "14"]),
    ],
)
def test_words(text, words):
    assert tokeniser.split(text, "words") == [unicodedata.normalize("NFC", word) for word in words]


def test_whitespace_folds_nothing():
    assert tokeniser.split("The mat.\t東京\u3000駅 a\u00a0b\n", "whitespace") == [
        "The",
        "mat.",
        "東京\u3000駅",
        "a\u00a0b",
    ]


@settings(max_examples=300)
@given(st.lists(TEXTS, max_size=5), st.sampled_from(["words", "whitespace"]))
def test_the_bulk_path_equals_the_plain_one(texts, rule):
    words, offsets, codes = tokeniser.tokenise(pa.array(texts, pa.large_string()), rule)
    spelt = words.take(codes).to_pylist()
    assert [spelt[a:b] for a, b in pairwise(offsets)] == [tokeniser.split(text, rule) for text in texts]
    assert len(set(words.to_pylist())) == len(words)


@settings(max_examples=60)
@given(st.text(AWKWARD, min_size=1, max_size=30), st.integers(7, 30_000))
def test_passages_split_no_token_and_ignore_how_the_text_arrives(piece, step):
    text = (piece + ",") * 900
    whole = list(passages.cut([text], "words", Omissions()))
    chunks = [text[start : start + step] for start in range(0, len(text), step)]
    assert list(passages.cut(chunks, "words", Omissions())) == whole
    assert [word for part in whole for word in tokeniser.split(part, "words")] == tokeniser.split(text, "words")


@given(
    st.lists(st.text(AWKWARD, max_size=12), min_size=30, max_size=90).map(" ".join),
    st.sampled_from(["words", "whitespace"]),
)
def test_each_token_is_located_where_the_pattern_finds_it(text, rule):
    spans = [match.span() for match in tokeniser.pattern(rule).finditer(text)]
    assert [tokeniser.locate(text, place, rule) for place in range(len(spans))] == spans
