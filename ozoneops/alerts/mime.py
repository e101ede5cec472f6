"""A stored message as the bytes of a mail for one recipient."""

import re
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, formataddr
from hashlib import sha256
from html import escape
from urllib.parse import quote

from ozoneops.archive.outbox import Delivery, Message, Thread
from ozoneops.config.mail import Mail, split_sender
from ozoneops.times import from_seconds

PLOT_ID = "plot@ozoneops"
MOST_REFERENCES = 20
_POLICY = policy.SMTP.clone(cte_type="7bit")
_LATE_BOX = (
    '<p style="margin:0;padding:12px 16px;background:#333;color:#fff;font:bold 16px sans-serif">{}</p>'
)


def one_line(text: str) -> str:
    """Text that can start no new line, in a header, a terminal or XML."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text).split())


def unique_name(now: int, *parts: object) -> str:
    """The same for the same decision, so that one taken again after a restore is known as a repeat."""
    return f"{now}.{sha256(repr(parts).encode()).hexdigest()[:20]}"


def header_id(mail: Mail, recipient: str, message: Message, thread: object) -> str:
    name = unique_name(message.written_at, recipient, message.subject, message.text, thread)
    return f"<{name}@{mail.sender_address.rpartition('@')[2]}>"


def unsubscribe_link(mail: Mail) -> str:
    return f"mailto:{quote(mail.unsubscribe_address, safe='@+')}?subject=unsubscribe"


def body(message: Message, late: bool) -> bytes:
    """The part that is the same for every recipient, with its own headers."""
    mail = EmailMessage(_POLICY)
    mail.set_content(f"{message.late_note}\n\n{message.text}" if late else message.text)
    if html := message.html:
        if late:
            opening = re.search("<body[^>]*>", html, re.IGNORECASE)
            at = opening.end() if opening else 0
            html = html[:at] + _LATE_BOX.format(escape(message.late_note)) + html[at:]
        mail.add_alternative(html, subtype="html")
        if message.plot and f"cid:{PLOT_ID}" in html:
            page = list(mail.iter_parts())[-1]
            page.add_related(message.plot, "image", "png", cid=f"<{PLOT_ID}>")
    return mail.as_bytes()


def headers(mail: Mail, message: Message, delivery: Delivery, thread: Thread, late: bool) -> bytes:
    subject = f"Re: {thread.first_subject}" if mail.same_subject and thread.first_subject else message.subject
    subject = f"{message.late_tag} {subject}" if late else subject
    name, address = split_sender(mail.sender)
    plain = subject.isascii() and "=?" not in subject  # or a reader would decode it
    fields = {
        "From": formataddr((one_line(name), address)),
        "To": delivery.recipient,
        "Subject": Header(subject, "us-ascii" if plain else "utf-8", header_name="Subject").encode(
            linesep="\r\n"
        ),
        "Date": format_datetime(from_seconds(message.written_at)),
        "Message-ID": delivery.header_id,
        "Auto-Submitted": "auto-generated",
        "X-Ozoneops-Kind": message.kind,
    }
    if thread.earlier:
        first, *rest = thread.earlier
        fields["In-Reply-To"] = thread.earlier[-1]
        fields["References"] = "\r\n ".join([first, *rest[1 - MOST_REFERENCES :]])
    if message.kind != "operator":
        fields["List-Unsubscribe"] = f"<{unsubscribe_link(mail)}>"
    return "".join(f"{key}: {value}\r\n" for key, value in fields.items()).encode()
