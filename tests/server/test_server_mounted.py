"""The app inside someone else's."""

import contextvars
import os
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi import FastAPI, HTTPException
from starlette.testclient import TestClient

from stalwart_server import Identity, create_app
from support.server_clients import Person, ok, refused
from support.shop import CHARGE, GET


async def identify(request):
    user = request.headers.get("x-user")
    if user == "banned":
        raise HTTPException(403, "you were banned")
    return user and (user, {"tenant": request.state.tenant})


@pytest.mark.parametrize("passes_lifespan_on", [True, False])
def test_inside_fastapi(shop, passes_lifespan_on):
    desk, request_id = create_app(shop.desk(), identify=identify), contextvars.ContextVar("id")
    host = FastAPI(lifespan=desk.lifespan if passes_lifespan_on else None)
    host.mount("/desk", desk)

    @host.middleware("http")
    async def tenant(request, call_next):
        request.state.tenant = "acme"
        request_id.set("r-1")
        return await call_next(request)

    shop.charge.will(lambda **_: {"request": request_id.get()})
    with TestClient(host) as started:
        ann, bob, banned = (
            Person(started, {"x-user": u}, "/desk/__stalwart") for u in ("ann", "bob", "banned")
        )
        reply = ann.ask(GET, CHARGE)
        assert refused(bob.decide(reply)) == (409, "conflict")
        assert ok(ann.decide(reply))["output"] == "request: r-1"
        assert refused(banned.get("info")) == (403, "forbidden")
        assert started.get("/desk/").status_code == 401
        assert 'src="/desk/_chat/assets/chat/main.js"' in ann.http.get("/desk").text
        assert ann.get("openapi.json").json()["servers"] == [{"url": "/desk/__stalwart"}]
    (context,) = shop.charge.contexts
    assert (context.user, context.context) == ("ann", {"tenant": "acme"})


def test_a_test_client_that_runs_no_lifespan_works_too(shop):
    client = TestClient(create_app(shop.desk()))
    assert len({ok(client.get("/__stalwart/info"))["user"] for _ in range(3)}) == 1


@pytest.mark.parametrize("given", [17, "17", (17, None), {"user": 17}, Identity("17")], ids=str)
def test_identify_may_give_a_user_in_several_ways(serve, given):
    assert ok(Person(serve(options={"identify": lambda _: given})).get("info"))["user"] == "17"


@pytest.mark.parametrize("given", [True, object(), ["17"], ("17", "context")], ids=type)
def test_anything_else_from_identify_admits_nobody(serve, caplog, given):
    assert Person(serve(options={"identify": lambda _: given})).get("info").status_code == 500
    assert "identify must give" in caplog.text


def test_inside_django_with_tools_that_use_its_orm(tmp_path, new_database):
    """In a process of its own, since Django's settings are global."""
    tests = Path(__file__).parents[1]
    command = [sys.executable, "-m", "support.server_django", new_database()]
    env = {**os.environ, "PYTHONPATH": str(tests)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr
