"""The HTTP service: the reader's methods as routes, and the page."""

import inspect
import json
import threading
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from importlib import resources
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from lexspace import limits, rendering
from lexspace.errors import InputError, LexspaceError, NotFoundError, StorageError, require_range
from lexspace.query.options import Names
from lexspace.reader import Reader
from lexspace.results import Table
from lexspace.server.guard import Guard, refusal
from lexspace.signatures import help_for, parameters_of
from lexspace.text.readers.json_records import parse_json

_ROUTES: dict[str, Callable[..., Any]] = {
    "neighbours": Reader.neighbours,
    "similarity": Reader.similarity,
    "analogy": Reader.analogy,
    "map": Reader.map,
    "project": Reader.project_texts,
    "documents": Reader.documents,
    "document": Reader.document,
    "senses": Reader.senses,
    "frequency": Reader.frequency,
    "ngrams": Reader.ngrams,
    "collocates": Reader.collocates,
    "concordance": Reader.concordance,
    "compare": Reader.compare,
    "shifts": Reader.shifts,
    "keywords": Reader.keywords,
    "density": Reader.density,
    "status": Reader.status,
    "spaces": Reader.space_list,
}
# For each route that takes a posted text: the method, and the parameters that the body fills.
_POSTED: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    "project": (Reader.project_texts, ("texts",)),
    "documents": (Reader.documents, ("text",)),
    "similarity": (Reader.text_similarity, ("a", "b")),
    "tag": (Reader.tag, ("text",)),
    "senses": (Reader.tag, ("text",)),
}
# The lists, each with the name under which a request gives its items.
_REPEATED = {"texts": "text", "patterns": "word", "corpora": "corpus"}
_TEXTS = {"text", "texts", "a", "b", "query"}
# These read the stored tokens, which takes memory, so only a few run at once.
_HEAVY = {"project", "documents", "senses", "tag", "concordance", "compare", "shifts", "keywords", "ngrams"}
_HEAVY_AT_ONCE = 3
# For these, n=0 asks for all rows.
_TAKING_ALL = {"concordance", "frequency", "ngrams", "collocates", "keywords", "shifts"}
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_PAGE |= {f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "parts", "views")}


