from datetime import timedelta

import pytest

from stalwart_agents import AgentFileError
from stalwart_triggers import Request
from stalwart_triggers.testing import ChannelContract
from support.channels_meta import OWN, VERIFY, Instagram, Messenger, WhatsApp, error

STAND_IN = WhatsApp


class TestWhatsApp(ChannelContract):
    pass


class TestMessenger(ChannelContract):
    STAND_IN = Messenger

    def test_echoes_receipts_and_other_accounts_start_no_run(self, desk, platform):
        now, person, words = desk.now(), platform.people[0], {"mid": "1", "text": "hello"}
        assert not desk.get(
            platform.event(now, OWN, person, message={**words, "is_echo": True}),
            platform.event(now, person, message={**words, "is_echo": True}),
            platform.event(now, person, "999", message=words),
            platform.event(now, person, read={"watermark": 1}),
            platform.event(now, person, postback={"mid": "2", "payload": "GET_STARTED"}),
            {**desk.message(3, "hello"), "object": "user"},
        )


class TestInstagram(TestMessenger):
    STAND_IN = Instagram


def test_the_address_is_verified_by_its_challenge(desk):
    url = f"http://localhost/?hub.mode=subscribe&hub.challenge=<1>&hub.verify_token={VERIFY}"
    answer = desk.triggers.receive("tested", Request(method="GET", url=url))
    assert (answer.status, answer.body, answer.type) == (200, "<1>", "text/plain")


def test_a_batch_is_read_in_order_without_what_nobody_typed_or_a_replay(desk, platform):
    def inner(number, age, type="text", **content):
        return platform.inner(
            desk.now() - timedelta(seconds=age), number, "15550100001", type, content
        )

    messages = [
        inner(1, 1, "image", caption="second"),
        inner(2, 31 * 86400, body="replayed"),
        inner(3, 2, body="first"),
        inner(4, 0, "reaction", emoji="👍"),
        inner(5, 0, "system", body="changed their number"),
        {**inner(6, 0, body="in a group"), "group_id": "G"},
    ]
    other = platform.notification("999", messages=[inner(7, 0, body="to another number")])
    assert desk.get(platform.notification(messages=messages), other) == ["first", "second"]


def test_somebody_who_hides_their_number_is_answered_by_their_id(desk, platform):
    message = platform.inner(desk.now(), 1, None, "text", {"body": "hello"})
    desk.get(platform.notification(messages=[{**message, "from_user_id": "BR.123"}]))
    assert [(call["recipient"], "to" in call) for call in platform.calls] == [("BR.123", False)]


def test_a_long_question_keeps_within_the_limit_for_buttons(desk, platform):
    desk.get(
        desk.message(
            1, '{"calls": [["charge_card", {"order_id": "%s", "amount": 4}]]}' % ("7" * 1500)
        )
    )
    assert [bool(sent.choices) for sent in platform.sent][-2:] == [False, True]


def test_a_name_with_an_underscore_can_still_be_copied(desk):
    assert desk.tell("whatsapp:+15550100001", "order_id 2-3")["text"]["body"] == "order_id 2-3"


def test_rate_limits_and_refusals_go_by_their_code(desk, platform, caplog):
    assert desk.waits((400, error(131056))) == 6
    assert "check the access_token" in desk.fails((401, error(190)))
    desk.get(platform.notification(statuses=[{"status": "failed", "errors": [{"code": 131047}]}]))
    assert "must write first" in caplog.text


def test_a_phone_number_is_not_its_id(desk):
    with pytest.raises(AgentFileError, match="'phone_number_id' must be the id"):
        desk.open(account={"phone_number_id": "+15550100000"})
