"""A real SMTP server on loopback, with TLS and a login, that can be told to misbehave."""

import socket
import ssl

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.alerts.world import parse

USERNAME, PASSWORD = "ozone", "correct horse"


class MailServer:
    """`on_step(step, recipient, server)` may return a reply to give in place of the usual one."""

    def __init__(self, folder, security="starttls"):
        self.security, self.received, self.controller = security, [], None
        self.on_step = lambda step, recipient, server: None
        authority, self.context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(self.context)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.keys = {"host": "127.0.0.1", "port": self.port, "security": security, "sender": "o3@example.org"}
        if security != "none":
            self.keys |= {"ca_file": str(folder / "ca.pem"), "username": USERNAME}

    def start(self):
        options = {
            "starttls": {"tls_context": self.context, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": self.context, "auth_require_tls": False},
            "none": {},
        }[self.security]
        self.controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="test",
            authenticator=self._log_in,
            ready_timeout=60,
            **options,
        )
        self.controller.start()
        return self

    def stop(self):
        if self.controller:
            self.controller.stop()
            self.controller = None

    @property
    def mails(self):
        return [parse(content) for _, content in self.received]

    def _log_in(self, server, session, envelope, mechanism, given):
        self.on_step("login", None, server)
        return AuthResult(success=tuple(given) == (USERNAME.encode(), PASSWORD.encode()), handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if reply := self.on_step("mail", None, server):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self.on_step("rcpt", address, server):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        (recipient,) = envelope.rcpt_tos
        if reply := self.on_step("data", recipient, server):
            return reply
        self.received.append((recipient, envelope.content))
        return self.on_step("accepted", recipient, server) or "250 OK"

    async def handle_QUIT(self, server, session, envelope):
        return self.on_step("quit", None, server) or "221 Bye"
