"""E-mail, through real Dovecot and a real SMTP server."""

import re
import ssl
import subprocess
from urllib.parse import parse_qsl

import pytest
from starlette.testclient import TestClient

from stalwart_agents import Agent, Call, Context, DecisionRefused, tool
from stalwart_agents.plugin import from_json
from stalwart_agents.testing import FakeClock, StubTool
from stalwart_server import create_app
from stalwart_triggers import Triggers, attachment
from stalwart_triggers.testing import TriggerContract
from support.mail_servers import PASSWORD, Dovecot, Smtp, mail, pdf
from support.servers import free_port, until
from support.triggers_loopback import Loopback

pytestmark = pytest.mark.integration
INVOICE = pdf("Invoice 1001 (São Paulo)\nTotal: 120.50")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *words.split(), "-keyout", path, "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    return path


@pytest.fixture(scope="module")
def dovecot(certificate):
    with Dovecot(certificate) as server:
        yield server


@pytest.fixture
def smtp():
    with Smtp() as server:
        yield server


@pytest.fixture
def entry(dovecot, smtp, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", PASSWORD)
    servers = {"imap": dovecot.url, "smtp": smtp.url, "password": "${MAIL_PASSWORD}"}
    return {"kind": "email", "address": dovecot.new_address(), **servers}


class TestEmail(TriggerContract):
    @pytest.fixture
    def deliver(self, dovecot, entry):
        return lambda _, number, text: dovecot.deliver(entry["address"], mail(text, id=number))


class Office:
    def __init__(self, entry, dovecot, folder):
        self.entry, self.dovecot, self.folder = entry, dovecot, folder
        self.clock, self.payloads, self.agent = FakeClock(), [], None
        self.script = lambda payload, results: "Noted."

    def _model(self, messages):
        start = max(n for n, one in enumerate(messages) if one.text.startswith("(This arrived"))
        payload = from_json(messages[start].text.partition("\n")[2])
        results = [one.text for one in messages[start:] if one.role == "tool"]
        self.payloads += [] if results else [payload]
        return self.script(payload, results)

    def open(self, tools=(), top=None, **keys):
        self.close()
        entry = {**self.entry, "instructions": "Deal with it.", **keys}
        self.agent = Agent(
            "desk",
            model=self._model,
            tools=[{"email": "mail"}, *tools],
            triggers={"mail": {key: value for key, value in entry.items() if value is not None}},
            storage=f"sqlite:///{self.folder}/runs.db",
            **{"clock": self.clock, **(top or {})},
        )
        self.triggers = Triggers(self.agent)
        self.triggers.drain()
        return self.agent

    def get(self, *messages):
        for message in messages:
            self.dovecot.deliver(self.entry["address"], message)
        self.clock.advance(minutes=10)
        self.triggers.drain()

    def replies(self, **top):
        """Every reply is allowed."""
        self.script = lambda _, results: (
            results[0] if results else Call("reply_to_email", {"body": "Hi."})
        )
        rule = {
            "tool": "reply_to_email",
            "effect": "allow",
            "despite": "outside",
            "when": "len($body) < 50",
        }
        return {"rules": [rule], **top}

    def last_call(self):
        head = self.agent.threads(newest_first=True)[0]
        return self.agent.history(head.address.user, thread=head.address.thread)[-1].calls[-1]

    def fault(self):
        return self.agent.records("triggers.sources").get("mail").value.get("error")

    def close(self):
        if self.agent:
            self.agent.close()


@pytest.fixture
def office(entry, dovecot, tmp_path):
    made = Office(entry, dovecot, tmp_path)
    yield made
    made.close()


def test_a_mailed_pdf_is_one_run_an_approval_and_a_threaded_reply(office, smtp):
    pay = StubTool("pay", {"amount": str}, {"paid": True}, irreversible=True)

    def script(payload, results):
        if not results:
            return Call("read_attachment", {"handle": payload["attachments"][0]["handle"]})
        assert "Invoice 1001 (São Paulo)" in results[0]
        paying = Call("pay", {"amount": re.search(r"Total: ([\d.]+)", results[0])[1]})
        return [paying, Call("reply_to_email", {"body": "Pago, João."}), "Done."][len(results) - 1]

    def serving():
        rules = [
            {
                "tool": "reply_to_email",
                "effect": "allow",
                "despite": "outside",
                "when": "len($body) < 50",
            }
        ]
        top = {"clock": None, "rules": rules, "operators": {"ap": ["bo@example.com"]}}
        return TestClient(create_app(office.open([pay], top, every="100ms")))

    office.script = script
    earlier = {"References": "<order@example.com>", "Reply-To": "other@elsewhere.example"}
    invoice = mail("Attached.", files={"invoice.pdf": INVOICE}, headers=earlier)
    with serving():
        for _ in range(3):
            office.dovecot.deliver(office.entry["address"], invoice)
        (wait,) = until(office.agent.pending_all)
    assert (wait.user, wait.by, wait.arguments[0]["origin"]) == ("task:mail", "operator", "outside")
    with serving():
        with pytest.raises(DecisionRefused):
            office.agent.confirm(
                wait.user, "approve", thread=wait.thread, operator="ana@vendor.example"
            )
        assert not pay.calls
        office.agent.confirm(wait.user, "approve", thread=wait.thread, operator="bo@example.com")
    (sent,) = smtp.sent
    assert (sent.recipients, sent["Subject"]) == (["ana@vendor.example"], "Re: Invoice 1001")
    assert (sent["In-Reply-To"], sent["Auto-Submitted"]) == ("<1@vendor.example>", "auto-replied")
    assert sent["References"] == "<order@example.com> <1@vendor.example>"
    assert sent.get_content().strip() == "Pago, João."
    assert (pay.calls, len(office.payloads)) == ([{"amount": "120.50"}], 1)
    assert len(office.agent.threads()) == 1


def test_an_operator_cannot_approve_what_they_mailed(office):
    pay = StubTool("pay", {"amount": str}, {"paid": True}, irreversible=True)
    office.script = lambda _, results: "Done." if results else Call("pay", {"amount": "5"})
    desk = office.open([pay], {"operators": {"finance": ["ana@shop.example", "bo@shop.example"]}})
    office.get(mail("Pay me.", sender="Ana <ANA@shop.example>"))
    (wait,) = desk.pending_all()
    with pytest.raises(DecisionRefused, match="another operator"):
        office.triggers.decide([wait], "approve", operator="ana@shop.example")
    assert pay.calls == []
    office.triggers.decide([wait], "approve", operator="bo@shop.example")
    assert pay.calls == [{"amount": "5"}]


def test_a_conversation_is_a_thread_that_no_other_sender_can_join(office):
    office.open()
    quoting = {"References": "<1@vendor.example>"}
    office.get(
        mail(), mail(id=2, headers=quoting), mail(id=3, headers=quoting, sender="e@x.example")
    )
    threads = [head.address.thread for head in office.agent.threads()]
    assert sorted(len(office.agent.history("task:mail", thread=one)) for one in threads) == [2, 4]


def test_automatic_replies_start_nothing_and_automatic_mail_is_never_answered(office, smtp):
    office.open(top=office.replies())
    office.get(
        mail(headers={"Auto-Submitted": "auto-replied"}),
        mail(sender="MAILER-DAEMON@vendor.example"),
        mail(sender=office.entry["address"].upper()),
        mail("A bill.", headers={"Auto-Submitted": "auto-generated"}),
    )
    assert [(one["body"], one["automatic"]) for one in office.payloads] == [("A bill.", True)]
    assert (smtp.sent, "never answered" in office.last_call().reason) == ([], True)


@pytest.mark.parametrize(("existing", "bodies"), [(False, ["new"]), (True, ["old", "new"])])
def test_mail_that_was_there_is_taken_only_if_asked_and_none_is_marked_read(
    office, existing, bodies
):
    office.dovecot.deliver(office.entry["address"], mail("old"))
    office.open(existing=existing)
    office.get(mail("new"))  # with the same Message-ID, as from a scanner
    assert [one["body"] for one in office.payloads] == bodies
    with office.dovecot.client(office.entry["address"]) as client:
        client.select()
        assert client.search(None, "SEEN")[1] == [b""]


def test_a_folder_that_is_numbered_anew_loses_and_repeats_nothing(office):
    address, first = office.entry["address"], mail("first")
    with office.dovecot.client(address) as client:
        client.create("Bills")
        office.open(folder="Bills")
        for message in (first, mail("second", id=2)):
            office.dovecot.deliver(address, message, "Bills")
        office.get()
        client.delete("Bills")
        client.create("Bills")
        client.append("Bills", None, '"01-Jan-2020 00:00:00 +0000"', mail("ancient").as_bytes())
    for message in (mail("third", id=3), first):
        office.dovecot.deliver(address, message, "Bills")
    office.get()
    assert [one["body"] for one in office.payloads] == ["first", "second", "third"]


def test_no_message_stops_the_folder(office):
    office.open()
    nested = b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\r\n\r\n--%d\r\n" % (n, n) for n in range(1500)
    )
    odd = [
        b"Content-Type: text/plain; charset=utf-7\r\n\r\n+2AA-",
        b"Subject: =?utf-7?q?+2AA-?= =?x?b?/w?= \xff\r\nDate: 99 Jan 99999\r\nFrom: (((\r\n\r\na",
        b"Content-Type: x/\xff; name*=utf-7''+2AA-; charset=\xff\r\n\r\nb",
        nested,
    ]
    office.get(*odd, mail("sound"))
    assert (office.fault(), office.triggers.failures()) == (None, [])
    assert [one["body"] for one in office.payloads][len(odd) :] == ["sound"]


