"""Word lists, test sets and vector files as people have them."""

import pickle
import struct

import pytest
from samples import docx
from support import topical, vectors, write

from lexspace import InputError


def test_a_word_list_with_comments_and_entries_that_are_no_words(index, corpus, caplog):
    index.add(topical(0).splitlines())
    stop = write(corpus / "stop.txt", "The   | an article\n | a comment\n# another\nof,\ne-mail\n")
    index.space_add("plain", exclude_words=stop)
    assert vectors(index.path).keys() - vectors(index.path, "plain").keys() == {"the", "of"}
    assert "1 line can match no word" in caplog.text and "'e-mail'" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "Word 1,Word 2,Human (mean),1,2\nwave,boat,9,8,10\nloan,coin,8,8,8\nwave,loan,1,0,2\n",
        "score\tb\ta\n9\twave\tboat\n8\tloan\tcoin\n1\twave\tloan\n",
    ],
)
def test_pairs_in_other_columns(topics, tmp_path, content):
    clean = write(tmp_path / "clean", "wave boat 9\nloan coin 8\nwave loan 1\n")
    assert topics.evaluate_similarity(write(tmp_path / "a", content)) == topics.evaluate_similarity(clean)


@pytest.mark.parametrize("numbers", [struct.pack("<2f", 1, 0), b"1 0"])
def test_a_word_that_is_cut_inside_a_character_is_left_out(index, corpus, caplog, numbers):
    entries = [word + b" " + numbers + b"\n" for word in (b"otter", "水獭".encode()[:-1], "café".encode())]
    index.import_vectors(write(corpus / "a", b"3 2\n" + b"".join(entries)), "cut")
    assert vectors(index.path, "cut").keys() == {"otter", "café"} and "entry 2" in caplog.text
    with pytest.raises(InputError, match="--encoding"):
        index.import_vectors(write(corpus / "b", b"1 2\ncaf\xe9 " + numbers), "latin")


@pytest.mark.parametrize(
    ("content", "advice"), [(b"\xba\x16\x4f\x2f" + bytes(80), r"\.vec"), (pickle.dumps({}), "pickle")]
)
def test_a_model_is_no_file_of_vectors(index, corpus, content, advice):
    with pytest.raises(InputError, match=advice):
        index.import_vectors(write(corpus / "model.bin", content), "model")


def test_tagging_and_projecting_read_what_ingest_does(topics, tmp_path):
    lines = ["the bank loan debt", "wave boat bank"]
    table = write(tmp_path / "a.csv", "bank,body\n" + "".join(f"bank,{line}\n" for line in lines))
    assert topics.tag_file("bank", table, field="body") == topics.tag("bank", "\n".join(lines))
    file = write(tmp_path / "a.docx", docx(f"<w:p><w:t>{lines[0]}</w:t></w:p>"))
    assert topics.tag_file("bank", file) == topics.tag("bank", lines[0])
    assert topics.project(file)[0].vector == topics.project_texts(lines[0])[0].vector
