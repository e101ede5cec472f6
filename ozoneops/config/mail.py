"""How mail leaves: the server or Maildir, and the addresses."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ozoneops.config.base import ConfigPath, Section

_ADDRESS = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[a-z0-9-]+(\.[a-z0-9-]+)*", re.A)
_NAMED = re.compile(r'\s*"?([^<>\r\n]*?)"?\s*<(.*)>\s*')
USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def checked_address(text: str) -> str:
    """One bare address, with its domain as it travels: in lower case and ASCII."""
    local, _, domain = text.strip().rpartition("@")
    try:
        address = f"{local}@{domain.lower().encode('idna').decode()}"
    except UnicodeError:
        address = ""
    if len(address) > 254 or not _ADDRESS.fullmatch(address):
        raise ValueError(f"{text!r} is not a mail address; write one address, like duty@example.org")
    return address


def split_sender(text: str) -> tuple[str, str]:
    """The name, which may be empty, and the address in `Ozone desk <ozone@example.org>`."""
    named = _NAMED.fullmatch(text)
    return (named[1], checked_address(named[2])) if named else ("", checked_address(text))


def _sender(text: str) -> str:
    split_sender(text)
    return text


Address = Annotated[str, AfterValidator(checked_address)]
WebAddress = Annotated[str, Field(pattern=r"^https?://[!-;=?-~]+$")]


class Mail(Section):
    host: str | None = Field(default=None, min_length=1)
    port: int | None = Field(default=None, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = None
    ca_file: ConfigPath | None = None
    per_minute: int | None = Field(default=None, ge=1)
    maildir: ConfigPath | None = None
    sender: Annotated[str, AfterValidator(_sender)] = "ozoneops@localhost"
    operator: Address | None = None
    unsubscribe: Address | None = None
    website: WebAddress | None = None
    templates: ConfigPath | None = None
    label: str | None = None
    same_subject: bool = False

    @property
    def sender_address(self) -> str:
        return split_sender(self.sender)[1]

    @property
    def unsubscribe_address(self) -> str:
        return self.unsubscribe or self.operator or self.sender_address

    @property
    def server_port(self) -> int:
        return self.port or USUAL_PORTS[self.security]

    @model_validator(mode="after")
    def _one_safe_way(self) -> Self:
        if self.host and self.maildir:
            raise ValueError("both host and maildir are set; remove one of them")
        if self.username and self.security == "none":
            raise ValueError(
                'a username with security = "none" would send the password unencrypted; '
                'set security to "starttls" or "tls"'
            )
        if self.templates and not self.templates.is_dir():
            raise ValueError(f"templates names {self.templates}, which is no folder; make it or drop the key")
        return self
