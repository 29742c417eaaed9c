import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import conll, data, select, vectors, write

from lexspace import InputError
from lexspace.exchange.reading import VectorFile
from lexspace.query.evaluation import testsets
from lexspace.spaces.cdt.project import read_project
from lexspace.spaces.random.index_vectors import read_index_vectors
from lexspace.text.reading import read_documents
from lexspace.text.words.rule import TokenRule

WORDS = ["Paris", "paris", "\u00a0", "1999"]
MATRIX = np.arange(12, dtype="<f4").reshape(4, 3) / 4 - 1
LINES = [f"{word} {' '.join(map(str, row))}" for word, row in zip(WORDS, MATRIX, strict=True)]


def binary(end):
    return b"4 3\n" + b"".join(
        word.encode() + b" " + row.tobytes() + end for word, row in zip(WORDS, MATRIX, strict=True)
    )


def parsed(path):
    blocks = list(VectorFile(path).entries())
    return [word for block in blocks for word in block.words], np.concatenate([block.vectors for block in blocks])


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "4 3\n" + "\n".join(LINES) + "\n\n",
        "\ufeff4 3\r\n" + " \r\n".join(LINES),
        "\n".join(LINES).replace(" ", "\t"),
        "\n".join(LINES).encode("utf-16"),
        binary(b""),
        binary(b"\n"),
    ],
    ids=range(7),
)
def test_every_word_is_kept_and_no_number_shifted(tmp_path, content):
    words, matrix = parsed(write(tmp_path / "v", content))
    assert words == WORDS
    np.testing.assert_array_equal(matrix, MATRIX)


def test_spaces_inside_words(tmp_path):
    words, matrix = parsed(write(tmp_path / "v", "\u00a0 9 9\n. . . 1 2\nroute 66 3 4\na 5 6\nb 7 8\n"))
    assert (words, matrix[2].tolist()) == (["\u00a0", ". . .", "route 66", "a", "b"], [3, 4])


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("3 2\na 1 2\nshort 1\nc 1 2\n", "line 3.*short"),
        ("a 1 2\nb 1 2\nlong 0.5 1 2\n", "line 3.*long"),
        ("2 2\nlong 1 2 9\nlonger 1 3 9\n", "line 2.*long"),
        ("a 1 2\nodd nan 2\n", "odd.*NaN"),
        ("a 1 2\nb 1 2\ntypo 1 x\n", "line 3.*typo"),
        ("3 2\na 1 2\nlast 1 2\n", "last.*promises 3"),
        (binary(b"")[:-3], "entry 4"),
        (b"\0s\x003" + struct.pack(">iiH", 1, 4, 1) + b"a" + struct.pack(">iid", 1, 9, 1.0), "'a'.*outside"),
        (b"\0s\x001" + struct.pack(">ii", 2**31 - 1, 2**31 - 1), "limit"),
    ],
    ids=range(9),
)
def test_a_fault_names_its_entry_and_imports_nothing(index, tmp_path, content, named):
    index.import_vectors(write(tmp_path / "good", "a 1 2\n"), "good")
    with pytest.raises(InputError, match=named):
        index.import_vectors(write(tmp_path / "bad", content), "bad")
    assert [space.name for space in index.space_list()] == ["good"]
    assert select(index.path, "SELECT count(*) FROM store_imported") == [(1,)]


def test_cased_words_are_both_kept(index, tmp_path):
    index.import_vectors(write(tmp_path / "v", "Paris 1 0\nparis 0 1\nLyon 1 0.1\nplaster 0.1 1\n"), "v")
    assert [(row.word, row.count) for row in index.neighbours("Paris")] == [("Lyon", None), ("plaster", None)]
    assert index.neighbours("paris")[0].word == "plaster"
    assert index.similarity("lyon", "Lyon")[0].score == pytest.approx(1)


def test_every_s_space_sample_imports(index):
    for file in data("sspace").glob("*.sspace"):
        index.import_vectors(file, file.stem)
    for prefix, size in (("", 30), ("edge-", 4)):
        found = [vectors(index.path, prefix + name) for name in ("text", "binary", "sparse_text", "sparse_binary")]
        assert len(found[0]) == size
        for other in found[1:]:
            np.testing.assert_equal(other, found[0])
    assert "left|right" in found[0]


