"""Notes and progress on standard error: a live display on a terminal, and plain lines anywhere else."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from lexspace.rendering import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


def say(text: str) -> None:
    # A log on a full disk is no reason to stop the work that it tells of.
    with suppress(OSError):
        sys.stderr.write(printable(text, lines=True) + "\n")
        sys.stderr.flush()


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(printable(record.getMessage()))


@contextmanager
def notes() -> Iterator[None]:
    log, handler = logging.getLogger("lexspace"), _Notes()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


class _Bar:
    """One line that shows the present stage. It appears with the first report; a total of 0 means waiting."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._shown: tuple[Progress, TaskID] | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._shown is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

            columns = (
                SpinnerColumn(),
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
            )
            display = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._shown = self._stack.enter_context(display), display.add_task("")
        display, task = self._shown
        waiting = total == 0
        if waiting or done in (0, total) or done * 50 // total != display.tasks[0].completed * 50 // total:
            display.update(
                task,
                description=printable(stage),
                completed=done + waiting,
                total=total + waiting,
                refresh=True,
            )


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None] | None]:
    with ExitStack() as stack:
        yield _Bar(stack) if sys.stderr.isatty() else None
