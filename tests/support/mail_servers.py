"""Real Dovecot for IMAP and aiosmtpd for SMTP, on loopback; and messages to put through them."""

import base64
import email
import email.policy
import grp
import imaplib
import os
import pwd
import shutil
import subprocess
import tempfile
import uuid
from email.message import EmailMessage
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .servers import free_port, listening, needs, until

PASSWORD = "a-password-for-the-tests"

_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
disable_plaintext_auth = no
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
first_valid_uid = 1
{security}
{own_user}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot:
    """Any address is an account, with PASSWORD as its password and as its OAuth token.

    `certificate` is a file with a key and a certificate, for `tls_port` and STARTTLS.
    """

    def __init__(self, certificate=None):
        found = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        self.program, self.certificate = needs(found, "Dovecot"), certificate
        self.port, self.tls_port = free_port(), free_port() if certificate else 0
        self.url = f"imap://127.0.0.1:{self.port}"

    def __enter__(self):
        self.folder = folder = Path(tempfile.mkdtemp())
        root = os.geteuid() == 0
        user = pwd.getpwnam("nobody") if root else pwd.getpwuid(os.geteuid())
        name, group = user.pw_name, grp.getgrgid(user.pw_gid).gr_name
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        shutil.chown(folder / "mail", name)
        own = f"default_internal_user = {name}\ndefault_login_user = {name}\n"
        keys = f"ssl_cert = <{self.certificate}\nssl_key = <{self.certificate}"
        settings = _SETTINGS.format(
            folder=folder,
            security=keys if self.certificate else "ssl = no",
            own_user="" if root else f"{own}default_internal_group = {group}",
            password=PASSWORD,
            user=name,
            group=group,
            port=self.port,
            tls_port=self.tls_port,
        )
        (folder / "dovecot.conf").write_text(settings)
        self.process = subprocess.Popen([self.program, "-F", "-c", folder / "dovecot.conf"])
        until(lambda: listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, "Dovecot did not start"
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def new_address(self):
        return f"box{uuid.uuid4().hex[:8]}@example.com"

    def client(self, address):
        client = imaplib.IMAP4("127.0.0.1", self.port)
        client.login(address, PASSWORD)
        return client

    def deliver(self, address, message, folder="INBOX"):
        raw = message if isinstance(message, bytes) else message.as_bytes(policy=email.policy.SMTP)
        with self.client(address) as client:
            assert client.append(folder, None, None, raw)[0] == "OK"


class Smtp:
    """It wants PASSWORD. `sent` has each message, with its envelope's addresses in `.recipients`.

    `answer` is what it says to a message; None hangs up instead.
    """

    def __init__(self, **options):
        self.sent, self.answer, self.port = [], "250 OK", free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self._controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="localhost",
            authenticator=self._check,
            auth_require_tls=False,
            **options,
        )

    def _check(self, server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == PASSWORD.encode(), handled=False)

    async def auth_XOAUTH2(self, server, words):
        proof = base64.b64decode(words[1]).decode()
        return AuthResult(success=proof.endswith(f"\1auth=Bearer {PASSWORD}\1\1"), handled=False)

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Authentication required"
        if self.answer is None:
            server.transport.close()
        elif self.answer.startswith("250"):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            message.recipients = envelope.rcpt_tos
            self.sent.append(message)
        return self.answer or "421 Gone"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()


def mail(body="Hello.", *, files=None, headers=None, sender="Ana <ana@vendor.example>", id="1"):
    """`files` maps each name to its bytes; `headers` may replace Subject and the like."""
    message = EmailMessage()
    usual = {"From": sender, "To": "invoices@example.com", "Subject": "Invoice 1001"}
    usual |= {"Date": "Mon, 05 Jan 2026 11:00:00 +0000", "Message-ID": f"<{id}@vendor.example>"}
    for name, value in (usual | (headers or {})).items():
        message[name] = value
    message.set_content(body)
    for name, data in (files or {}).items():
        kind = "pdf" if name.endswith(".pdf") else "octet-stream"
        message.add_attachment(data, "application", kind, filename=name)
    return message


def pdf(text):
    """One page, with these lines."""
    lines = (
        line.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
        for line in text.split("\n")
    )
    drawn = "BT /F1 12 Tf 14 TL 72 720 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R "
        "/Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    whole, places = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        places += f"{len(whole):010d} 00000 n \n"
        whole += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(whole)}\n%%EOF\n"
    return f"{whole}xref\n0 6\n0000000000 65535 f \n{places}{end}".encode("cp1252")