def test_s_space_index_vectors_are_read_as_data():
    words, rows, length = read_index_vectors(data("sspace", "index-vectors.ser"), None)
    decoded = {
        word: {"plus": np.flatnonzero(row > 0).tolist(), "minus": np.flatnonzero(row < 0).tolist()}
        for word, row in zip(words, rows.dense(length), strict=True)
    }
    assert decoded == json.loads(data("sspace", "index-vectors.json").read_text())


@pytest.mark.parametrize(
    "content",
    [
        "Cat\tdog\t7.5\n",
        "# note\nWord 1,Word 2,Score\nCat,dog,7.5\n",
        "\ufeffa;b;score\r\nCat;dog;7,5\r\n;;\r\n",
        "Cat  dog 7.5",
        ",a,b,score\n0,Cat,dog,７．５",
        '"Cat","dog","7.5"',
    ],
)
def test_pairs_as_people_save_them(tmp_path, content):
    assert testsets.read_pairs(write(tmp_path / "pairs", content), "utf-8") == [("Cat", "dog", 7.5)]


def java_string(text):
    return struct.pack(">H", len(text)) + text.encode()


JAVA = b"\xac\xed\0\5sr" + java_string("M") + bytes(8) + b"\3\0\2I" + java_string("n") + b"L" + java_string("m")
JAVA += (
    b"t" + java_string("Lx;") + b"xp\0\0\0\1ur" + java_string("[I") + bytes(8) + b"\2\0\0xp\0\0\0\1\0\0\0\7q\0\x7e\0\1x"
)
PARSERS = {
    "vectors": lambda path: list(VectorFile(path).entries()),
    "index vectors": lambda path: read_index_vectors(path, None),
    "parsed": lambda path: read_documents([path], {"layout": "parsed"}, TokenRule()),
    "csv": lambda path: read_documents([path], {"layout": "csv"}, TokenRule()),
    "records": lambda path: read_documents([path], {"layout": "jsonl"}, TokenRule()),
    "any": lambda path: read_documents([path], {}, TokenRule()),
    "project": read_project,
}
SEEDS = [
    ("vectors", binary(b"\n")),
    ("vectors", ("4 3\n" + "\n".join(LINES)).encode()),
    ("vectors", b"\0s\x0022 4\na|0,1.0,3,2\nb|\n"),
    ("vectors", b"\0s\x0002 2\na|1 2\nb|3 4\n"),
    ("vectors", b"\0s\x003" + struct.pack(">ii", 1, 4) + java_string("a") + struct.pack(">iid", 1, 2, 1.0)),
    ("index vectors", JAVA),
    ("index vectors", b'{"dimensions": 4, "vectors": {"a": {"plus": [0], "minus": [3]}}}'),
    ("parsed", conll([[[("a", 2, "det"), ("b", 0, "root")]]] * 2).encode()),
    ("csv", b'id,text\n1,"a\nb"\n2,c\n'),
    ("parsed", b"# text = ab\n1-2\tab\t_\n1\ta\ta\tX\tX\t_\t2\tx\t_\t_\n2\tb\tb\tX\tX\t_\t0\tx\t_\t_\n"),
    ("records", b'{"a": {"b": [{"text": ["x", {"text": "y"}]}]}, "columns": [1], "data": [[2]]}'),
    ("records", b'{"id": {"0": 1}, "text": {"0": "x"}}'),
    ("any", b'<text id="a" n="1">\n<s>\nx\tN\n<g/>\ny\tN\n</s>\n</text>\n'),
    ("any", b'<doc id="1" url="u" title="t">\nx\n</doc>\n'),
    ("project", b'<hyperparameters>\ndimensionality="2"\n<mode index="1" name="s">\n<deprelations>\nnsubj\n'),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 200),
        st.integers(0, 3),
        st.binary(max_size=3) | st.sampled_from([b"\n", b"\t", b" ", b"9", b"-1"]),
    ),
    max_size=4,
)


@settings(max_examples=1200)
@given(st.sampled_from(SEEDS), EDITS)
def test_damaged_files_give_a_result_or_a_clear_error(tmp_path, seed, edits):
    parser, content = seed
    for place, cut, insert in edits:
        place %= len(content) + 1
        content = content[:place] + insert + content[place + cut :]
    try:
        assert PARSERS[parser](write(tmp_path / "damaged", content)) is not None
    except InputError as error:
        assert len(str(error)) > 10
