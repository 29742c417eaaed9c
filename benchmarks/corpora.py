"""Text for the benchmarks: a corpus as gensim wants it, and a large made-up one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.text.reading import read_documents
from lexspace.text.words import bulk
from lexspace.text.words.rule import WORDS

_TOPICS = 2_000


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))


def lines_of(file):
    return [document.text for _, document in read_documents([file], {"unit": "line"}, WORDS)[0]]


def _joined(words, offsets):
    lines = pc.binary_join(pa.LargeListArray.from_arrays(offsets, words), pa.scalar(" ", pa.large_string()))
    return "\n".join(lines.to_pylist()) + "\n"


def write_tokens(folder, target, swaps=None):
    """Lower-cased words joined by spaces, one document a line."""
    with target.open("w") as out:
        for file in files_in(folder):
            words, offsets, codes = bulk.tokenise(pa.array(lines_of(file), pa.large_string()), WORDS)
            if swaps:
                words = pa.array([swaps.get(word, word) for word in words.to_pylist()], pa.large_string())
            out.write(_joined(words.take(codes), offsets))
    return target


def _spelt(ids):
    syllables = pa.array([c + v for c in "bdfghjklmnprstvwxyzc" for v in "aeiou"] + [""], pa.large_string())
    parts = [syllables.take(np.where(ids >= 100**place, ids // 100**place % 100, 100)) for place in range(5)]
    return pc.binary_join_element_wise(*parts, pa.scalar("", pa.large_string()))


def write_large(folder, tokens, files=100, line=2_500):
    """Zipf's law with a steeper, endless tail, as English has, so the vocabulary keeps growing.

    Each line leans to a topic and repeats its own words, and each word has a favoured successor.
    """
    folder.mkdir(parents=True)
    for number in range(files):
        random, size = np.random.default_rng(number), tokens // files // line * line
        common = np.exp(random.uniform(0, np.log(8_000), size))
        rare = 8_000 * (1 + random.pareto(0.65, size))
        ids = np.where(random.random(size) < 0.87, common, rare.clip(max=9e9)).astype(np.int64)
        topics = np.repeat(random.integers(_TOPICS, size=size // line), line)
        topical = (random.random(size) < 0.4) & (ids > _TOPICS // 4)
        ids = np.where(topical, ids - ids % _TOPICS + topics + 1, ids)
        follows = random.random(size) < 0.15
        ids = np.where(follows, np.roll(ids, 1) * 7919 % 300 + 1, ids)
        earlier = np.arange(size) - random.integers(1, 400, size)
        ids = np.where((random.random(size) < 0.3) & (ids > 200), ids[earlier], ids)
        distinct, places = np.unique(ids, return_inverse=True)
        (folder / f"{number:03}.txt").write_text(_joined(_spelt(distinct).take(places), np.arange(0, size + 1, line)))
    return folder
