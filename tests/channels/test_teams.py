import json

import pytest

from stalwart_agents import AgentFileError
from stalwart_triggers.testing import ChannelContract
from support.channels_teams import ROOM, Teams
from support.triggers_office import CHARGING

STAND_IN = Teams


class TestTeams(ChannelContract):
    def test_the_connector_s_token_is_never_stored(self, chat):
        chat.say("hello")
        chat.rig.close()
        stored = b"".join(path.read_bytes() for path in chat.rig.folder.iterdir())
        assert (b"hello" in stored, b"connector-token" in stored) == (
            True,
            False,
        )


def test_no_token_goes_to_an_address_that_is_not_proven(desk, platform):
    for forged in platform.forgeries(desk.triggers):
        assert desk.triggers.receive("tested", forged).status in (401, 403)
    assert (desk.get(), platform.asked) == ([], ["/metadata", "/keys"])


def test_a_new_key_is_fetched_but_at_most_every_five_minutes(desk, platform):
    def status():
        request = platform.request(desk.message(2, "hello"), desk.now(), kid="new")
        return desk.triggers.receive("tested", request).status

    desk.get(desk.message(1, "hello"))
    platform.endorsed["new"] = ["msteams"]
    assert status() == 403
    desk.shop.clock.advance(300)
    assert (status(), status(), platform.asked.count("/keys")) == (200, 200, 2)


def test_without_the_keys_nothing_is_taken(desk, platform):
    desk.open(account={"metadata_url": f"{platform.url}/down"})
    assert [platform.say(desk.triggers, 1, platform.people[0], "a").status for _ in "12"] == [
        503
    ] * 2
    assert len(platform.asked) == 1


def test_it_hears_only_people_who_address_it(desk):
    private = {"id": "a:1", "conversationType": "personal"}
    others = [
        {"entities": []},
        {"from": {"id": "28:other", "aadObjectId": "x"}},
        {"from": {"id": "29:other", "aadObjectId": "x", "role": "bot"}},
        {"type": "messageUpdate"},
        {"entities": [], "conversation": private, "text": "ask <at>Bo</at> &amp;lt; a&copy=1"},
    ]
    payloads = [{**desk.message(n, "hello"), **other} for n, other in enumerate(others)]
    assert desk.get(*payloads) == ["ask @Bo &lt; a&copy=1"]


def test_a_decided_card_loses_its_buttons(desk, platform):
    desk.get(desk.message(1, json.dumps(CHARGING)))
    desk.get(platform.pressing(None, 2, platform.people[0], platform.sent[0].choices[0]))
    (edit,) = [call for call in platform.calls if call["to"].startswith("PUT")]
    assert edit["to"] == f"PUT /amer/v3/conversations/{ROOM}/activities/1"
    assert edit["attachments"][0]["content"]["actions"] == []


def test_a_person_is_reached_in_a_chat_that_it_opens(desk, platform):
    to = desk.tell(f"teams:{platform.people[1]}", "Late {{DATE(2026-01-01T00:00:00Z)}}")["to"]
    assert to == f"POST /teams/v3/conversations/a:{platform.people[1]}/activities"


def test_its_token_is_kept_until_it_expires_or_is_refused(desk, platform):
    assert [desk.waits(platform.refusal(status)) for status in (429, 412)] == [7, 6]
    assert platform.asked.count("/token") == 1
    desk.waits(platform.refusal(401))
    desk.shop.clock.advance(3600)
    desk.get(desk.message(1, "hello"))
    assert platform.asked.count("/token") == 3


def test_a_tenant_is_named_by_its_id(desk):
    with pytest.raises(AgentFileError, match="'tenant_id' must be the GUID"):
        desk.open(account={"tenant_id": "shop.example"})
