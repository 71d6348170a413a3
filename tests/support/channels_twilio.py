"""Twilio's messaging API on loopback."""

import base64
import hmac
import re
from urllib.parse import urlencode

from stalwart_triggers import Request
from stalwart_triggers.testing import Sent

from .channels_base import StandIn, units

SID, TOKEN, NUMBER = "AC" + "0123456789abcdef" * 2, "twilio-for-the-tests", "+15550100000"


class Twilio(StandIn):
    people = ("+15550100001", "+15550100002")
    public_url = "https://desk.example"

    def __init__(self):
        super().__init__()
        keys = {"account_sid": SID, "auth_token": "${TWILIO_TOKEN}", "number": NUMBER}
        self.declare("sms", {"TWILIO_TOKEN": TOKEN}, **keys, api_url=self.url)

    def answer(self, request):
        basic = base64.b64encode(f"{SID}:{TOKEN}".encode()).decode()
        assert request.url == f"/2010-04-01/Accounts/{SID}/Messages.json"
        assert request.headers["authorization"] == f"Basic {basic}"
        assert request.headers["content-type"] == "application/x-www-form-urlencoded"
        if self.refusals:
            return self.refusals.pop(0)
        given = request.form()
        assert given["From"] == NUMBER and re.fullmatch(r"\+\d+", given["To"])
        assert 0 < units(given["Body"]) <= 1600
        self.calls.append(given)
        self.sent.append(Sent(given["Body"]))
        return 201, {"sid": f"SM{len(self.sent):032}", "status": "queued"}

    def refusal(self, status):
        return status, {"code": 20000 + status, "status": status}

    def request(self, payload, now, secret=TOKEN):
        url = f"{self.public_url}/hooks/{self.name}"
        signed = url + "".join(key + payload[key] for key in sorted(payload))
        signature = base64.b64encode(hmac.digest(secret.encode(), signed.encode(), "sha1"))
        headers = {"X-Twilio-Signature": signature.decode()}
        return Request(urlencode(payload).encode(), headers, url=url)

    def forgeries(self, triggers):
        real = self.request(self.message(None, 1, self.people[0], "hello"), None)
        return [
            *(Request(one.body, one.headers, url=real.url) for one in super().forgeries(triggers)),
            Request(real.body, real.headers, url="https://other.example/hooks/tested"),
            Request(real.body + b"&Body=more", real.headers, url=real.url),
        ]

    def message(self, now, number, sender, text):
        ids = {"MessageSid": f"SM{number:032}", "AccountSid": SID}
        return {**ids, "From": sender, "To": NUMBER, "Body": text, "FromCity": ""}
