import itertools
import json

import pytest

from stalwart_agents import Agent, AgentFileError
from stalwart_triggers.testing import ChannelContract
from support.mcp_servers import Till
from support.triggers_chat import OwnChat, signed
from support.triggers_office import CHARGING, opened

ENTRY = {"kind": "message", "in": "own_apps"}
APPS = {"till": {"secret": "${HOOK_SECRET}"}, "crm": {"secret": "${CRM_SECRET}"}}


class Program(OwnChat):
    people = ("till:7", "till:8")

    def request(self, triggers, number, message, **options):
        user = message["user"].removeprefix("till:")
        return signed(triggers, number, {**message, "app": "till", "user": user}, **options)


class TestOwnApps(ChannelContract):
    @pytest.fixture
    def platform(self):
        with Program() as program:
            program.entry = ENTRY
            yield program

    @pytest.fixture
    def agent_keys(self, platform):
        return {"own_apps": {"till": {**APPS["till"], "reply_to": platform.url}}}


@pytest.fixture
def send(shop, monkeypatch):
    monkeypatch.setenv("CRM_SECRET", "the-other-apps-secret")
    numbers = itertools.count()

    def sending(triggers, message, **options):
        response = triggers.receive("tested", signed(triggers, next(numbers), message, **options))
        triggers.drain()
        return json.loads(response.body) | {"code": response.status}

    return sending


def test_an_app_collects_its_replies_until_it_says_that_it_has_them(shop, send):
    triggers = opened(shop, ENTRY, own_apps=APPS)
    send(triggers, {"app": "till", "user": 7, "text": json.dumps(CHARGING)})
    assert triggers.agent.pending_all()[0].user == "own_apps:till:7"
    other = {"secret": "the-other-apps-secret"}
    assert send(triggers, {"app": "crm", "collect": []}, **other)["messages"] == []
    for _ in range(2):
        messages = send(triggers, {"app": "till", "collect": []})["messages"]
    press = {"user": 7, "choice": messages[-1]["choices"][0]["value"]}
    send(triggers, {"app": "crm", **press}, **other)
    assert not shop.charge.calls
    send(triggers, {"app": "till", **press})
    rest = send(triggers, {"app": "till", "collect": [one["id"] for one in messages]})["messages"]
    assert ([(one["user"], one["text"]) for one in rest], len(shop.charge.calls)) == (
        [("7", "Finished.")],
        1,
    )


def test_an_app_speaks_only_for_itself(shop, send):
    triggers = opened(shop, ENTRY, own_apps=APPS)
    for app in ("crm", "unknown", None, ["till"]):
        assert send(triggers, {"app": app, "user": "7", "text": "hello"})["code"] == 401
    for wrong in (
        {"text": "a"},
        {"user": "7"},
        {"user": "7", "text": 1},
        {"user": "a\nb", "text": "a"},
    ):
        assert send(triggers, {"app": "till", **wrong})["code"] == 400
    assert not triggers.agent.threads()


def test_replies_go_to_the_apps_address_if_it_has_one(shop, send):
    with OwnChat() as chat:
        triggers = opened(shop, ENTRY, own_apps={"till": {**APPS["till"], "reply_to": chat.url}})
        send(triggers, {"app": "till", "user": "7", "thread": "t", "text": "hello"})
    assert chat.posted == [{"user": "7", "thread": "t", "text": "Noted.", "choices": []}]


def test_an_app_is_a_tool_source_with_its_secret_as_the_bearer(tmp_path):
    till = Till(tmp_path)
    apps = {"till": {**APPS["till"], "address": till.url}}
    source = {"own_app": "till", "prefix": "till_"}
    with till.over_http(), Agent(tools=[source], own_apps=apps, selector="none") as agent:
        assert agent.call("till_get_order", user="ana").calls[0].result["status"] == "paid"
        assert agent.call("till_refund", user="ana").status == "waiting"
        assert "a-secret-for" not in str(agent.catalogue.export())
    assert "Bearer a-secret-for-the-tests" in str(till.log())
    with pytest.raises(AgentFileError, match="did you mean 'till'"):
        Agent(tools=[{"own_app": "til"}], own_apps=apps).catalogue_digest()
