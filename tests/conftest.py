import pytest
from hypothesis import HealthCheck, settings
from support import topical, write

from lexspace import Index

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LEXSPACE_INDEX", raising=False)
    monkeypatch.delenv("LEXSPACE_TOKEN", raising=False)


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "lexspace.duckdb") as opened:
        yield opened


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


@pytest.fixture(scope="session")
def topics(tmp_path_factory):
    """Two corpora on four topics, with three kinds of space. Tests must not change it.

    `bank` has two senses throughout; `cloud` belongs to the sea in `old` and to money in `new`.
    """
    folder = tmp_path_factory.mktemp("topics")
    for name, home, seed in (("old", "sea", 0), ("new", "money", 10)):
        extra = {"bank": ("sea", "money"), "cloud": (home,), "lute": ("music",), f"{name}ish": ("garden",)}
        for number in range(2):
            write(folder / "text" / name / f"{number}.txt", topical(seed + number, extra=extra))
    with Index(folder / "topics.duckdb") as opened:
        opened.ingest(folder / "text", unit="line", corpus_per_folder=True)
        opened.space_add("random", "random", dimensions=200)
        opened.space_add("density", "density", dimensions=32)
        yield opened