def test_what_is_too_large_is_named_and_left_out(office):
    office.open(attachment_bytes=1000, message_bytes=60_000)
    files = {"big.bin": b"x" * 1001, "small.bin": b"x"}
    office.get(mail(files=files), mail(files={"huge.bin": b"x" * 60_000}, id=2))
    (big, small), huge = office.payloads[0]["attachments"], office.payloads[1]
    assert (big["left_out"], "handle" in big) == ("past the limit attachment_bytes", False)
    assert (small["bytes"], "handle" in small) == (1, True)
    assert (huge["subject"], huge["attachments"]) == ("Invoice 1001", [])
    assert "message_bytes" in huge["body"]


def test_a_long_body_is_read_in_pages_and_a_handle_is_only_for_its_own_user(office):
    @tool
    def size(handle: str, context: Context) -> int:
        """Measure a file."""
        return len(attachment(context, handle).data)

    agent, text = office.open([size]), "\n".join(f"line {n}" for n in range(3000))
    office.get(mail(text))
    handle, offset, whole = office.payloads[0]["attachments"][0]["handle"], 0, ""
    while offset is not None:
        arguments = {"handle": handle, "offset": offset}
        page = agent.call("read_attachment", arguments, user="task:mail").calls[0].result
        whole, offset = whole + page["text"], page.get("next_offset")
    assert whole == text
    assert agent.call("size", {"handle": handle}, user="task:mail").calls[0].result == len(text)
    assert agent.call("size", {"handle": handle}, user="ana").status == "failed"
    office.clock.advance(days=31)
    office.triggers.drain()
    assert "no longer kept" in agent.call("size", {"handle": handle}, user="task:mail").text


