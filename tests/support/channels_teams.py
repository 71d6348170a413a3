"""The Bot Connector, its keys and Microsoft's sign-in, on loopback."""

import html
import re
from urllib.parse import unquote

import jwt
from jwt.algorithms import RSAAlgorithm

from stalwart_triggers import Request
from stalwart_triggers.testing import Sent

from .channels_base import StandIn, rsa_key, units, visible

APP, TENANT = "0a0a0a0a-0000-4000-8000-00000000000a", "0b0b0b0b-0000-4000-8000-00000000000b"
PASSWORD, BOT = "teams-app-password", f"28:{APP}"
ROOM = "19:room@thread.tacv2;messageid=1"


class Teams(StandIn):
    people = ("aaaaaaaa-0000-4000-8000-000000000001", "bbbbbbbb-0000-4000-8000-000000000002")

    def __init__(self):
        super().__init__()
        self.service = f"{self.url}/amer/"
        self.declare(
            "teams",
            {"TEAMS_PASSWORD": PASSWORD},
            app_id=APP,
            tenant_id=TENANT,
            app_password="${TEAMS_PASSWORD}",
            service_url=f"{self.url}/teams/",
            token_url=f"{self.url}/token",
            metadata_url=f"{self.url}/metadata",
        )
        self.endorsed, self.asked = {"teams": ["msteams"], "web": ["webchat"]}, []

    def answer(self, request):
        self.asked.append(request.url)
        if request.url == "/metadata":
            return 200, {"jwks_uri": f"{self.url}/keys"}
        if request.url == "/down":
            return 503, {}
        if request.url == "/keys":
            key = RSAAlgorithm.to_jwk(rsa_key("real").public_key(), as_dict=True)
            return 200, {
                "keys": [{**key, "kid": k, "endorsements": e} for k, e in self.endorsed.items()]
            }
        token = f"connector-token-{self.asked.count('/token')}"
        if request.url == "/token":
            assert request.form() == {
                "grant_type": "client_credentials",
                "client_id": APP,
                "client_secret": PASSWORD,
                "scope": "https://api.botframework.com/.default",
            }
            return 200, {"token_type": "Bearer", "expires_in": 3600, "access_token": token}
        assert request.headers["authorization"] == f"Bearer {token}"
        if self.refusals:
            return self.refusals.pop(0)
        given = request.json()
        if request.url == "/teams/v3/conversations":
            assert given["channelData"]["tenant"]["id"] == TENANT
            return 201, {"id": f"a:{given['members'][0]['id']}"}
        path = r"/(amer|teams)/v3/conversations/[^/;]+/activities"
        assert re.fullmatch(path + r"/\d+" * (request.method == "PUT"), request.url)
        assert given["type"] == "message" and "entities" not in given
        assert 2 * units(request.body.decode()) <= 100_000
        text, values = self._read(given)
        assert not re.search(r"</?\w|&\w+;|\{\{", text)
        self.calls.append({"to": f"{request.method} {unquote(request.url)}", **given})
        self.sent.append(Sent(visible(text), values))
        return 201, {"id": str(len(self.sent))}

    def _read(self, given):
        if "attachments" not in given:
            assert given["textFormat"] == "plain"
            return given["text"], []
        (attachment,) = given["attachments"]
        assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        card = attachment["content"]
        assert {block["type"] for block in card["body"]} == {"RichTextBlock"}
        text = "\n".join(block["inlines"][0]["text"] for block in card["body"])
        return text, [one["data"]["stalwart"] for one in card["actions"]]

    def refusal(self, status):
        return status, {"error": {"code": "No"}}, {"Retry-After": 7} if status == 429 else {}

    def headers(self, body, now, secret="real", kid="teams", algorithm="RS256", **changed):
        at = int(now.timestamp())
        claims = {"iss": "https://api.botframework.com", "aud": APP, "nbf": at, "exp": at + 3600}
        claims = {k: v for k, v in {**claims, "serviceurl": self.service, **changed}.items() if v}
        key = {"RS256": rsa_key(secret), "HS256": "k" * 32, "none": None}[algorithm]
        return {"Authorization": f"Bearer {jwt.encode(claims, key, algorithm, {'kid': kid})}"}

    def forgeries(self, triggers):
        now = triggers.agent.now()
        real, at = self.message(now, 1, self.people[0], "hello"), int(now.timestamp())
        tokens = [
            {"secret": "another"},
            {"kid": "web"},
            {"kid": "unknown"},
            {"algorithm": "HS256"},
            {"algorithm": "none"},
            {"aud": TENANT},
            {"iss": "https://other.example"},
            {"exp": at - 301},
            {"exp": None},
            {"nbf": at + 301},
            {"serviceurl": None},
        ]
        activities = [
            {"serviceUrl": f"{self.url}/elsewhere/"},
            {"channelId": "webchat"},
            {"channelData": {"tenant": {"id": APP}}},
        ]
        return [
            *(self.request(real, now, **token) for token in tokens),
            *(self.request({**real, **activity}, now) for activity in activities),
            *(Request(b"{}", {"Authorization": f"Bearer {junk}"}) for junk in ("", "a.b.c", "é")),
        ]

    def _activity(self, number, sender, **more):
        return {
            "type": "message",
            "id": str(number),
            "channelId": "msteams",
            "serviceUrl": self.service,
            "from": {"id": f"29:{sender}", "aadObjectId": sender},
            "recipient": {"id": BOT},
            "conversation": {"id": ROOM, "conversationType": "channel"},
            "channelData": {"tenant": {"id": TENANT}},
            **more,
        }

    def message(self, now, number, sender, text):
        mention = {"type": "mention", "mentioned": {"id": BOT}, "text": "<at>Desk</at>"}
        text = f"<at>Desk</at>&nbsp;{html.escape(text, quote=False)}\n"
        return self._activity(number, sender, text=text, entities=[mention])

    def pressing(self, now, number, sender, value):
        at = next(at for at, sent in enumerate(self.sent, 1) if value in sent.choices)
        return self._activity(number, sender, value={"stalwart": value}, replyToId=str(at))
