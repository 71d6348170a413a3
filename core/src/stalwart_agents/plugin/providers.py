"""What all model providers share: settings and secrets, histories, schemas and exact numbers."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import random
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import attrs

from ..errors import ModelKeyMissing, ModelUnavailable, StalwartError, suggest
from ..types import Answer, Call, Message, ModelRequest, ModelSettings
from ..values import from_json, plain, to_json

T = TypeVar("T")

_RUNTIME_OWNS = frozenset({"model", "messages", "tools", "stream", "system", "n"})
_LONGEST_WAIT = 60
#: Thirty characters with no `_` between them are a pasted key, which no error may quote.
_VARIABLE = re.compile(r"(?!.*[^_]{30})[A-Za-z_]\w*")


class Provider(ABC):
    """A model behind an SDK. A subclass writes `connect` and `ask`."""

    #: Used where the settings name none. With no key variable, no key is needed.
    default_model: str | None = None
    default_key_variable: str | None = None
    #: Parameters that would change the conversation, or run a tool past the gate.
    reserved: Collection[str] = ()

    def __init__(self, settings: ModelSettings) -> None:
        self.name = settings.provider
        self.model = settings.model or self.default_model or ""
        self.key_variable = settings.key_variable or self.default_key_variable
        self.timeout = float(settings.timeout_seconds or 600)
        self.max_retries = settings.max_retries
        self.parameters: dict[str, Any] = _floats(plain(settings.parameters))
        #: Text that is struck from every error.
        self.secrets: set[str] = set()
        self.base_url, self._login = self._address(settings.base_url)
        self._clients: dict[str | None, tuple[Any, contextlib.ExitStack]] = {}
        self._mutex = threading.Lock()
        if not self.model:
            raise self.unavailable(f"there is no default model: write '{self.name}:MODEL'")
        if self.key_variable and not _VARIABLE.fullmatch(self.key_variable):
            raise self.unavailable("key_variable takes the name of a variable, not the key itself")
        if taken := sorted(self.parameters.keys() & {*_RUNTIME_OWNS, *self.reserved}):
            raise self.unavailable(f"the parameter '{taken[0]}' cannot be set: remove it")

    @abstractmethod
    def connect(self, key: str | None, closing: contextlib.ExitStack) -> Any:
        """Make the SDK's client, once for each key, and put what must be closed on `closing`."""

    @abstractmethod
    def ask(self, client: Any, request: ModelRequest) -> Answer:
        """One answer. Whatever it raises becomes ModelUnavailable, without secrets."""

    def refuses_reasoning(self, error: Exception) -> bool:
        """Whether the API refused the opaque blocks. It is then asked once more, with none."""
        return False

    def answer(self, request: ModelRequest, /) -> Answer:
        try:
            return self.ask(self.client(), request)
        except ModelKeyMissing:
            raise
        except Exception as error:
            failure = self.unavailable(self._describe(error))
            stale = self.refuses_reasoning(error)
        if stale and any(message.opaque for message in request.messages):
            bare = [attrs.evolve(message, opaque=None) for message in request.messages]
            return self.answer(attrs.evolve(request, messages=bare))
        # Raised out here, as the SDK's error holds the request and its key.
        raise failure

    def client(self) -> Any:
        """The client for the key as it is now. Raises ModelKeyMissing."""
        key = self._key()
        with self._mutex:
            if key not in self._clients:
                closing = contextlib.ExitStack()
                self._clients[key] = self.connect(key, closing), closing
            return self._clients[key][0]

    def close(self) -> None:
        with self._mutex:
            while self._clients:
                self._clients.popitem()[1][1].close()

    def authorization(self, key: str | None) -> str | None:
        """The header for a key, or else for the user and password of `base_url`."""
        return f"Bearer {key}" if key else self._login and f"Basic {self._login}"

    def unavailable(self, cause: str) -> ModelUnavailable:
        for secret in sorted(filter(None, self.secrets.copy()), key=len, reverse=True):
            edge = r"\b" * (len(secret) < 8 and secret.isalnum())  # a dummy key, such as "x"
            cause = re.sub(edge + re.escape(secret) + edge, "***", cause)
        cause = re.sub(r"(?<=://)[^/\s]*@", "", cause[:2000])
        return ModelUnavailable(f"{self.name}: {cause.removeprefix(f'{self.name}: ')}")

    def only_parameters(self, known: Collection[str]) -> None:
        """Refuse the rest, for an SDK or a server that would drop them in silence."""
        for name in sorted(self.parameters.keys() - set(known)):
            usable = set(known) - {*_RUNTIME_OWNS, *self.reserved}
            raise self.unavailable(f"there is no parameter '{name}'; {suggest(name, usable)}")

    def parameters_for(self, request: ModelRequest) -> dict[str, Any]:
        """Less those about tools when none is offered, which the APIs refuse."""
        idle = () if request.tools else ("tool_choice", "parallel_tool_calls", "tool_config")
        return {key: value for key, value in self.parameters.items() if key not in idle}

    def ended(self, reason: Any, whole: Collection[str], cut: Collection[str]) -> bool:
        """Whether a length limit ended the answer. Any end that is in neither list is an error."""
        if not reason:
            raise self.unavailable("the answer stopped before its end")
        if reason not in whole and reason not in cut:
            raise self.unavailable(f"the model gave no answer, for the reason '{reason}'")
        return reason in cut

    def retrying(self, send: Callable[[], T], transient: type[Exception], default: int = 0) -> T:
        """For an SDK that cannot count its retries. `send` must pass no text on."""
        for attempt in range(default if self.max_retries is None else self.max_retries):
            try:
                return send()
            except Exception as error:
                status = getattr(error, "status_code", None) or 0
                if not (isinstance(error, transient) or status in (408, 429) or status >= 500):
                    raise
                asked = (getattr(error, "headers", None) or {}).get("retry-after", "")
                wait = min(0.5 * 2**attempt, 8) * random.uniform(0.75, 1)
                wait = float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else wait
                if wait > _LONGEST_WAIT:
                    raise
            time.sleep(wait)
        return send()

    def _key(self) -> str | None:
        if not self.key_variable:
            return None
        key = os.environ.get(self.key_variable, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            fault = "holds characters that no key has" if key else "is not set"
            raise ModelKeyMissing(f"{self.name} needs a key, and {self.key_variable} {fault}")
        self.secrets.add(key)
        return key

    def _address(self, url: str | None) -> tuple[str | None, str | None]:
        """HTTP clients log their addresses, so a password is moved to a header."""
        if url is None:
            return None, None
        found = re.fullmatch(r"(https?://)(?:([^/?#]*)@)?([^\s/?#@]+(?:/[^\s?#@]*)?)", url.strip())
        if not found:
            raise self.unavailable("base_url must read http(s)://host/path, with no query")
        address = (found[1] + found[3]).rstrip("/")
        if not found[2]:
            return address, None
        if self.key_variable:
            raise self.unavailable("a password in base_url cannot go with a key: keep one of them")
        user, _, password = map(unquote, found[2].partition(":"))
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        self.secrets |= {password or user, login}
        return address, login

    def _describe(self, error: Exception) -> str:
        if isinstance(error, StalwartError):
            return str(error)
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, LookupError | AttributeError | json.JSONDecodeError):
            cause = f"the answer is not in this API's format ({cause}); check base_url"
        elif error.__cause__:
            cause += f" ({error.__cause__})"
        at = f" at {urlsplit(self.base_url).netloc}" if self.base_url else ""
        return f"{self.model}{at} did not answer: {cause}"


