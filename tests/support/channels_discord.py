"""Discord's HTTP API and its Gateway, on loopback."""

import contextlib
import hashlib
import json
import re
import threading
from datetime import timedelta

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from stalwart_triggers.testing import Sent

from .channels_base import StandIn, units

TOKEN, BOT, ROOM = "discord-for-the-tests", "900000000000000000", "800000000000000000"


def _key(name):
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(name.encode()).digest())


class Discord(StandIn):
    """With an interactions endpoint."""

    people = ("100000000000000001", "100000000000000002")

    def __init__(self):
        super().__init__()
        self.declare(
            "discord",
            {"DISCORD_TOKEN": TOKEN},
            bot_token="${DISCORD_TOKEN}",
            public_key=_key("real").public_key().public_bytes_raw().hex(),
            api_url=f"{self.url}/api/v10",
        )

    def answer(self, request):
        assert request.headers["authorization"] == f"Bot {TOKEN}"
        assert re.fullmatch(r"DiscordBot \(.+, .+\)", request.headers["user-agent"])
        return self.route(request, request.url.removeprefix("/api/v10/"))

    def route(self, request, path):
        given = request.json()
        if path == "users/@me/channels":
            return 200, {"id": f"7{given['recipient_id']}"}
        found = re.fullmatch(
            r"channels/(\d+)/messages" + r"/\d+" * (request.method == "PATCH"), path
        )
        if found[1] in self.people:
            return 404, {"message": "Unknown Channel", "code": 10003}
        if self.refusals:
            return self.refusals.pop(0)
        assert given["allowed_mentions"] == {"parse": []} and given["flags"] == 4
        assert request.method == "PATCH" or (given["enforce_nonce"] and len(given["nonce"]) <= 25)
        assert 0 < units(given["content"]) <= 2000
        assert not re.search(r"[\\*_~`|<>#\[@]", re.sub(r"\\\W|\\_", "", given["content"]))
        buttons = [button for row in given["components"] for button in row["components"]]
        assert all(len(one["label"]) <= 80 and len(one["custom_id"]) <= 100 for one in buttons)
        self.calls.append({"to": f"{request.method} {path}", **given})
        text = re.sub(r"\\(\W|_)", r"\1", given["content"])
        self.sent.append(Sent(text, [one["custom_id"] for one in buttons]))
        return 200, {"id": str(len(self.sent))}

    def refusal(self, status):
        return status, {"message": "No"}, {"Retry-After": 7} if status == 429 else {}

    def headers(self, body, now, secret="real"):
        stamp = str(int(now.timestamp()))
        signature = _key(secret).sign(stamp.encode() + body).hex()
        return {"X-Signature-Ed25519": signature, "X-Signature-Timestamp": stamp}

    def forgeries(self, triggers):
        stale = self.request({"type": 1}, triggers.agent.now() - timedelta(minutes=6))
        return [*super().forgeries(triggers), stale]

    def _interaction(self, number, sender, type, **more):
        about = {"id": str(number), "type": type, "token": f"interaction-token-{number}"}
        return {**about, "channel_id": ROOM, "member": {"user": {"id": sender}}, **more}

    def message(self, now, number, sender, text):
        data = {"name": "ask", "options": [{"name": "text", "type": 3, "value": text}]}
        return self._interaction(number, sender, 2, data=data)

    def pressing(self, now, number, sender, value):
        at = next(at for at, sent in enumerate(self.sent, 1) if value in sent.choices)
        data = {"custom_id": value, "component_type": 2}
        return self._interaction(number, sender, 3, data=data, message={"id": str(at)})


class DiscordGateway(Discord):
    """`frames` has what the bot said, and `callbacks` its answers to interactions."""

    def __init__(self):
        super().__init__()
        del self.account["public_key"]
        self.events, self.frames, self.callbacks, self.connection = [], [], [], None
        self.session, self.identifies_left, self.acknowledges, self.interval = (
            None,
            1000,
            True,
            40_000,
        )
        self._lock = threading.Lock()
        self._sockets = serve(self._talk, "127.0.0.1", 0, close_timeout=0.1)
        self.socket = f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}"

    def route(self, request, path):
        if path == "gateway/bot":
            limit = {"remaining": self.identifies_left, "reset_after": 3_600_000}
            return 200, {"url": self.socket, "session_start_limit": limit}
        if re.fullmatch(r"interactions/(\d+)/interaction-token-\1/callback", path):
            self.callbacks.append(request.json())
            return 200, {}
        return super().route(request, path)

    def _talk(self, connection):
        try:
            connection.send(json.dumps({"op": 10, "d": {"heartbeat_interval": self.interval}}))
            while True:
                self.frames.append(frame := json.loads(connection.recv()))
                if frame["op"] != 1:
                    self._greet(connection, frame["op"], frame["d"])
                elif self.acknowledges:
                    connection.send(json.dumps({"op": 11}))
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.code in (1000, 1001):
                self.session = None
        except AssertionError as error:
            self.errors.append(error)

    def _greet(self, connection, op, given):
        assert given["token"] == TOKEN
        assert connection.request.path == f"{'/resume' * (op == 6)}/?v=10&encoding=json"
        with self._lock:
            if op == 2:
                assert given["intents"] == 4608
                self.session = f"session-{len(self.frames)}"
                ready = {"session_id": self.session, "resume_gateway_url": f"{self.socket}/resume"}
                self.events = [("READY", {**ready, "user": {"id": BOT}}), *self.events * self.new]
            elif given["session_id"] != self.session:
                connection.send(json.dumps({"op": 9, "d": False}))
                return
            self.connection, self.new = connection, False
            for number in range(given.get("seq", 0), len(self.events)):
                self._dispatch(number)

    #: What was said before the first connection waits for it, so that no test races it.
    new = True

    def _dispatch(self, at):
        type, data = self.events[at]
        with contextlib.suppress(ConnectionClosed):
            self.connection.send(json.dumps({"op": 0, "t": type, "s": at + 1, "d": data}))

    def deliver(self, triggers, payload):
        with self._lock:
            self.events.append(
                ("INTERACTION_CREATE" if "token" in payload else "MESSAGE_CREATE", payload)
            )
            if self.connection:
                self._dispatch(len(self.events) - 1)

    def forgeries(self, triggers):
        return []

    def message(self, now, number, sender, text):
        about = {"id": str(number), "type": 0, "channel_id": ROOM, "guild_id": "1"}
        words = {"content": f"<@{BOT}> {text}", "mentions": [{"id": BOT}]}
        return {**about, "author": {"id": sender}, **words}

    def __enter__(self):
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *_):
        self._sockets.shutdown()
        super().__exit__()
