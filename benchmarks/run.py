"""Time and score lexspace, beside gensim wherever it does the same job. Prints Markdown.

A corpus is a folder with one document a line, or `sample` for the example, or `large` for 160M made-up tokens.
"""

import argparse
import os
import tempfile
from functools import cached_property
from pathlib import Path

# Both sides run with OpenBLAS's own choices.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

import asking  # noqa: E402
import building  # noqa: E402
import changing  # noqa: E402
import corpora  # noqa: E402
import living  # noqa: E402
import meaning  # noqa: E402
import patterns  # noqa: E402
import reading  # noqa: E402
import scaling  # noqa: E402
from measure import HERE, lexspace, peer  # noqa: E402

# Each part, and the options that it needs.
PARTS = {
    "build": (building.build, ()),
    "quality": (building.quality, ("data",)),
    "readers": (reading.readers, ()),
    "exchange": (building.exchange, ()),
    "commands": (asking.commands, ()),
    "load": (asking.load, ("second",)),
    "patterns": (patterns.patterns, ()),
    "phrases": (patterns.phrases, ()),
    "corpora": (patterns.small_corpora, ()),
    "updates": (living.updates, ("second",)),
    "open": (changing.open_index, ("second",)),
    "records": (changing.records, ()),
    "views": (changing.views, ()),
    "watcher": (living.watcher, ("second",)),
    "steps": (living.steps, ("data",)),
    "kills": (living.kills, ("second",)),
    "documents": (meaning.documents, ("data",)),
    "senses": (meaning.senses, ("data",)),
    "shifts": (meaning.shifts, ("data", "second")),
    "density": (meaning.density, ("data",)),
    "scale": (scaling.scale, ("second",)),
    "cluster": (scaling.cluster, ()),
}


class Bench:
    """One corpus, and whatever the parts share, made when first needed."""

    def __init__(self, name, work, options):
        self.work = work
        self.corpus = HERE.parent / "examples" / "corpus" if name == "sample" else Path(name).resolve()
        if name == "large":
            self.corpus = corpora.write_large(work / "large", 160_000_000)
        self.second, self.data, self.repeats, self.kills = options.second, options.data, options.repeats, options.kills
        self.is_small = name != "large"
        self._trains = not options.no_training

    @cached_property
    def build_seconds(self):
        return lexspace(self.work / "index.duckdb", "ingest", self.corpus, "--unit", "line").seconds

    @property
    def index(self):
        assert self.build_seconds
        return self.work / "index.duckdb"

    @cached_property
    def tokens(self):
        return corpora.write_tokens(self.corpus, self.work / "tokens.txt")

    @cached_property
    def peer_seconds(self):
        """gensim's default Word2Vec on ready-made tokens, without its start-up."""
        return peer("train", self.tokens, self.work / "gensim.bin", os.cpu_count()).rows() if self._trains else None

    @cached_property
    def native(self):
        """Our vectors in gensim's own format, so that both sides answer from the same numbers."""
        lexspace(self.index, "export", self.work / "ours.bin", "--as", "word2vec-binary")
        peer("convert", self.work / "ours.bin", self.work / "ours.kv")
        return self.work / "ours.kv"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument(
        "--parts", default="build,quality,exchange,commands", help=f"`all`, or some of: {', '.join(PARTS)}"
    )
    parser.add_argument("--second", type=Path, help="a corpus of new text, for updates")
    parser.add_argument("--data", type=Path, default=os.environ.get("LEXSPACE_DATA"), help="the folder of test sets")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each short job; the median is shown")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--no-training", action="store_true", help="leave out gensim's training, the slowest job")
    options = parser.parse_args()
    for name in options.corpora:
        print(f"\n## {Path(name).name}")
        with tempfile.TemporaryDirectory() as work:
            bench = Bench(name, Path(work), options)
            for part in PARTS if options.parts == "all" else options.parts.split(","):
                function, needs = PARTS[part]
                if missing := [need for need in needs if getattr(options, need) is None]:
                    print(f"\nLeft out `{part}`, which needs --{missing[0]}.")
                else:
                    function(bench)


if __name__ == "__main__":
    main()
