import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from stalwart_agents import Agent


class Service(ThreadingHTTPServer):
    """Records each request. `answers` are (status, body, headers), or functions of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests, self.answers = f"http://127.0.0.1:{self.server_port}", [], []
        self.otherwise = lambda request: (200, {"ok": True}, {})
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(
            method=self.command, target=self.path, headers=self.headers, body=body
        )
        self.server.requests.append(request)
        answer = self.server.answers.pop(0) if self.server.answers else self.server.otherwise
        if not (answer := answer(request) if callable(answer) else answer):
            return  # the connection just closes
        status, given, headers = answer
        data = given if isinstance(given, bytes) else json.dumps(given).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with Service() as made:
        yield made


@pytest.fixture
def elsewhere():
    with Service() as made:
        yield made


@pytest.fixture
def api(service, tmp_path):
    """An agent over one operation named `op`, which a rule allows."""
    made = []

    def make(operation=None, path="/x", method="post", root=None, settings=None, **entry):
        document = {
            "openapi": "3.0.3",
            "paths": {path: {method: {"operationId": "op", **(operation or {})}}},
            **(root or {}),
        }
        (file := tmp_path / "api.json").write_text(
            json.dumps({k: v for k, v in document.items() if v})
        )
        source = {"openapi": file, "base_url": service.url, **entry}
        made.append(
            Agent(
                tools=[source],
                selector="none",
                rules=[{"tool": "*", "effect": "allow"}],
                settings=settings,
            )
        )
        return made[-1]

    yield make
    for agent in made:
        agent.close()