def test_where_holds_mail_to_the_servers_verdict(office):
    office.open(verdicts_from="mx.example.com", where='$dmarc == "pass"')
    header = b"Authentication-Results: %s; dmarc=pass\r\n"
    office.get(
        *(
            header % name + mail(name.decode()).as_bytes()
            for name in (b"mx.example.com", b"mx.evil.example")
        )
    )
    assert [one["body"] for one in office.payloads] == ["mx.example.com"]


@pytest.mark.parametrize(
    ("answer", "status"), [("550 No such user", "failed"), (None, "unknown"), ("closed", "failed")]
)
def test_a_send_has_failed_only_where_that_is_certain(office, smtp, answer, status):
    smtp.answer = answer
    keys = {"smtp": f"smtp://127.0.0.1:{free_port()}"} if answer == "closed" else {}
    office.open(top=office.replies(), **keys)
    office.get(mail())
    assert office.last_call().status == status


def test_sending_waits_at_the_gate_and_no_argument_becomes_a_header(office, smtp):
    agent = office.open()
    for to, status in (("a@b.example\r\nBcc: c@d.example", "failed"), ("bo@b.example", "done")):
        subject = "Olá\r\nBcc: c@d.example =?utf-8?q?=0D=0AX:_y?="
        arguments = {"to": to, "subject": subject, "body": ".\nFrom x"}
        assert agent.call("send_email", arguments, user="ana").status == "waiting"
        assert not smtp.sent
        assert agent.confirm("ana", "approve").status == status
    (sent,) = smtp.sent
    assert (sent.recipients, sent["Bcc"], sent["X"]) == (["bo@b.example"], None, None)
    assert sent["Subject"].startswith("Olá Bcc: c@d.example")
    assert sent.get_content().splitlines() == [".", "From x"]