def read_call(name: str, arguments: Any) -> Call:
    """A model's call, from arguments as JSON text or as a value. Every digit is kept."""
    try:
        if isinstance(arguments, str):
            arguments = from_json(arguments.strip() or "{}")
        if not isinstance(arguments, dict | None):
            raise ValueError("they must be a JSON object")
        return Call(name, plain(arguments or {}))
    except ValueError as fault:
        return Call(name, problem=f"the arguments could not be read: {fault}")


def conversation(
    request: ModelRequest, retell: Callable[[Message], bool] = lambda message: False
) -> tuple[str, list[Message]]:
    """The system text, and the rest in the order that the strictest API asks for.

    No text is blank, the user and the assistant take turns, the assistant follows results, and it
    is neither first nor last. The calls of a message that `retell` picks become plain text.
    """
    found: list[Message] = []
    retold: dict[str | None, Call] = {}
    for message in request.messages:
        if not message.text.strip():
            message = attrs.evolve(message, text="" if message.role == "assistant" else "(empty)")
        if message.calls and retell(message):
            retold |= {call.id: call for call in message.calls}
            message = Message("assistant", message.text)
        if call := retold.pop(message.call_id, None):
            made = f"{call.tool} was called with {to_json(plain(call.arguments))}"
            message = Message("user", f"(Not said by the person: {made}, and gave:) {message.text}")
        if message.role == "system" or not (message.text or message.calls):
            continue
        pair = found[-1].role if found else "assistant", message.role
        if pair == ("user", "user"):
            message = Message("user", f"{found.pop().text}\n\n{message.text}")
        elif pair == ("assistant", "assistant"):
            found.append(Message("user", "(Go on.)"))
        elif pair == ("tool", "user"):
            found.append(Message("assistant", "(I have the results.)"))
        found.append(message)
    if not found or found[-1].role == "assistant":
        found.append(Message("user", "(Go on.)"))
    return "\n\n".join(m.text for m in request.messages if m.role == "system").strip(), found


