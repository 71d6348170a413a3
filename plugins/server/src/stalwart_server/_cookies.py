"""Signed cookies, whose key every worker finds in the agent's storage."""

from __future__ import annotations

import hashlib
import hmac
import os
import secrets
import time
from typing import Any

import jwt
from starlette.requests import Request
from starlette.responses import Response

from stalwart_agents import Agent

from ._options import Setting

_OTHERS_KEPT = 8


class Cookies:
    def __init__(self, agent: Agent, setting: Setting) -> None:
        self._agent, self._setting, self._key = agent, setting, b""

    def load(self) -> None:
        if given := os.environ.get("STALWART_COOKIE_SECRET"):
            self._key = os.fsencode(given)
            return
        records = self._agent.records("server")
        records.add("cookie_key", {"format": 1, "key": secrets.token_hex(32)})
        stored: Any = records.get("cookie_key")
        self._key = stored.value["key"].encode()

    def _derived(self, *purpose: str) -> bytes:
        assert self._key
        return hmac.digest(self._key, os.fsencode("\n".join(purpose)), hashlib.sha256)

    def _name(self, kind: str) -> str:
        """Browsers share cookies between ports, so each agent's have a name of their own."""
        return f"stalwart_{kind}_{self._derived('name').hex()[:8]}"

    def read(self, request: Request, kind: str, salt: str = "") -> str | None:
        if not (value := request.cookies.get(self._name(kind))):
            return None
        try:
            return str(jwt.decode(value, self._derived(kind, salt), ["HS256"])["sub"])
        except jwt.PyJWTError:
            return None

    def write(self, request: Request, kind: str, who: str, seconds: int, salt: str = "") -> None:
        claims = {"sub": who, "exp": int(time.time()) + seconds}
        name = self._name(kind)
        self._set(request, name, jwt.encode(claims, self._derived(kind, salt)), seconds)
        # An agent with no storage has a new name at each start.
        others = [n for n in request.cookies if n.startswith(f"stalwart_{kind}_") and n != name]
        for stale in filter(str.isidentifier, others[:-_OTHERS_KEPT]):
            self._set(request, stale, "", 0)

    def drop(self, request: Request, kind: str) -> None:
        self._set(request, self._name(kind), "", 0)

    def _set(self, request: Request, name: str, value: str, seconds: int) -> None:
        """The door adds it to whatever answers the request, an error too."""
        carrier, secure = Response(), self._setting.is_secure(request)
        carrier.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
        request.state.cookies.append(carrier.raw_headers[-1])
