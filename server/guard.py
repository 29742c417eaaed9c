"""What every request must pass: host, origin, token and size."""

import hmac
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lexspace import limits
from lexspace.rendering import to_json
from lexspace.server.hosts import is_loopback

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def refusal(status: int, message: str, **more: object) -> Response:
    headers = {"www-authenticate": "Bearer"} if status == 401 else None
    return Response(to_json({"detail": message, **more}), status, headers, "application/json")


class Guard:
    """Without a token only loopback names are served, which stops a web page that points its own name here."""

    def __init__(self, app: ASGIApp, token: str | None, public: Collection[str]) -> None:
        self._app = app
        self._expected = f"Bearer {token}".encode() if token else None
        self._public = public

    def _objection(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        name, colon, port = host.rpartition(":")
        if self._expected is None and not is_loopback(name if colon and port.isdigit() else host):
            return refusal(400, "This server answers to localhost only. Start it with a token to use another name.")
        if scope["path"] in self._public:
            return None
        foreign = headers.get("origin", f"//{host}").partition("//")[2] != host
        if foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return refusal(403, "Pages from other origins may not use this server.")
        if self._expected and not hmac.compare_digest(
            headers.get("authorization", "").encode("latin-1"), self._expected
        ):
            return refusal(401, "This server needs its token, in the header `Authorization: Bearer TOKEN`.")
        if len(scope["query_string"]) > limits.HTTP_QUERY_BYTES:
            return refusal(
                414,
                f"The query is longer than the limit of {limits.HTTP_QUERY_BYTES:,} bytes. Post the text.",
            )
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        objection, body, more = self._objection(scope), bytearray(), scope["method"] == "POST"
        while more and not objection:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limits.HTTP_BODY_BYTES:
                objection = refusal(413, f"The body is larger than the limit of {limits.HTTP_BODY_BYTES:,} bytes.")
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (objection or self._app)(scope, replay, send_guarded)
