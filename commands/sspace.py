"""`lexspace random-indexing`: S-Space's flags, over our reader, worker and writers."""

import logging
import os
import re
import secrets
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from lexspace.commands import process
from lexspace.commands.binding import Command, Parser
from lexspace.errors import UsageError, require_range
from lexspace.exchange.formats import FORMATS, VectorFormat
from lexspace.rendering import printable
from lexspace.text.documents import ReadingOptions
from lexspace.text.words.rule import WHITESPACE

_OPTIONS: list[tuple[str, str, object, str]] = [
    ("-d --docFile", "F,F", "", "Files with one document a line."),
    ("-f --fileList", "F,F", "", "Files that list one document's path a line."),
    ("-l --vectorLength", "N", 4000, "Dimensions."),
    ("-s --windowSize", "N", 2, "Tokens on each side."),
    ("-p --usePermutations", "BOOL", "false", "Encode word order."),
    ("-n --permutationFunction", "NAME", "position", "With -p: position, direction or an S-Space class."),
    ("-F --tokenFilter", "SPEC", "", "include=F:F,exclude=F or F=include,F=exclude."),
    ("-L --loadVectors", "F", "", "Index vectors to start from, ours or S-Space's."),
    ("-S --saveVectors", "F", "", "Write the index vectors here, as JSON."),
    ("-o --outputFormat", "NAME", "sparse_binary", "text, binary, sparse_text or sparse_binary."),
    ("-t --threads", "N", None, "Default: one a core."),
    ("-w --overwrite", "BOOL", "true", "If false, write beside an existing file."),
    ("-r --useSparseSemantics", "BOOL", "", "Accepted; it changes no result."),
    ("-z --wordLimit", "N", 0, "Only the first tokens of each document."),
    ("-C --compoundWords", "F", "", "Phrases that count as one token, one a line."),
    ("-R --corpusReader", "CLASS", "", "Refused: it names a Java class."),
    ("-Z --stemmingAlgorithm", "CLASS", "", "Refused: it names a Java class."),
    ("--seed", "N", 0, "The seed of the index vectors."),
    ("--encoding", "NAME", "utf-8", "The encoding of every text file."),
]
_ORDERS = {
    "ternarypermutationfunction": "position",
    "defaultpermutationfunction": "position",
    "windowedpermutationfunction": "position",
    "position": "position",
    "direction": "direction",
}
_MODE_AFTER = re.compile(r"(.*?)(?:[=\[](include|exclude)\]?)?", re.DOTALL)


def _is_true(value: str) -> bool:
    return value.lower() == "true"


def _filters(spec: str, encoding: str) -> tuple[set[str] | None, set[str] | None]:
    """The words to include and to exclude, from `include=A:B,exclude=C` or `A=include,C=exclude`."""
    from lexspace.text.source import read_lines

    included: set[str] | None = None
    excluded: set[str] = set()
    for clause in filter(None, spec.split(",")):
        mode, _, names = clause.partition("=")
        paths = names.split(":")
        if mode not in ("include", "exclude") or not names:
            path, mode = cast(re.Match[str], _MODE_AFTER.fullmatch(clause)).groups("include")
            paths = [path]
        words = {line for path in paths for line in read_lines(path, encoding)}
        if mode == "exclude":
            excluded |= words
        else:
            included = words if included is None else included & words
    return included, excluded or None


def _target(output: str, stem: str, *, overwrite: bool) -> Path:
    """Where S-Space would write: in a folder under its own name, and beside a file that must stay."""
    path = Path(output)
    if path.is_dir():
        path /= f"{stem}.sspace"
    elif not path.exists():
        return path
    return path if overwrite else path.with_stem(f"{path.stem}{secrets.randbelow(10**12)}")


def _format(name: str) -> VectorFormat:
    ours = "sspace-" + name.lower().replace("_", "-")
    if ours not in FORMATS:
        raise UsageError(f"-o takes text, binary, sparse_text or sparse_binary, not {name!r}.")
    return ours


def _order(permute: bool, function: str) -> str:
    if (order := _ORDERS.get(function.rpartition(".")[2].lower())) is None:
        raise UsageError(f"-n takes one of S-Space's permutation classes, position or direction, not {function!r}.")
    return order if permute else "none"


