"""Files that are reached through links, and indexes and folders that move."""

import shutil

import duckdb
import pytest
from support import assert_sound, done, select, words_of, write

from lexspace import Index


@pytest.mark.parametrize("home_is_known", [True, False])
@pytest.mark.parametrize("place", ["elsewhere/i.duckdb", "project/deeper/i.duckdb", "i.duckdb"])
def test_an_index_moved_alone_still_knows_its_files(tmp_path, place, home_is_known):
    text = write(tmp_path / "project/text/a.txt", "first\nversion").parent
    Index(tmp_path / "project/i.duckdb").ingest(text, unit="line", corpus="mine")
    (tmp_path / place).parent.mkdir(exist_ok=True)
    moved = Index((tmp_path / "project/i.duckdb").rename(tmp_path / place))
    if not home_is_known:
        with duckdb.connect(moved.path) as connection:
            connection.execute("DELETE FROM store_setting WHERE name = 'home'")
    write(text / "a.txt", "second\nedition")
    write(text / "b.txt", "one\nmore")
    assert done(moved.ingest(text, dry_run=True)) == done(moved.ingest(text)) == {"replaced": 1, "added": 1}
    assert set(words_of(moved.path)) == {"second", "edition", "one", "more"}
    assert select(moved.path, "SELECT corpus, documents FROM files") == [("mine", 2)] * 2


def test_a_snapshot_elsewhere_knows_its_files_after_other_work(index, corpus, tmp_path):
    index.ingest(write(corpus / "a", "first").parent)
    write(tmp_path / "backups/other.txt", "other")
    index.snapshot("backups/i.duckdb")
    copy = Index("backups/i.duckdb")
    copy.ingest("backups/other.txt")
    assert done(copy.ingest(write(corpus / "a", "second"))) == {"replaced": 1}
    assert copy.remove(corpus).removed == 1 and words_of(copy.path) == {"other": 1}


def test_a_file_edited_in_a_renamed_folder_is_replaced(index, corpus, tmp_path):
    write(corpus / "a", "stays")
    write(corpus / "deep/b", "first")
    index.ingest(corpus)
    write(corpus.rename(tmp_path / "renamed") / "deep/b", "second")
    assert done(index.ingest("renamed")) == {"moved": 1, "replaced": 1}
    assert set(words_of(index.path)) == {"stays", "second"}


@pytest.fixture(params=["file", "folder"])
def link(request, index, corpus, tmp_path):
    """Ingests a folder with a link in it, and gives a function that points the link at `one` or `two`."""
    write(corpus / "own.txt", "own")
    for name in ("one", "two"):
        write(tmp_path / name / "t.txt", f"secret{name}")

    def point(name):
        (corpus / "link").unlink(missing_ok=True)
        (corpus / "link").symlink_to(tmp_path / name / ("t.txt" if request.param == "file" else ""))

    point("one")
    index.ingest(corpus)
    return point


@pytest.mark.parametrize("link_stays", [True, False])
@pytest.mark.parametrize("named", ["corpus", "corpus/link"])
def test_remove_takes_out_what_links_led_to(index, corpus, link, named, link_stays):
    if not link_stays:
        (corpus / "link").unlink()
    index.remove(named)
    index.compact()
    assert b"secretone" not in index.path.read_bytes()


def test_remove_follows_links_that_the_index_has_no_note_of(index, corpus, link):
    with duckdb.connect(index.path) as connection:
        connection.execute("UPDATE store_file SET route = NULL")
    assert index.remove(corpus).removed == 2


@pytest.mark.parametrize("gone", ["corpus/link", "one/t.txt"])
def test_prune_takes_out_what_a_link_no_longer_leads_to(index, corpus, tmp_path, link, gone):
    (tmp_path / gone).unlink()
    assert index.ingest(corpus).vanished == 1
    assert index.ingest(corpus, prune=True).removed == 1
    assert words_of(index.path) == {"own": 1}


def test_prune_spares_a_link_to_a_missing_drive(index, corpus, tmp_path, link):
    shutil.rmtree(tmp_path / "one")
    assert index.ingest(corpus, prune=True).removed == 0


def test_a_retargeted_link_replaces_its_text(index, corpus, link):
    link("two")
    assert done(index.ingest(corpus)) == {"replaced": 1, "unchanged": 1}
    assert set(words_of(index.path)) == {"own", "secrettwo"}
    assert_sound(index)


def test_a_link_retargeted_to_known_text_counts_it_once(index, corpus, link):
    index.ingest("two")
    link("two")
    assert done(index.ingest(corpus)) == {"removed": 1, "unchanged": 2}
    index.remove(corpus)
    assert words_of(index.path) == {"secrettwo": 1}


def test_text_that_was_also_named_itself_outlives_its_link(index, corpus, link):
    index.ingest("one/t.txt")
    (corpus / "link").unlink()
    assert done(index.ingest(corpus, prune=True)) == {"unchanged": 1}
    assert "secretone" in words_of(index.path)


def test_a_named_link_to_a_folder_may_be_retargeted(index, tmp_path):
    for path, text in {"v1/a": "first", "v1/b": "dropped", "v2/a": "second", "v2/c": "new\nlines"}.items():
        write(tmp_path / path, text)
    (tmp_path / "current").symlink_to("v1")
    index.ingest("current", unit="line")
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("v2")
    assert done(index.ingest("current", prune=True)) == {"replaced": 1, "added": 1, "removed": 1}
    assert select(index.path, "SELECT path, documents FROM files ORDER BY 1") == [("v2/a", 1), ("v2/c", 2)]


def test_a_deleted_subfolder_of_a_linked_folder_is_pruned(index, corpus, tmp_path):
    write(corpus / "a", "stays")
    write(corpus / "sub" / "b", "goes")
    (tmp_path / "link").symlink_to(corpus)
    index.ingest(tmp_path / "link")
    shutil.rmtree(corpus / "sub")
    assert index.ingest(tmp_path / "link", prune=True).removed == 1
    assert words_of(index.path) == {"stays": 1}


def test_a_named_link_that_is_pointed_elsewhere_replaces_its_file(index, corpus, tmp_path):
    for name in ("first", "second"):
        (tmp_path / "latest").unlink(missing_ok=True)
        (tmp_path / "latest").symlink_to(write(corpus / name, name))
        index.ingest(tmp_path / "latest")
    assert words_of(index.path) == {"second": 1}