def test_a_notice_reaches_each_address_in_a_role_once(office, smtp):
    office.open(top={"operators": {"ap": ["bo@example.com", "slack:U1"]}})
    assert [office.triggers.tell("ap", "It failed.\nWhy.", id="n") for _ in range(2)] == [
        True,
        True,
    ]
    assert not office.triggers.tell("slack:U1", "It failed.")
    office.triggers.drain()
    assert [(one.recipients, one["Subject"]) for one in smtp.sent] == [
        (["bo@example.com"], "It failed.")
    ]


def test_oauth_signs_in_to_both_servers_with_one_token(office, smtp, monkeypatch):
    monkeypatch.setenv("MAIL_REFRESH", "a-refresh-token")
    asked = []

    def token(request):
        asked.append(dict(parse_qsl(request.body.decode())))
        return 200, {"access_token": PASSWORD, "expires_in": 3600}

    with Loopback(token) as server:
        oauth = {"token_url": server.url, "client_id": "desk", "refresh_token": "${MAIL_REFRESH}"}
        office.open(top=office.replies(), password=None, oauth=oauth)
        office.get(mail())
        office.get(mail(id=2))
    form = {"grant_type": "refresh_token", "client_id": "desk", "refresh_token": "a-refresh-token"}
    assert (len(smtp.sent), asked) == (2, [form, form])  # the poller's, and the tools'


def test_tls_is_verified_on_both_servers(office, certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with Smtp(ssl_context=context) as smtp:
        imaps, smtps = (
            f"imaps://127.0.0.1:{office.dovecot.tls_port}",
            f"smtps://127.0.0.1:{smtp.port}",
        )
        office.open(top=office.replies(), imap=imaps, smtp=smtps)
        assert "CERTIFICATE_VERIFY_FAILED" in office.fault()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        office.get()
        office.get(mail())
        assert (office.fault(), len(smtp.sent)) == (None, 1)


def test_away_from_loopback_no_password_is_sent_before_starttls(
    office, certificate, smtp, monkeypatch
):
    monkeypatch.setattr("stalwart_triggers._mail.servers._LOOPBACK", ())
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    office.open(top=office.replies())
    office.get(mail())
    assert (smtp.sent, "STARTTLS" in office.last_call().reason) == ([], True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with Smtp(tls_context=context, require_starttls=True) as secure:
        office.open(top=office.replies(), smtp=secure.url)
        office.get(mail(id=2))
    assert len(secure.sent) == 1


def test_a_wrong_password_or_folder_is_a_fault_in_plain_words(office, monkeypatch):
    office.open(folder="Inbx")
    assert office.fault() == "there is no folder 'Inbx'; did you mean 'INBOX'?"
    monkeypatch.setenv("MAIL_PASSWORD", "não-é-esta")
    office.get()
    assert office.fault().endswith("check the password")