class ExactBodies:
    """Event hooks for an httpx or httpx2 client whose SDK would round numbers to floats.

    Inside `exchange(fields)`, those fields of the request are written with every digit, and the
    answer's bytes are kept.
    """

    def __init__(self, httpx: Any) -> None:
        self._httpx = httpx
        self._now: ContextVar[dict[str, Any]] = ContextVar("exchange")
        self.hooks: dict[str, list[Any]] = {"request": [self._write], "response": [self._keep]}

    @contextlib.contextmanager
    def exchange(self, fields: Mapping[str, Any]) -> Iterator[None]:
        token = self._now.set({"fields": fields})
        try:
            yield
        finally:
            self._now.reset(token)

    def headers(self) -> Any:
        """Of the latest answer, if one came."""
        return self._now.get().get("headers")

    def documents(self) -> list[Any]:
        """What the SDK has read: one JSON document, or one for each line or event of a stream."""
        body = b"".join(self._now.get()["chunks"])
        text = self._httpx.Response(200, headers=self.headers(), content=body).content.decode()
        text = re.sub(r"(?ms)^(data: ?\[DONE\].*|data:|(event|id|retry)?:[^\n]*)", "", text)
        found, at = [], 0
        decoder, start = json.JSONDecoder(parse_float=Decimal), re.compile(r"\S")
        while first := start.search(text, at):
            document, at = decoder.raw_decode(text, first.start())
            found.append(document)
        return found

    def _write(self, request: Any) -> None:
        if not (fields := self._now.get()["fields"]):
            return
        body = to_json({**json.loads(b"".join(request.stream)), **fields}).encode()
        request.stream = self._httpx.ByteStream(body)
        request.headers["Content-Length"] = str(len(body))

    def _keep(self, response: Any) -> None:
        source = response.stream
        chunks: list[bytes] = []
        self._now.get().update(headers=response.headers, chunks=chunks)

        class Kept(self._httpx.SyncByteStream):  # type: ignore[misc, name-defined]
            def __iter__(self) -> Iterator[bytes]:
                for chunk in source:
                    chunks.append(chunk)
                    yield chunk

            def close(self) -> None:
                source.close()

        response.stream = Kept()


