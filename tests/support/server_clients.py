"""An app in this process, and the people who call it."""

import contextlib
import json
import threading

import uvicorn
from starlette.testclient import TestClient

from .servers import until
from .shop import steps

API_TOKEN, OPERATOR_TOKEN = "api-token-for-tests", "operator-token-for-tests"
TOKEN = {"x-stalwart-token": API_TOKEN}
GUARDED = {"token_env_var": "API_TOKEN"}


class Person:
    """Someone with cookies of their own. GET and POST take their fields as keywords."""

    def __init__(self, started, headers=None, prefix="/__stalwart", **more):
        self.http = TestClient(started.app, headers=headers, **more)
        self.http.portal, self.prefix = started.portal, prefix

    def get(self, route, **fields):
        return self.http.get(f"{self.prefix}/{route}", params=fields)

    def post(self, route, **fields):
        return self.http.post(f"{self.prefix}/{route}", json=fields)

    def ask(self, *calls, thread="main", **fields):
        """The reply to a turn that makes these calls."""
        return ok(self.post("invoke", input=steps(*calls), threadId=thread, **fields))["reply"]

    def decide(self, reply, decision="approve", **fields):
        return self.post("confirm", id=reply["waiting"][0]["id"], decision=decision, **fields)


def operator(started, name="staff-1"):
    headers = {"authorization": f"Bearer {OPERATOR_TOKEN}", "x-stalwart-operator": name}
    return Person(started, headers, "/console/api")


def ok(response):
    assert response.status_code == 200, response.text
    assert response.json()["success"] is True
    return response.json()


def refused(response):
    """Its status and its code."""
    found = response.json()
    assert found["success"] is False and found["error"], found
    return response.status_code, found["code"]


def events(text):
    blocks = [block.split("\n") for block in text.strip().split("\n\n")]
    return [(name[7:], json.loads(data[6:])) for name, data in blocks]


@contextlib.contextmanager
def on_loopback(app):
    """Serves an ASGI app from a thread, and gives its address."""
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="warning", ws="none"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        until(lambda: server.started or not thread.is_alive())
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(60)
