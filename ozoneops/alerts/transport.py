"""The two ways out: an SMTP server and a Maildir."""

import os
import smtplib
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ozoneops.config.mail import Mail
from ozoneops.errors import OzoneopsError
from ozoneops.secrets import read_secret, redact, variable_for

PASSWORD = "smtp_password"
REPLY_SECONDS = 30
ACCEPTANCE_SECONDS = 600  # RFC 5321 4.5.3.2.6: giving up sooner makes duplicates
CLOSING, LOGIN_NEEDED = 421, 530


class Unavailable(OzoneopsError):
    """No mail can leave by this connection, whoever it is for."""


class Refused(Exception):
    """The server would not take one mail."""

    def __init__(self, code: int, text: bytes | str) -> None:
        super().__init__(_reply(code, text))
        self.final = code >= 500


class Transport(Protocol):
    def send(self, recipient: str, header_id: str, content: bytes) -> None: ...

    def close(self) -> None: ...


def connect(mail: Mail) -> Transport:
    if mail.maildir:
        return _Maildir(mail.maildir)
    if not mail.host:
        raise Unavailable("mail.host: there is nowhere to send mail; set host or maildir in [mail]")
    return _Server(mail, mail.host)


def check_server(mail: Mail) -> None:
    """Connect, secure the connection and log in, but send nothing."""
    connect(mail).close()


def _reply(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return redact(" ".join(f"{code} {words}".split()))[:300]


class _Maildir:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            for part in ("tmp", "new", "cur"):
                (folder / part).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(f"mail.maildir {folder}: {error.strerror}") from None

    def send(self, recipient: str, header_id: str, content: bytes) -> None:
        # Named after the Message-ID, so that a second attempt replaces the first.
        name = header_id.strip("<>").partition("@")[0]
        try:
            with (self.folder / "tmp" / name).open("wb") as file:
                file.write(content.replace(b"\r\n", b"\n"))
                file.flush()
                os.fsync(file.fileno())
            (self.folder / "tmp" / name).replace(self.folder / "new" / name)
        except OSError as error:
            raise Unavailable(f"mail.maildir {self.folder}: {error.strerror}") from None

    def close(self) -> None:
        pass


class _Server:
    def __init__(self, mail: Mail, host: str) -> None:
        self.sender, self.place = mail.sender_address, f"mail server {host}:{mail.server_port}"
        self.smtp: smtplib.SMTP
        try:
            self._open(mail, host)
        except (OSError, UnicodeError) as error:  # smtplib's and ssl's errors are OSErrors
            with suppress(AttributeError):
                self.smtp.close()
            raise Unavailable(f"{self.place}: {_explain(error)}") from None

    def _open(self, mail: Mail, host: str) -> None:
        password = read_secret(PASSWORD) if mail.username else None
        if mail.username and not password:
            raise Unavailable(
                f"mail.username is set but there is no password; give it as ${variable_for(PASSWORD)} "
                f"or as the systemd credential {PASSWORD}"
            )
        if mail.security == "tls":
            self.smtp = smtplib.SMTP_SSL(host, mail.server_port, timeout=REPLY_SECONDS, context=_tls(mail))
        else:
            self.smtp = smtplib.SMTP(host, mail.server_port, timeout=REPLY_SECONDS)
        if mail.security == "starttls":
            self.smtp.starttls(context=_tls(mail))
        self.smtp.ehlo_or_helo_if_needed()
        if mail.username and password:
            self.smtp.login(mail.username, password)

    def send(self, recipient: str, header_id: str, content: bytes) -> None:
        try:
            code, text = self.smtp.mail(self.sender)
            if code >= 500:  # about us, not about this recipient
                raise Unavailable(f"{self.place} refuses the sender: {_reply(code, text)}; check [mail]")
            self._expect(code, text)
            self._expect(*self.smtp.rcpt(recipient))
            self._wait_up_to(ACCEPTANCE_SECONDS)
            try:
                code, text = self.smtp.data(content)
            except smtplib.SMTPDataError as error:
                code, text = error.smtp_code, error.smtp_error  # type: ignore[assignment]
            self._wait_up_to(REPLY_SECONDS)
            self._expect(code, text)
        except OSError as error:
            raise Unavailable(f"{self.place}: {_explain(error)}") from None

    def _wait_up_to(self, seconds: int) -> None:
        if self.smtp.sock:
            self.smtp.sock.settimeout(seconds)

    def _expect(self, code: int, text: bytes) -> None:
        if 200 <= code < 300:
            return
        if code in (CLOSING, LOGIN_NEEDED) or code < 400:
            raise Unavailable(f"{self.place}: {_reply(code, text)}")
        with suppress(OSError):
            self.smtp.rset()
        raise Refused(code, text)

    def close(self) -> None:
        self._wait_up_to(2)
        with suppress(OSError):  # a failed QUIT undoes no delivery
            self.smtp.quit()
        self.smtp.close()


def _tls(mail: Mail) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=mail.ca_file)
    except OSError as error:
        raise Unavailable(f"mail.ca_file {mail.ca_file}: {error.strerror}; name a PEM file") from None


def _explain(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"untrusted certificate ({error.verify_message}); check mail.host or set mail.ca_file"
        case ssl.SSLError():
            return f"TLS failed ({error.reason}); check mail.security and mail.port"
        case smtplib.SMTPNotSupportedError():
            return f"{error} Nothing was sent; check mail.security, mail.port and mail.username"
        case smtplib.SMTPAuthenticationError():
            reply = _reply(error.smtp_code, error.smtp_error)
            return f"the login was refused ({reply}); check mail.username and the password"
        case smtplib.SMTPResponseException():
            return _reply(error.smtp_code, error.smtp_error)
        case UnicodeError():
            return "mail.host, mail.username and the password must be plain ASCII"
    return f"{redact(getattr(error, 'strerror', None) or str(error))}; check mail.host and mail.port"