def _floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_floats(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value if isinstance(value, str | int | None) else str(value)


_LIMITS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "default"}
    | {"minLength", "maxLength", "minItems", "maxItems", "pattern", "format", "enum"}
)
_FORMATS = ("date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_NOT_REGULAR = re.compile(r"\(\?(<?[=!]|P[<=]|>)|\\[1-9kpPZ]")
_MOST_NODES, _DEEPEST = 2000, 16


def clean_schema(schema: Mapping[str, Any], limits: Collection[str] = _LIMITS) -> dict[str, Any]:
    """A tool's schema as one tree of `type`, `properties`, `items` and `anyOf`.

    Of the keywords that limit a value, only `limits` are kept; the others are told in the
    description. It may admit more than the original, which the gate still enforces.
    """
    root = plain(schema)
    found = _Cleaner(root, limits).clean(root, ("#",), 0)
    properties = found.get("properties", {})
    for branch in found.pop("anyOf", ()):  # no API takes a choice at the top
        for name, part in branch.get("properties", {}).items():
            other = properties.setdefault(name, part)
            properties[name] = part if other == part else {"anyOf": [other, part]}
        found.pop("additionalProperties", None)
    found.pop("enum", None)
    return {**found, "type": "object", "properties": properties}


class _Cleaner:
    def __init__(self, root: dict[str, Any], limits: Collection[str]) -> None:
        self.root, self.limits, self.nodes = root, limits, 0

    def clean(self, given: Any, within: tuple[str, ...], depth: int) -> dict[str, Any]:
        self.nodes += 1
        node, within = self._flat(given if depth <= _DEEPEST else {}, within)

        def inner(part: Any) -> dict[str, Any]:
            return self.clean(part, within, depth + 1)

        found: dict[str, Any] = {key: node[key] for key in ("type", "description") if key in node}
        if node.get("nullable") is True and isinstance(node.get("type"), str):
            found["type"] = [node["type"], "null"]
        if isinstance(members := node.get("properties"), dict):
            found["properties"] = {k: inner(v) for k, v in members.items() if v is not False}
            if required := [k for k in node.get("required", ()) if k in found["properties"]]:
                found["required"] = list(dict.fromkeys(required))
        if "additionalProperties" in node and "patternProperties" not in node:
            rest = node["additionalProperties"]
            found["additionalProperties"] = rest if isinstance(rest, bool) else inner(rest)
        if "items" in node or "array" in found.get("type", ()):
            items = node.get("items")
            parts = [*node.get("prefixItems", ()), *(items if isinstance(items, list) else [items])]
            kinds = [inner(part) for part in parts if isinstance(part, dict)] or [{}]
            found["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        choices = [inner(part) for part in node.get("anyOf") or node.get("oneOf") or ()]
        if choices and all(choices):
            found["anyOf"] = choices
        return self._limited(found, {**node, "enum": [node["const"]]} if "const" in node else node)

    def _limited(self, found: dict[str, Any], node: dict[str, Any]) -> dict[str, Any]:
        told = []
        for key, value in node.items():
            if key not in _LIMITS or (key == "pattern" and _NOT_REGULAR.search(value)):
                continue
            if (
                key in self.limits
                and plain(_floats(value)) == value
                and (key != "format" or value in _FORMATS)
                and (key != "enum" or all(type(item) in (str, int, Decimal) for item in value))
            ):
                found[key] = _floats(value)
            else:
                told.append(f"{key}: {to_json(value)}")
        if told:
            found["description"] = f"{found.get('description', '')} ({', '.join(told)})".lstrip()
        return found

    def _flat(self, given: Any, within: tuple[str, ...]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """With `$ref` and `allOf` merged in. A cycle, or too large a tree, ends in a bare type."""
        node = dict(given) if isinstance(given, dict) else {}
        parts, seen = list(node.pop("allOf", ())), within
        if isinstance(reference := node.pop("$ref", None), str):
            target = self._target(reference)
            if reference in within or self.nodes > _MOST_NODES:
                target = {key: target[key] for key in ("type", "description") if key in target}
            self.nodes += 1
            parts.append(target)
            seen = within = (*within, reference)
        for part in parts:
            other, through = self._flat(part, within)
            seen = tuple(dict.fromkeys((*seen, *through)))
            both: dict[str, Any] = {}
            if "properties" in node and "properties" in other:
                both["properties"] = {**other["properties"], **node["properties"]}
            if "required" in node and "required" in other:
                both["required"] = [*other["required"], *node["required"]]
            node = {**other, **node, **both}
        return node, seen

    def _target(self, reference: str) -> dict[str, Any]:
        found: Any = self.root if reference == "#" or reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            if isinstance(found, list):
                found = {str(position): item for position, item in enumerate(found)}
            name = step.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def function_tools(
    request: ModelRequest, limits: Collection[str] = _LIMITS
) -> list[dict[str, Any]]:
    """The offered tools in the Chat Completions form, which several APIs share."""
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description or tool.name,
                "parameters": clean_schema(tool.parameters, limits),
            },
        }
        for tool in request.tools
    ]


def function_call(call: Call, call_id: str | None = None) -> dict[str, Any]:
    """A past call in the Chat Completions form."""
    function = {"name": call.tool, "arguments": to_json(plain(call.arguments))}
    return {"id": call_id or call.id, "type": "function", "function": function}


def in_order(message: Message, api: str, is_call: Callable[[Any], bool]) -> list[tuple[Any, Any]]:
    """The blocks kept as `opaque[api]`, each with the call that it stands for, or else None.

    The list is empty unless the blocks fit the message: reasoning goes back whole or not at all.
    """
    blocks = (message.opaque.get(api) if isinstance(message.opaque, dict) else None) or []
    if sum(map(is_call, blocks)) != len(message.calls):
        return []
    calls = iter(message.calls)
    return [(block, next(calls) if is_call(block) else None) for block in _floats(blocks)]
