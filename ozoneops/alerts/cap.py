"""The alerts as CAP 1.2 files with an Atom index, for public warning systems."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ozoneops.alerts.mime import one_line
from ozoneops.archive import Archive
from ozoneops.archive.outbox import CapEntry, mark_cap_published, newest_cap_alerts
from ozoneops.archive.stations import Site
from ozoneops.config import Config
from ozoneops.config.mail import split_sender
from ozoneops.files import replacing
from ozoneops.times import FILE_TIME, HOUR, from_seconds, to_seconds

if TYPE_CHECKING:
    from ozoneops.alerts.facts import Facts

CAP = "urn:oasis:names:tc:emergency:cap:1.2"
ATOM = "http://www.w3.org/2005/Atom"
INDEX = "index.atom"
MOST_ENTRIES = 100
LIVE_HOURS = 28  # outlasts the longest wait for a daily update


def folder_of(config: Config) -> Path:
    return config.data_dir / "report" / "cap"


def _time(seconds: int) -> str:
    return f"{from_seconds(seconds):%Y-%m-%dT%H:%M:%S}-00:00"


def _add(parent: Element, **children: str | None) -> None:
    for name, text in children.items():
        if text:
            SubElement(parent, name).text = text


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _sender(config: Config) -> str:
    return config.mail.sender_address.replace("&", "")


def reference_to(entry: CapEntry, config: Config) -> str:
    return f"{_sender(config)},{entry.identifier},{_time(entry.sent_at)}"


def cap_alert(
    identifier: str,
    facts: "Facts",
    words: dict[str, list[str]],
    sites: Sequence[Site],
    references: Sequence[str],
    config: Config,
) -> CapEntry:
    """`sites` are all those of the episode, since an update replaces what came before it."""
    now, headline = to_seconds(facts.now), " ".join(words["subject"])
    withdrawn = facts.kind in ("cancelled", "unwatched") or (
        facts.kind == "correction" and facts.closed and not facts.exceedances
    )
    alert = Element("alert", xmlns=CAP)
    _add(
        alert,
        identifier=identifier,
        sender=_sender(config),
        sent=_time(now),
        status="Exercise" if config.mail.label else "Actual",
        msgType="Alert" if not references else "Cancel" if withdrawn else "Update",
        scope="Public",
        references=" ".join(references),
    )
    info = SubElement(alert, "info")
    _add(info, language=config.cap.language, category="Env")
    _add(info, category="Health", event="Ground-level ozone", **_state(facts))
    onset = (
        facts.news.start
        if facts.news
        else facts.forecasts[0].spans[0].start
        if facts.likely and facts.forecasts
        else None
    )
    _add(
        info,
        effective=_time(now),
        onset=_time(to_seconds(onset)) if onset else None,
        expires=_time(now + (1 if facts.closed else LIVE_HOURS) * HOUR),
        senderName=one_line(split_sender(config.mail.sender)[0]),
        headline=headline,
        description="\n\n".join(
            line
            for part in ("banner", "summary", "measured", "forecast", "notes", "footer")
            for line in words[part]
        ),
        instruction="\n\n".join(words["advice"]),
        web=config.mail.website,
    )
    _add(SubElement(info, "parameter"), valueName="rule", value=facts.rule.name)
    for site in sites:
        circle = f"{site.latitude:.4f},{site.longitude:.4f} {config.cap.radius_km:g}"
        _add(SubElement(info, "area"), areaDesc=one_line(site.name) or site.station, circle=circle)
    return CapEntry(identifier, now, headline, _document(alert))


def _state(facts: "Facts") -> dict[str, str]:
    observed = any(not each.past for each in facts.exceedances)
    percent = facts.forecasts[0].percent if facts.forecasts else 0
    rules = [facts.rule, *(row.rule for row in facts.forecasts if facts.likely)]
    rules += [each.peak.rule for each in facts.exceedances if not each.past]
    if facts.kind == "all-clear":
        return {"responseType": "AllClear", "urgency": "Past", "severity": "Minor", "certainty": "Observed"}
    if facts.closed:
        certainty = "Observed" if facts.exceedances else "Unknown"
        return {
            "responseType": "None",
            "urgency": "Past",
            "severity": facts.rule.severity,
            "certainty": certainty,
        }
    return {
        "responseType": "Avoid" if observed else "Prepare" if facts.likely else "Monitor",
        "urgency": "Immediate" if observed else "Future",
        "severity": max(rules, key=lambda rule: rule.limit_ugm3).severity,
        "certainty": "Observed" if observed else "Likely" if percent > 50 else "Possible",
    }


def publish(archive: Archive, config: Config, now: int) -> None:
    """Write the files that are not there yet, then the index that names them."""
    folder, entries = folder_of(config), newest_cap_alerts(archive, MOST_ENTRIES)
    folder.mkdir(parents=True, exist_ok=True)
    base = f"{config.cap.url.rstrip('/')}/" if config.cap.url else ""
    tag = f"tag:{config.mail.sender_address.rpartition('@')[2]},2025:ozoneops"
    feed = Element("feed", xmlns=ATOM)
    updated = entries[0].sent_at if entries else now
    _add(feed, id=tag, title="Ozone alerts", updated=from_seconds(updated).strftime(FILE_TIME))
    _add(SubElement(feed, "author"), name=one_line(split_sender(config.mail.sender)[0]) or _sender(config))
    SubElement(feed, "link", rel="self", href=base + INDEX)
    for entry in entries:
        path = folder / f"{entry.identifier}.xml"
        if not path.exists():
            with replacing(path) as draft:
                draft.write_text(entry.xml, encoding="utf-8")
        item = SubElement(feed, "entry")
        sent = from_seconds(entry.sent_at).strftime(FILE_TIME)
        _add(item, id=f"{tag}/{entry.identifier}", title=entry.headline, updated=sent)
        SubElement(item, "link", rel="alternate", type="application/cap+xml", href=base + path.name)
    with replacing(folder / INDEX) as draft:
        draft.write_text(_document(feed), encoding="utf-8")
    mark_cap_published(archive)
