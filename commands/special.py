"""The commands that are more than one `Index` method."""

import os
import signal
import threading
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, Unpack

from lexspace import results
from lexspace.commands import terminal
from lexspace.errors import UsageError, refuse_given
from lexspace.index import Index, IngestOptions
from lexspace.numeric.metrics import Metric
from lexspace.query.options import SenseOptions, TagOptions, TextFileOptions, Weighting
from lexspace.text.source import FilePath


def _apart(options: Mapping[str, Any], kind: type) -> tuple[Any, Any]:
    """The options of one kind, and the others."""
    own = {name: value for name, value in options.items() if name in kind.__annotations__}
    return own, {name: value for name, value in options.items() if name not in own}


def similarity(
    index: Index,
    a: str,
    b: str,
    *,
    files: bool = False,
    metric: Metric | None = None,
    guess: bool = False,
    weighting: Weighting | None = None,
    **options: Unpack[TagOptions],
) -> list[results.Similarity]:
    """Score how alike two words, patterns, senses or files are."""
    if not files:
        reading, others = _apart(options, TextFileOptions)
        refuse_given("is for --files", weighting=weighting, **reading)
        return index.similarity(a, b, metric=metric, guess=guess, **others)
    if guess or metric not in (None, "cosine"):
        raise UsageError("Files are compared by cosine; --metric and --guess are for words.")
    shaping, others = _apart(options, SenseOptions)
    refuse_given("does not go with --files", **shaping)
    return index.file_similarity(a, b, weighting=weighting, **others)


def senses(
    index: Index,
    word: str,
    n: int | None = None,
    *,
    tag: FilePath | None = None,
    by: str | None = None,
    show: str | None = None,
    plot: FilePath | None = None,
    **options: Unpack[TagOptions],
) -> list[results.Sense] | list[results.Tag]:
    """Sort the occurrences of a word or a pattern into senses, commonest first; or label those in a file."""
    if tag is not None:
        refuse_given("does not go with --tag", show=show, by=by, plot=plot)
        refuse_given("limits the senses listed, and does not go with --tag; -k sets how many there are", n=n)
        return index.tag_file(word, tag, **options)
    reading, others = _apart(options, TextFileOptions)
    refuse_given("is for --tag", **reading)
    return index.senses(word, n, by=by, show=show, plot=plot, **others)


def _log_change(index: Index, summary: results.Summary) -> None:
    done = [
        f"{count:,} {name.replace('_', ' ')}" for name, count in summary.figures().items() if count and name != "tokens"
    ]
    (status,) = index.status()
    stuck = f", {status.failed:,} files stuck" if status.failed else ""
    held = f"{status.files:,} files, {status.tokens:,} tokens{stuck}"
    terminal.say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {', '.join(done) or 'no files'}; now {held}")


def watch(
    index: Index,
    folder: FilePath,
    *,
    poll: bool = False,
    until_input_ends: bool = False,
    **options: Unpack[IngestOptions],
) -> None:
    """Ingest a folder, and go on ingesting whatever changes in it until SIGINT or SIGTERM."""
    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        # The update in hand is finished first; a second signal ends the process at once, which is safe too.
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)

    def await_end() -> None:
        while os.read(0, 4096):
            continue
        stop.set()

    if until_input_ends:
        threading.Thread(target=await_end, daemon=True).start()
    index.watch(folder, poll=poll, stop=stop, on_change=partial(_log_change, index), **options)
    terminal.say("Stopped.")


def serve(
    index: Index,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    no_token: bool = False,
    watch: FilePath | None = None,
    poll: bool = False,
    **options: Unpack[IngestOptions],
) -> None:
    """Answer queries over HTTP, with a page to explore the index."""
    from lexspace.server import serving

    serving.serve(index, host, port, serving.access(index, host, token, no_token), watch, {"poll": poll, **options})
