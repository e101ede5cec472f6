"""Facts in words, through the templates. An agency's folder is looked in before ours."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import (
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    select_autoescape,
)

from ozoneops.alerts.facts import Facts
from ozoneops.alerts.mime import PLOT_ID, one_line, unsubscribe_link
from ozoneops.archive.outbox import Message
from ozoneops.config.mail import Mail
from ozoneops.times import HOUR, to_seconds

CURRENT_HOURS = {"measured": 3, "operator": 24}  # for how long a mail may be sent as it is; else 6
_SHIPPED = FileSystemLoader(Path(__file__).parent / "templates")
_PART = "\x1e"  # no name or reason holds a control character


class Source(NamedTuple):
    text: str
    url: str


@cache
def _environment(folder: Path | None) -> Environment:
    own = [FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
    return Environment(
        loader=ChoiceLoader([*own, _SHIPPED, PrefixLoader({"shipped": _SHIPPED})]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


class Writer:
    """A fault in an agency's template costs nobody a warning: ours stand in, and `fault` says why."""

    def __init__(self, mail: Mail, credits: Sequence[tuple[str, str]] = ()) -> None:
        self.mail = mail
        self.fault: str | None = None
        self.label = one_line(mail.label or "")
        self._common = {
            "label": self.label,
            "website": mail.website,
            "unsubscribe_address": mail.unsubscribe_address,
            "unsubscribe_link": unsubscribe_link(mail),
            "credits": [Source(*credit) for credit in credits],
            "part": lambda name: f"{_PART}{name}{_PART}",
        }

    def _with_either(self, write: Callable[[Environment], Any]) -> Any:
        if self.mail.templates:
            try:
                return write(_environment(self.mail.templates))
            except Exception as error:  # a template can raise anything
                line = f" (line {error.lineno})" if hasattr(error, "lineno") else ""
                self.fault = f"mail.templates: {error}{line}; the shipped templates were used instead"
        return write(_environment(None))

    def _words(self, templates: Environment, name: str, values: dict[str, Any]) -> dict[str, list[str]]:
        """Each part of a wording, as paragraphs."""
        _, *pieces = templates.get_template(name).render(self._common | values).split(_PART)
        words = {
            part: [line for paragraph in text.split("\n\n") if (line := one_line(paragraph))]
            for part, text in zip(pieces[::2], pieces[1::2], strict=True)
        }
        if not words.get("subject"):
            raise ValueError(f"{name} gives no subject")
        return words

    def words(self, facts: Facts) -> dict[str, list[str]]:
        return self._with_either(lambda templates: self._words(templates, "wording.txt", facts._asdict()))

    def message(self, facts: Facts, plot: bytes | None) -> Message:
        def write(templates: Environment) -> Message:
            words = self._words(templates, "wording.txt", facts._asdict())
            values = self._common | facts._asdict() | {"words": words, "plot": plot and f"cid:{PLOT_ID}"}
            text, html = (templates.get_template(name).render(values) for name in ("mail.txt", "mail.html"))
            message = self._message(facts.kind, to_seconds(facts.now), words, text)
            if facts.likely and facts.forecasts and (end := facts.forecasts[0].spans[-1].end):
                message = message._replace(expires_at=min(message.expires_at, to_seconds(end)))
            return message._replace(html=html, plot=plot)

        return self._with_either(write)

    def to_operator(self, now: int, **values: Any) -> Message:
        def write(templates: Environment) -> Message:
            words = self._words(templates, "operator.txt", values)
            return self._message("operator", now, words, "\n\n".join(words["body"]) + "\n")

        return self._with_either(write)

    def _message(self, kind: str, now: int, words: dict[str, list[str]], text: str) -> Message:
        subject, tag, note = (" ".join(words[part]) for part in ("subject", "late_tag", "late_note"))
        subject = f"[{self.label}] {subject}" if self.label else subject
        return Message(kind, now, now + CURRENT_HOURS.get(kind, 6) * HOUR, subject, tag, note, text)
