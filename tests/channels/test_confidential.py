"""Each channel tells a shared conversation from a private one."""

import json

import pytest

from stalwart_signal._channel import _heard
from support.channels_base import Desk
from support.channels_discord import Discord
from support.channels_github import GitHub
from support.channels_teams import Teams
from support.channels_telegram import Telegram
from support.triggers_office import CONFIDENTIAL, READING

HERE, PRIVATELY = ["Finished."], ["Finished.", "The answer is confidential, so"]


def conversation(kind):
    return lambda said: said["conversation"].update(conversationType=kind)


def group(said):
    said["message"].update(
        chat={"id": -100, "type": "group"}, reply_to_message={"from": {"id": 4242}}
    )


@pytest.mark.parametrize(
    ("stand_in", "placed", "sent"),
    [
        (Teams, conversation("channel"), PRIVATELY),
        (Teams, conversation("personal"), HERE),
        (Telegram, group, PRIVATELY),
        (Telegram, lambda said: None, HERE),
        (Discord, lambda said: said.update(guild_id="1"), PRIVATELY),
        (Discord, lambda said: said.pop("guild_id", None), HERE),
        (GitHub, lambda said: None, ["The answer is confidential, and"]),
    ],
)
def test_a_confidential_answer_is_shown_to_nobody_else(shop, start, stand_in, placed, sent):
    platform = start(stand_in())
    staff = [f"{platform.entry['in']}:{platform.people[0]}"]
    desk = Desk(shop, platform).open(words=CONFIDENTIAL, operators={"staff": staff})
    placed(said := desk.message(1, json.dumps(READING)))
    desk.get(said)
    texts = sorted(one.text for one in platform.sent)
    assert [text[: len(start)] for text, start in zip(texts, sent, strict=True)] == sent


@pytest.mark.parametrize("group", [None, {"groupId": "g"}])
def test_signal(group):
    message = {"message": "hello", "groupInfo": group, "quote": {"authorNumber": "+1"}}
    envelope = {"sourceUuid": "u", "timestamp": 1, "dataMessage": message}
    assert _heard(envelope, "+1").shared is bool(group)
