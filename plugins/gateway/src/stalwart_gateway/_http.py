"""The gateway over Streamable HTTP: Host and Origin, then the token, then that client's server."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
from collections.abc import AsyncIterator, Sequence

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ._file import Gateway
from ._server import Front

REQUEST_BYTES = 1024 * 1024

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def application(
    gateway: Gateway,
    fronts: Sequence[Front],
    port: int,
    hosts: Sequence[str] = (),
    origins: Sequence[str] = (),
    request_bytes: int = REQUEST_BYTES,
) -> Starlette:
    names = [*_LOOPBACK, *hosts]
    places = TransportSecuritySettings(
        allowed_hosts=[*names, *(f"{name}:*" for name in names)],
        allowed_origins=[*(f"http://{name}:{port}" for name in _LOOPBACK), *origins],
    )
    # A manager for each client, so that one client's session id means nothing to another.
    managers = {
        front.client: StreamableHTTPSessionManager(
            front.server, max_request_body_size=request_bytes, max_sessions=1000
        )
        for front in fronts
    }

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            for manager in managers.values():
                await stack.enter_async_context(manager.run())
            yield

    door = _Door(gateway, TransportSecurityMiddleware(places), managers)
    return Starlette(routes=[Route("/mcp", door)], lifespan=lifespan)


class _Door:
    def __init__(
        self,
        gateway: Gateway,
        places: TransportSecurityMiddleware,
        managers: dict[str, StreamableHTTPSessionManager],
    ) -> None:
        self.clients, self.places, self.managers = gateway.keys.clients, places, managers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if refusal := await self.places.validate_request(request):
            await refusal(scope, receive, send)
        elif client := self._client(request.headers.get("authorization", "")):
            await self.managers[client].handle_request(scope, receive, send)
        else:
            text = "Send a client's token as 'Authorization: Bearer TOKEN'."
            await PlainTextResponse(text, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    def _client(self, authorization: str) -> str | None:
        scheme, _, token = authorization.partition(" ")
        # Hashed, so that not even a token's length shows in the time taken.
        given = hashlib.sha256(token.strip().encode("latin-1")).digest()
        found = [
            name
            for name in self.managers
            if (own := self.clients[name].token)
            and hmac.compare_digest(given, hashlib.sha256(own.encode(errors="replace")).digest())
        ]
        return found[0] if scheme.lower() == "bearer" and len(found) == 1 else None
