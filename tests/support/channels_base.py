"""What the stand-ins for chat platforms share, and an agent to try them on."""

import functools
import json
import re

from cryptography.hazmat.primitives.asymmetric import rsa

from stalwart_triggers import Request

from .triggers_loopback import Loopback
from .triggers_office import Clerk, opened


@functools.cache
def rsa_key(name):
    return rsa.generate_private_key(65537, 2048)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def visible(text):
    return re.sub("\u2060", "", text)


class Record:
    """`calls` has each message that the platform took, as it was sent."""

    name = "tested"

    def declare(self, kind, environment, **account):
        self.sent, self.calls, self.refusals = [], [], []
        self.environment, self.account = environment, account
        self.entry = {"kind": "message", "in": kind, "account": account}

    def refuse_next(self, status):
        self.refusals.append(self.refusal(status))

    def say(self, triggers, number, sender, text):
        return self.deliver(triggers, self.message(triggers.agent.now(), number, sender, text))

    def press(self, triggers, number, sender, value):
        assert any(value in sent.choices for sent in self.sent)
        return self.deliver(triggers, self.pressing(triggers.agent.now(), number, sender, value))


class StandIn(Record, Loopback):
    """A platform that speaks HTTP. A subclass has `answer`, `message`, `refusal` and `headers`."""

    def __init__(self):
        Loopback.__init__(self, self.answer)

    def request(self, payload, now, **options):
        body = json.dumps(payload).encode()
        return Request(body, self.headers(body, now, **options))

    def deliver(self, triggers, payload):
        self.last_delivery = triggers.agent.now()
        return triggers.receive(self.name, self.request(payload, self.last_delivery))

    def forgeries(self, triggers):
        now = triggers.agent.now()
        payload = self.message(now, 1, self.people[0], "hello")
        real = self.request(payload, now)
        return [
            self.request(payload, now, secret="another"),
            Request(real.body.replace(b"hello", b"jello"), real.headers),
            Request(real.body, dict.fromkeys(real.headers, "é")),
            Request(real.body),
        ]


class Desk:
    """The shop, with one channel."""

    def __init__(self, shop, platform):
        self.shop, self.platform, self.clerk = shop, platform, Clerk()
        self.now = shop.clock.now

    def open(self, own=None, account=None, **keys):
        """In `account`, None removes a key."""
        given = {**self.platform.account, **(account or {})}
        account = {key: value for key, value in given.items() if value is not None}
        entry = {**self.platform.entry, "account": account, **(own or {})}
        self.triggers = opened(self.shop, entry, self.clerk, **keys)
        return self

    def message(self, number, text, person=0):
        return self.platform.message(self.now(), number, self.platform.people[person], text)

    def get(self, *payloads, seconds=6):
        """Gives the text of every turn so far."""
        for payload in payloads:
            answer = self.platform.deliver(self.triggers, payload)
            assert answer is None or answer.status == 200, answer
        for _ in range(seconds):
            self.triggers.drain()
            self.shop.clock.advance(1)
        return [payload.get("text") for payload in self.clerk.payloads]

    def tell(self, identity, text):
        assert self.triggers.tell(identity, text)
        self.get()
        return self.platform.calls[-1]

    def waits(self, refusal):
        """For how many seconds a reply is held after this refusal, to the second."""
        self.platform.refusals.append(refusal)
        began, before = self.now(), len(self.platform.sent)
        self.get(self.message(500 + before, "hello"), seconds=1)
        while len(self.platform.sent) == before:
            assert (self.now() - began).seconds < 100
            self.get(seconds=1)
        return (self.now() - began).seconds - 1

    def fails(self, refusal):
        """The words with which the console shows this refusal."""
        self.platform.refusals.append(refusal)
        self.get(self.message(400, "hello"), seconds=1)
        (failure,) = self.triggers.failures()
        return failure.error
