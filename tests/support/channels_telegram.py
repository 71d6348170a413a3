"""Telegram's Bot API on loopback."""

import re

from stalwart_triggers.testing import Sent

from .channels_base import StandIn, units, visible

TOKEN, SECRET = "4242:telegram-for-the-tests", "telegram-hook-secret"


class Telegram(StandIn):
    """With a webhook."""

    people = ("111", "222")

    def __init__(self):
        super().__init__()
        self.declare(
            "telegram",
            {"TELEGRAM_TOKEN": TOKEN, "TELEGRAM_SECRET": SECRET},
            bot_token="${TELEGRAM_TOKEN}",
            secret_token="${TELEGRAM_SECRET}",
            api_url=self.url,
        )
        self.updates, self.answered = [], []

    def answer(self, request):
        token, method = request.url.removeprefix("/bot").split("/")
        given, result = request.json(), True
        if token != TOKEN:
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        if method == "getMe":
            result = {"id": 4242, "is_bot": True, "username": "desk_bot"}
        elif method == "getUpdates":
            result = [one for one in self.updates if one["update_id"] >= given.get("offset", 0)]
            self.updates = list(result)
        elif method == "answerCallbackQuery":
            self.answered.append(given["callback_query_id"])
        elif self.refusals:
            return self.refusals.pop(0)
        else:
            self._take(method, given)
        return 200, {"ok": True, "result": result}

    def _take(self, method, given):
        assert isinstance(
            given[{"sendMessage": "chat_id", "editMessageText": "message_id"}[method]], int
        )
        assert 0 < units(given["text"]) <= 4096 and "parse_mode" not in given
        assert not re.search(r"(^|\s)[@#/]\w", given["text"])
        assert given["link_preview_options"] == {"is_disabled": True}
        rows = given.get("reply_markup", {}).get("inline_keyboard", ())
        values = [button["callback_data"] for row in rows for button in row]
        assert all(0 < len(value.encode()) <= 64 for value in values)
        self.calls.append({"method": method, **given})
        self.sent.append(Sent(visible(given["text"]), values))

    def refusal(self, status):
        more = {"parameters": {"retry_after": 7}} if status == 429 else {}
        return status, {"ok": False, "error_code": status, "description": "No", **more}

    def headers(self, body, now, secret=SECRET):
        return {"X-Telegram-Bot-Api-Secret-Token": secret}

    def forgeries(self, triggers):
        wrong, _, *others = super().forgeries(triggers)  # the secret does not cover the body
        return [wrong, *others]

    def message(self, now, number, sender, text):
        author, chat = {"id": int(sender), "is_bot": False}, {"id": int(sender), "type": "private"}
        inner = {"message_id": number, "from": author, "chat": chat, "text": text}
        return {"update_id": number, "message": inner}

    def pressing(self, now, number, sender, value):
        at = next(at for at, sent in enumerate(self.sent) if value in sent.choices)
        message = {"message_id": 9000 + at, "chat": {"id": self.calls[at]["chat_id"]}}
        press = {"id": str(number), "from": {"id": int(sender)}, "message": message, "data": value}
        return {"update_id": number, "callback_query": press}


class TelegramPolled(Telegram):
    def __init__(self):
        super().__init__()
        del self.account["secret_token"]

    def deliver(self, triggers, payload):
        self.updates.append(payload)

    def forgeries(self, triggers):
        return []