class _StrictRoute(APIRoute):
    """Refuses options that it does not know, and takes those that it does from a JSON body too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), [field.alias for field in self.dependant.query_params]

        async def checked(request: Request) -> Response:
            given = dict(parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True))
            if request.method == "POST" and "json" in request.headers.get("content-type", ""):
                body = parse_json((await request.body()).decode("utf-8-sig", "replace"))
                options = {
                    key: ",".join(map(str, value)) if key == "show" and isinstance(value, list) else value
                    for key, value in (body.items() if isinstance(body, dict) else ())
                    if key not in _TEXTS and value is not None
                }
                request.scope["query_string"] += b"&" + urlencode(options, errors="replace").encode()
                given |= options
            if unknown := given.keys() - {*known}:
                listed = ", ".join(known) or "none"
                raise InputError(f"There is no option {min(unknown)!r} here. The options are: {listed}.")
            return await handle(request)

        return checked


def _rows(rows: list[Any]) -> Response:
    """Any notes go in a header, as a JSON list."""
    notes = {"Lexspace-Notes": json.dumps([note[:500] for note in rows.notes])} if isinstance(rows, Table) else None
    content = rendering.to_json([rendering.as_mapping(row) for row in rows])
    return Response(content, media_type="application/json", headers=notes)


def _body_of(names: tuple[str, ...]) -> Callable[[Request], Any]:
    """Reads a body that is plain text, or a JSON object with these keys. `text` also serves for `texts`."""

    async def read(request: Request) -> dict[str, Any]:
        try:
            text = (await request.body()).decode("utf-8-sig")
            given = json.loads(text) if "json" in request.headers.get("content-type", "") else {names[0]: text}
            given = {name: given.get(name, given.get(name.removesuffix("s"))) for name in names}
            for name, value in given.items():
                for item in value if name == "texts" and isinstance(value, list) else [value]:
                    str.encode(item)
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InputError(f"Post UTF-8 text, or a JSON object with text under {' and '.join(names)}.") from None
        return given

    return read


def _body_schema(names: tuple[str, ...]) -> dict[str, Any]:
    text = {"type": "string"}
    properties = {name: {"type": "array", "items": text} if name == "texts" else text for name in names}
    content: dict[str, Any] = {
        "application/json": {"schema": {"type": "object", "properties": properties, "required": names}}
    }
    return {
        "requestBody": {
            "required": True,
            "content": content | ({"text/plain": {"schema": text}} if len(names) == 1 else {}),
        }
    }


def _add_route(
    app: FastAPI,
    name: str,
    method: Callable[..., Any],
    posted: tuple[str, ...],
    reader: Reader,
    turn: AbstractContextManager[Any],
) -> None:
    def answer(body: dict[str, Any] | None = None, **given: Any) -> Response:
        require_range("n", given.get("n") or 1, 1, limits.HTTP_ROWS)
        wants_all = given.get("n") == 0 or (given.get("n") is None and given.get("sample"))
        if wants_all and name in _TAKING_ALL:
            given["n"] = limits.HTTP_ALL_ROWS + 1
        require_range(
            "the number of texts",
            len(texts) if isinstance(texts := (body or given).get("texts"), list) else 1,
            1,
            limits.HTTP_ROWS,
        )
        with turn:
            rows = method(reader, **{key: value for key, value in given.items() if value is not None}, **body or {})
        if len(rows) > limits.HTTP_ALL_ROWS:
            raise InputError(f"There are more rows than the limit of {limits.HTTP_ALL_ROWS:,}. Give n.")
        return _rows(rows)

    parameters = []
    for parameter in parameters_of(method):
        # No request names a file, and `compare` has its groups under the name `corpus`.
        if parameter.name not in (*posted, "plot") and (name, parameter.name) != ("compare", "corpus"):
            alias = _REPEATED.get(parameter.name)
            query = Query(description=help_for(name, alias if alias == "text" else parameter.name), alias=alias)
            annotation = list[str] if parameter.name in _REPEATED else parameter.annotation
            annotation = str | None if annotation == Names else annotation
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[annotation, query]))
    if posted:
        parameters.append(
            inspect.Parameter(
                "body",
                inspect.Parameter.KEYWORD_ONLY,
                annotation=Annotated[dict[str, Any], Depends(_body_of(posted))],
            )
        )
    answer.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    app.add_api_route(
        f"/api/{name}",
        answer,
        methods=["POST" if posted else "GET"],
        name=name,
        description=inspect.getdoc(method),
        responses={200: {"model": inspect.signature(method).return_annotation}},
        openapi_extra=_body_schema(posted) if posted else None,
    )


def _add_page(app: FastAPI, path: str, name: str, media_type: str) -> None:
    content = resources.files("lexspace.server.page").joinpath(name).read_bytes()
    app.add_route(path, lambda _: Response(content, media_type=media_type), include_in_schema=False)


def _expected(_: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, NotFoundError) else 409 if isinstance(error, StorageError) else 400
    return refusal(status, str(error), suggestions=getattr(error, "suggestions", []))


def _invalid(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    return refusal(422, " ".join(f"{item['loc'][-1]}: {item['msg']}." for item in error.errors()))


def application(
    reader: Reader,
    run_sql: Callable[[str], bytes],
    *,
    token: str | None = None,
    watching: Callable[[], bool | None] = lambda: None,
) -> FastAPI:
    """`run_sql` gives a statement's rows as JSON. `watching` says whether the watcher lives, if there is one."""
    app = FastAPI(title="lexspace", docs_url=None, redoc_url=None, redirect_slashes=False)
    app.router.route_class = _StrictRoute
    app.add_middleware(Guard, token=token, public=set(_PAGE))
    app.add_exception_handler(LexspaceError, _expected)
    app.add_exception_handler(RequestValidationError, _invalid)
    heavy = threading.Semaphore(_HEAVY_AT_ONCE)
    for name, method, posted in [
        *((n, m, ()) for n, m in _ROUTES.items()),
        *((n, m, p) for n, (m, p) in _POSTED.items()),
    ]:
        _add_route(app, name, method, posted, reader, heavy if name in _HEAVY else nullcontext())
    for path, (name, media_type) in _PAGE.items():
        _add_page(app, path, name, media_type)

    @app.get("/api/sql")
    def sql(query: str) -> Response:
        """Run one read-only statement over the views, within limits of time, memory and rows."""
        return Response(run_sql(query), media_type="application/json")

    @app.post("/api/sql", openapi_extra=_body_schema(("query",)))
    def posted_sql(body: Annotated[dict[str, Any], Depends(_body_of(("query",)))]) -> Response:
        """The same, for a statement too long for an address."""
        return sql(body["query"])

    @app.get("/api/health")
    def health() -> Response:
        """Whether the service is well, and the files that are stuck. 503 if its watcher has stopped."""
        try:
            status = reader.status()[0]
            stuck, updating = (
                [item for item in status.problems if item["outcome"] in ("failed", "partial")],
                status.updating,
            )
        except NotFoundError:
            stuck, updating = [], False
        alive = watching()
        report = {
            "ok": alive is not False and not stuck,
            "watching": alive,
            "updating": updating,
            "stuck": stuck,
        }
        return Response(rendering.to_json(report), 503 if alive is False else 200, media_type="application/json")

    return app
