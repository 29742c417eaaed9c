"""The words follow the language and the Unicode tables, from the stored text alone."""

import duckdb
import pytest
from support import assert_sound, conll, topical, vectors, views, words_of, write

from lexspace import Index, UsageError


def filled(home, **options):
    write(home / "text" / "a.txt", topical(0) + "IŞIK ışık " * 900 + "\nISI\n")
    write(home / "text" / "b.txt", topical(1))
    write(home / "text" / "c.conll", conll([[[("ışık", 2, "nsubj"), ("كتاب", 0, "root")]]]))
    index = Index(home / "i.duckdb")
    index.ingest(home / "text", unit="line", **options)
    index.add([{"id": "x", "text": "Işık كتاب", "year": 1900}])
    index.space_add("random", "random", dimensions=50)
    return index


@pytest.mark.parametrize("language", ["tr", "fa"])
def test_another_language_gives_what_a_fresh_build_does(tmp_path, language):
    with filled(tmp_path / "changed") as changed, filled(tmp_path / "fresh", language=language) as fresh:
        before = views(changed.path)
        (tmp_path / "changed" / "text").rename(tmp_path / "gone")
        changed.ingest(language=language)
        assert views(changed.path) == views(fresh.path) != before
        assert {word: list(vector) for word, vector in vectors(changed.path, "random").items()} == {
            word: list(vector) for word, vector in vectors(fresh.path, "random").items()
        }
        assert changed.status()[0].language == language
        assert_sound(changed)
        assert language != "tr" or changed.neighbours("IŞIK") == changed.neighbours("ışık")


def test_a_language_is_named_by_its_code(index):
    with pytest.raises(UsageError, match="ISO 639"):
        index.add(["ISI"], language="Turkish")
    index.add(["ISI"], language="tr-TR")
    index.add(["ISI iki"])
    assert words_of(index.path) == {"ısı": 2, "iki": 1}


def test_check_passes_after_the_unicode_tables_have_changed(index):
    index.add(["one two"])
    with duckdb.connect(index.path) as connection:
        # What tables with other cases would have left.
        connection.execute("UPDATE store_word SET word = 'ONE' WHERE word = 'one'")
        connection.execute("""UPDATE store_setting SET value = '"older"' WHERE name IN ('rule_edition', 'stamp')""")
    assert_sound(index)
    assert words_of(index.path) == {"one": 1, "two": 1}
    assert "Unicode" in index.status()[0].rule_edition
