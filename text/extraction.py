"""What runs in a reader's own process: a whole file in, its documents out."""

import faulthandler
import os
import pickle
import sys
from contextlib import suppress

from lexspace.errors import InputError
from lexspace.text.compression import explaining_damage
from lexspace.text.documents import Document, ReadingOptions
from lexspace.text.omissions import Omissions
from lexspace.text.readers import registry
from lexspace.text.readers.base import Content
from lexspace.text.words.rule import TokenRule


def _extracted(layout: str, data: bytes, options: ReadingOptions, rule: TokenRule) -> tuple[list[Document], Omissions]:
    content, read, documents = Content(iter([data]), options, rule), registry.reader_for(layout), []
    with explaining_damage():
        for document in read(content):
            text = document.text if isinstance(document.text, str) else "".join(map(str, document.text))
            documents.append(document._replace(text=text, fields=dict(document.fields)))
    return documents, content.omitted


def serve(memory: int) -> None:
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):  # type: ignore[attr-defined,unused-ignore,union-attr]
        seconds, *request = pickle.load(sys.stdin.buffer)
        # The parent keeps the time, unless it has been killed.
        faulthandler.dump_traceback_later(2 * seconds, exit=True)
        answer: object
        try:
            answer = _extracted(*request)
        except InputError as error:
            answer = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del request, answer
