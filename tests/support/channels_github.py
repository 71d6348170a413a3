"""GitHub's REST API on loopback. A real Markdown parser says what a comment would show."""

import hmac
import re

import jwt
from cryptography.hazmat.primitives import serialization
from markdown_it import MarkdownIt

from stalwart_triggers.testing import Sent

from .channels_base import StandIn, rsa_key, visible

SECRET, TOKEN = "It's a Secret to Everybody", "github-token-for-the-tests"
_MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


def shown(body):
    """Fails unless all of it is code, in which GitHub finds no mention and no reference."""
    *blocks, mark = _MARKDOWN.parse(body)
    assert re.fullmatch(r"<!--[^>]*-->\s*", mark.content)
    assert {block.type for block in blocks} == {"paragraph_open", "inline", "paragraph_close"}
    paragraphs = [block.children for block in blocks if block.children]
    assert {one.type for inlines in paragraphs for one in inlines} <= {"code_inline", "softbreak"}
    return visible("\n\n".join("".join(one.content or "\n" for one in p) for p in paragraphs))


class GitHub(StandIn):
    """For a GitHub App; it knows `${GITHUB_BOT_TOKEN}` too."""

    people = ("111", "222")

    def __init__(self):
        super().__init__()
        form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        pem = rsa_key("real").private_bytes(*form, serialization.NoEncryption()).decode()
        self.declare(
            "github",
            {"GITHUB_SECRET": SECRET, "GITHUB_KEY": pem, "GITHUB_BOT_TOKEN": TOKEN},
            login="desk",
            repositories=["acme/shop"],
            webhook_secret="${GITHUB_SECRET}",
            app_id="77",
            private_key="${GITHUB_KEY}",
            api_url=self.url,
        )
        self.issued = 0

    def answer(self, request):
        assert request.headers["accept"] == "application/vnd.github+json"
        token = request.headers["authorization"].removeprefix("Bearer ")
        if "/comments" not in request.url:
            return self._answer_the_app(request, token)
        assert token in (TOKEN, f"ghs_{self.issued}") and request.method == "POST"
        path = r"/repos/acme/\w+/(issues/\d+/comments|pulls/\d+/comments/\d+/replies)"
        assert re.fullmatch(path, request.url)
        if self.refusals:
            return self.refusals.pop(0)
        body = request.json()["body"]
        assert len(body) <= 65_536
        self.calls.append({"to": request.url, "body": body})
        self.sent.append(Sent(shown(body)))
        return 201, {"id": len(self.sent)}

    def _answer_the_app(self, request, token):
        untimed = {"verify_exp": False, "verify_iat": False}
        claims = jwt.decode(token, rsa_key("real").public_key(), ["RS256"], untimed, issuer="77")
        assert claims["iat"] <= self.last_delivery.timestamp() < claims["exp"]
        assert claims["exp"] - claims["iat"] <= 600
        if request.method == "GET":
            assert re.fullmatch(r"/repos/acme/\w+/installation", request.url)
            return 200, {"id": 5}
        assert request.url == "/app/installations/5/access_tokens"
        self.issued += 1
        return 201, {"token": f"ghs_{self.issued}"}

    def refusal(self, status):
        if status == 429:
            return 403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": 7}
        return status, {"message": "No"}

    def headers(self, body, now, secret=SECRET):
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        return {"X-GitHub-Event": "issue_comment", "X-Hub-Signature-256": f"sha256={signature}"}

    def comment(self, now, number, sender, body, **more):
        comment = {
            "id": number,
            "node_id": f"IC_{number}",
            "user": {"id": int(sender), "login": f"person{sender}", "type": "User"},
            "author_association": "MEMBER",
            "created_at": now.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "body": body,
            **more,
        }
        issue = {"number": 3, "comments_url": f"{self.url}/never-used"}
        about = {"action": "created", "repository": {"full_name": "acme/shop"}}
        return {**about, "issue": issue, "comment": comment}

    def message(self, now, number, sender, text):
        return self.comment(now, number, sender, f"@desk {text}")