def _sources(given: Namespace) -> list[tuple[str, ReadingOptions]]:
    from lexspace.text.source import read_lines

    whole = ReadingOptions(encoding=given.encoding, layout="text")
    lists = (read_lines(path, given.encoding) for path in filter(None, given.fileList.split(",")))
    sources = [(line.strip(), whole) for lines in lists for line in lines if line.strip()]
    return sources + [(path, whole._replace(unit="line")) for path in filter(None, given.docFile.split(","))]


def _refuse_unsupported(given: Namespace) -> None:
    if given.corpusReader:
        raise UsageError("-R (--corpusReader) is not supported. Write one document a line, and give -d.")
    if given.stemmingAlgorithm:
        raise UsageError("-Z (--stemmingAlgorithm) is not supported. Stem the text first.")
    if not (given.docFile or given.fileList):
        raise UsageError("Name the text with -d or -f.")
    require_range("-z", given.wordLimit, 0, 2**62)
    require_range("--seed", given.seed, 0, 2**63 - 1)


def _random_indexing(given: Namespace) -> int:
    """Stand in for S-Space's Random Indexing program. It leaves no index behind."""
    from lexspace.exchange import export
    from lexspace.ingest.standalone import LooseFiles, Rewriting
    from lexspace.numeric.workers import Workers
    from lexspace.spaces import registry
    from lexspace.spaces.job import Job, word_filters
    from lexspace.store.output import writing
    from lexspace.text.source import read_lines

    _refuse_unsupported(given)
    logging.getLogger("lexspace").setLevel(logging.DEBUG if given.verbose else logging.INFO)
    name, order = _format(given.outputFormat), _order(_is_true(given.usePermutations), given.permutationFunction)
    options = {"dimensions": given.vectorLength, "window": given.windowSize or 1, "order": order, "seed": given.seed}
    design = registry.design("random", {**options, "index_vectors": given.loadVectors or None}, WHITESPACE, {})
    included, excluded = _filters(given.tokenFilter, given.encoding)
    # With no window S-Space writes an empty space.
    basis = {**design.space.basis, **word_filters(included if given.windowSize else (), excluded)}
    suffix = "noPermutations" if order == "none" else "TernaryPermutationFunction"
    stem = f"random-indexing-{given.vectorLength}v-{given.windowSize}w-{suffix}"
    sources, target = _sources(given), _target(given.output, stem, overwrite=_is_true(given.overwrite))
    outputs = {os.path.realpath(path) for path in (target, given.saveVectors) if path}
    if not outputs.isdisjoint(os.path.realpath(path) for path, _ in sources):
        raise UsageError("The output would replace one of the input files.")
    compounds = read_lines(given.compoundWords, given.encoding) if given.compoundWords else []

    with Workers(given.threads) as workers, writing(target, overwrite=True) as file:
        files = LooseFiles(workers, Rewriting(compounds, given.wordLimit))
        job = Job(replace(design.space, basis=basis, min_count=1), files.text(sources), workers)
        export.write_computed(file, name, job)
        if given.saveVectors:
            with writing(given.saveVectors, overwrite=True) as saved:
                export.write_drawn(saved, job, design)
    with process.writing_output():
        sys.stdout.write(f"output File: {printable(str(target))}\n")
    return int(files.failed > 0)


class RandomIndexing(Command):
    def __init__(self) -> None:
        super().__init__(_random_indexing)

    def parser(self, name: str) -> Parser:
        parser = Parser(name, self.description)
        parser.add_argument("output", metavar="OUTPUT", help="The .sspace file to write, or a folder for it.")
        parser.add_argument("-v", "--verbose", action="store_true", help="Name each file as it is read.")
        for flags, value, default, description in _OPTIONS:
            shown = f" Default: {default}." if default else ""
            kind = int if value == "N" else str
            parser.add_argument(*flags.split(), metavar=value, type=kind, default=default, help=description + shown)
        return parser

    def run(self, name: str, given: dict[str, Any]) -> int:
        return _random_indexing(Namespace(**given))
