"""`lexspace random-indexing`: S-Space's flags, over our reader, worker and writers."""

import logging
import os
import re
import secrets
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from lexspace.errors import UsageError
from lexspace.formats import SSPACE_MAGIC, VectorFormat

_ORDERS = {
    "ternarypermutationfunction": "position",
    "defaultpermutationfunction": "position",
    "windowedpermutationfunction": "position",
    "position": "position",
    "direction": "direction",
}
_MODE_AFTER = re.compile(r"(.*?)(?:[=\[](include|exclude)\]?)?", re.DOTALL)


def _flag(short: str, long: str, description: str, metavar: str) -> Any:
    return typer.Option(short, long, help=description, metavar=metavar)


def _is_true(value: str) -> bool:
    return value.lower() == "true"


def _filters(spec: str, encoding: str) -> tuple[set[str] | None, set[str] | None]:
    """The words to include and to exclude, from `include=A:B,exclude=C` or `A=include,C=exclude`."""
    from lexspace.ingest.readers.source import read_lines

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
    if ours not in SSPACE_MAGIC:
        raise UsageError(f"-o takes text, binary, sparse_text or sparse_binary, not {name!r}.")
    return ours


def _order(permute: bool, function: str) -> str:
    if (order := _ORDERS.get(function.rpartition(".")[2].lower())) is None:
        raise UsageError(
            f"-n takes one of S-Space's permutation classes, position or direction, not {function!r}."
        )
    return order if permute else "none"


def random_indexing(
    output: Annotated[str, typer.Argument(help="The .sspace file to write, or a folder for it.")],
    doc_file: Annotated[str, _flag("-d", "--docFile", "Files with one document a line.", "F[,F...]")] = "",
    file_list: Annotated[
        str, _flag("-f", "--fileList", "Files that list one document's path a line.", "F[,F...]")
    ] = "",
    length: Annotated[int, _flag("-l", "--vectorLength", "Dimensions.", "N")] = 4000,
    window: Annotated[int, _flag("-s", "--windowSize", "Tokens on each side.", "N")] = 2,
    permute: Annotated[str, _flag("-p", "--usePermutations", "Encode word order.", "BOOL")] = "false",
    function: Annotated[
        str, _flag("-n", "--permutationFunction", "With -p: position, direction or an S-Space class.", "NAME")
    ] = "position",
    token_filter: Annotated[
        str, _flag("-F", "--tokenFilter", "include=F:F,exclude=F or F=include,F=exclude.", "SPEC")
    ] = "",
    load: Annotated[
        str, _flag("-L", "--loadVectors", "Index vectors to start from, ours or S-Space's.", "F")
    ] = "",
    save: Annotated[str, _flag("-S", "--saveVectors", "Write the index vectors here, as JSON.", "F")] = "",
    style: Annotated[
        str, _flag("-o", "--outputFormat", "text, binary, sparse_text or sparse_binary.", "NAME")
    ] = "sparse_binary",
    threads: Annotated[int | None, _flag("-t", "--threads", "Default: one a core.", "N")] = None,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Name each file as it is read.")] = False,
    overwrite: Annotated[
        str, _flag("-w", "--overwrite", "If false, write beside an existing file.", "BOOL")
    ] = "true",
    sparse: Annotated[
        str, _flag("-r", "--useSparseSemantics", "Accepted; it changes no result.", "BOOL")
    ] = "true",
    word_limit: Annotated[
        int, _flag("-z", "--wordLimit", "Only the first tokens of each document; 0 for all.", "N")
    ] = 0,
    compounds: Annotated[
        str, _flag("-C", "--compoundWords", "Phrases that count as one token, one a line.", "F")
    ] = "",
    reader: Annotated[str, _flag("-R", "--corpusReader", "Refused: it names a Java class.", "CLASS")] = "",
    stemmer: Annotated[
        str, _flag("-Z", "--stemmingAlgorithm", "Refused: it names a Java class.", "CLASS")
    ] = "",
    seed: Annotated[int, typer.Option(help="The seed of the index vectors.", min=0, max=2**63 - 1)] = 0,
    encoding: Annotated[str, typer.Option(help="The encoding of every text file.")] = "utf-8",
) -> None:
    """Stand in for S-Space's Random Indexing program. It leaves no index behind."""
    from lexspace.ingest.readers.source import read_lines
    from lexspace.ingest.spaces.base import word_filters
    from lexspace.ingest.spaces.kinds import kind_named
    from lexspace.ingest.standalone import LooseText, Rewriting
    from lexspace.ingest.workers import Workers
    from lexspace.query import export
    from lexspace.query.output import writing
    from lexspace.store.files import ReadingOptions

    if reader:
        raise UsageError("-R (--corpusReader) is not supported. Write one document a line, and give -d.")
    if stemmer:
        raise UsageError("-Z (--stemmingAlgorithm) is not supported. Stem the text first.")
    if not (doc_file or file_list) or word_limit < 0:
        raise UsageError("-z takes 0 or more." if word_limit < 0 else "Name the text with -d or -f.")
    logging.getLogger("lexspace").setLevel(logging.DEBUG if verbose else logging.INFO)
    name, order = _format(style), _order(_is_true(permute), function)
    options = {
        "dimensions": length,
        "window": window or 1,
        "order": order,
        "seed": seed,
        "index_vectors": load or None,
    }
    design = kind_named("random").design(options, "whitespace", {})
    included, excluded = _filters(token_filter, encoding)
    # With no window S-Space writes an empty space.
    design.given |= word_filters(included if window else (), excluded)
    whole, by_line = (
        ReadingOptions(encoding=encoding, layout="text"),
        ReadingOptions(unit="line", encoding=encoding, layout="text"),
    )
    sources = [
        (line.strip(), whole)
        for path in filter(None, file_list.split(","))
        for line in read_lines(path, encoding)
        if line.strip()
    ]
    sources += [(path, by_line) for path in filter(None, doc_file.split(","))]
    suffix = "noPermutations" if order == "none" else "TernaryPermutationFunction"
    target = _target(output, f"random-indexing-{length}v-{window}w-{suffix}", overwrite=_is_true(overwrite))
    if {os.path.realpath(path) for path, _ in sources} & {
        os.path.realpath(path) for path in (target, save) if path
    }:
        raise UsageError("The output would replace one of the input files.")

    with Workers(threads) as workers, writing(target, overwrite=True) as file:
        text = LooseText(workers, Rewriting(read_lines(compounds, encoding) if compounds else (), word_limit))
        text.read(sources)
        job = text.job(design)
        export.write_computed(file, name, job)
        if save:
            with writing(save, overwrite=True) as saved:
                export.write_drawn(saved, job, design)
    typer.echo(f"output File: {target}")
    raise typer.Exit(1 if text.failed else 0)
