"""The other end of a `custom` channel."""

import json
from datetime import UTC, datetime

from stalwart_triggers import Request, sign
from stalwart_triggers.testing import Sent

from .triggers_loopback import Loopback

SECRET = "a-secret-for-the-tests"


def signed(triggers, id, value, secret=SECRET, at=None):
    body = value if isinstance(value, bytes) else json.dumps(value).encode()
    return Request(body, sign(secret, str(id), body, at or triggers.agent.now()))


class OwnChat(Loopback):
    """It needs HOOK_SECRET to be SECRET. `posted` has each message as it was sent."""

    people = ("ana", "bo")

    def __init__(self, name="tested"):
        super().__init__(self._answer)
        self.name, self.sent, self.posted, self._refusals = name, [], [], []
        account = {"secret": "${HOOK_SECRET}", "reply_to": f"{self.url}/replies"}
        self.entry = {"kind": "message", "in": "custom", "account": account}

    def _answer(self, request):
        at = datetime.fromtimestamp(int(request.headers["webhook-timestamp"]), UTC)
        expected = sign(SECRET, request.headers["webhook-id"], request.body, at)
        assert expected.items() <= request.headers.items()
        if self._refusals:
            return self._refusals.pop(), {}, {"Retry-After": "7"}
        self.posted.append(message := request.json())
        self.sent.append(Sent(message["text"], [one["value"] for one in message["choices"]]))
        return 200, {}

    def request(self, triggers, number, message, **options):
        return signed(triggers, number, message, **options)

    def say(self, triggers, number, sender, text):
        message = {"user": sender, "text": text}
        return triggers.receive(self.name, self.request(triggers, number, message))

    def press(self, triggers, number, sender, value):
        message = {"user": sender, "choice": value}
        return triggers.receive(self.name, self.request(triggers, number, message))

    def forgeries(self, triggers):
        message = {"user": "ana", "text": "hello"}
        old = triggers.agent.now().replace(year=2020)
        return [
            self.request(triggers, 1, message, secret="another"),
            self.request(triggers, 1, message, at=old),
            Request(b'{"user": "bo", "text": "a"}', self.request(triggers, 1, message).headers),
            Request(json.dumps(message).encode()),
        ]

    def refuse_next(self, status):
        self._refusals.append(status)
