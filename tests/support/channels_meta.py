"""Meta's Graph API on loopback, for WhatsApp, Messenger and Instagram."""

import hmac
import re

from stalwart_triggers import Request
from stalwart_triggers.testing import Sent

from .channels_base import StandIn, units, visible

TOKEN, SECRET, VERIFY = "meta-access-token", "meta-app-secret", "meta-verify-token"
OWN = "1065403522"


class _Graph(StandIn):
    people = ("15550100001", "15550100002")
    node = OWN

    def __init__(self):
        super().__init__()
        self.declare(
            type(self).__name__.lower(),
            {"META_TOKEN": TOKEN, "META_SECRET": SECRET, "META_VERIFY": VERIFY},
            access_token="${META_TOKEN}",
            app_secret="${META_SECRET}",
            verify_token="${META_VERIFY}",
            api_url=f"{self.url}/v24.0",
            **{self.id_key: OWN},
        )

    def answer(self, request):
        assert request.url == f"/v24.0/{self.node}/messages"
        assert request.headers["authorization"] == f"Bearer {TOKEN}"
        if self.refusals:
            return self.refusals.pop(0)
        text, buttons = self.read(request.json())
        assert not re.search(r"(^|\s)([*_~`@])\S", text)
        assert len(buttons) <= 3 and all(0 < len(title) <= 20 for title in buttons.values())
        self.calls.append(request.json())
        self.sent.append(Sent(visible(text), list(buttons)))
        return 200, {}

    def refusal(self, status):
        return (400, error(self.rate_code)) if status == 429 else (500, error(2))

    def headers(self, body, now, secret=SECRET):
        digest = hmac.digest(secret.encode(), body, "sha256").hex()
        return {"X-Hub-Signature-256": f"sha256={digest}"}

    def forgeries(self, triggers):
        url = "http://localhost/?hub.mode=subscribe&hub.challenge=1&hub.verify_token=another"
        return [*super().forgeries(triggers), Request(method="GET", url=url)]


def error(code):
    return {"error": {"message": "No", "type": "OAuthException", "code": code}}


class WhatsApp(_Graph):
    id_key, rate_code = "phone_number_id", 131056

    def read(self, given):
        assert given["messaging_product"] == "whatsapp"
        assert given["to"].isdecimal() if "to" in given else given["recipient"]
        content = given[given["type"]]
        if given["type"] == "text":
            assert 0 < units(content["body"]) <= 4096 and content["preview_url"] is False
            return content["body"], {}
        assert content["type"] == "button" and 0 < units(content["body"]["text"]) <= 1024
        replies = [one["reply"] for one in content["action"]["buttons"] if one["type"] == "reply"]
        return content["body"]["text"], {one["id"]: one["title"] for one in replies}

    def notification(self, number=OWN, **lists):
        value = {"messaging_product": "whatsapp", "metadata": {"phone_number_id": number}, **lists}
        entry = {"id": "1", "changes": [{"field": "messages", "value": value}]}
        return {"object": "whatsapp_business_account", "entry": [entry]}

    def inner(self, now, number, sender, type, content):
        about = {"from": sender, "id": f"wamid.{number}", "timestamp": str(int(now.timestamp()))}
        return {**about, "type": type, type: content}

    def message(self, now, number, sender, text):
        return self.notification(messages=[self.inner(now, number, sender, "text", {"body": text})])

    def pressing(self, now, number, sender, value):
        content = {"type": "button_reply", "button_reply": {"id": value, "title": "Approve"}}
        return self.notification(messages=[self.inner(now, number, sender, "interactive", content)])


class Messenger(_Graph):
    id_key, rate_code, topic = "page_id", 613, "page"

    def read(self, given):
        assert given["recipient"]["id"].isdecimal() and given["messaging_type"] == "RESPONSE"
        if "attachment" not in given["message"]:
            assert 0 < units(given["message"]["text"]) < 2000
            return given["message"]["text"], {}
        template = given["message"]["attachment"]["payload"]
        assert template["template_type"] == "button" and 0 < units(template["text"]) <= 640
        buttons = [one for one in template["buttons"] if one["type"] == "postback"]
        return template["text"], {one["payload"]: one["title"] for one in buttons}

    def event(self, now, sender, recipient=OWN, **what):
        ends = {"sender": {"id": sender}, "recipient": {"id": recipient}}
        event = {**ends, "timestamp": int(now.timestamp() * 1000), **what}
        return {"object": self.topic, "entry": [{"id": OWN, "messaging": [event]}]}

    def message(self, now, number, sender, text):
        return self.event(now, sender, message={"mid": f"m_{number}", "text": text})

    def pressing(self, now, number, sender, value):
        return self.event(now, sender, postback={"mid": f"m_{number}", "payload": value})


class Instagram(Messenger):
    id_key, topic, node = "account_id", "instagram", "me"

    def read(self, given):
        assert given["recipient"]["id"].isdecimal()
        assert 0 < len(given["message"]["text"].encode()) <= 1000
        return given["message"]["text"], {}
