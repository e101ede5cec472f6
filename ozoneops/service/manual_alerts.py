"""What the operator does by hand: issue a warning, cancel one, and send a sample."""

from collections.abc import Sequence
from contextlib import closing
from datetime import datetime

from ozoneops.alerts import mime
from ozoneops.alerts.transport import Refused, connect
from ozoneops.archive import Archive
from ozoneops.archive.alert_log import open_alerts
from ozoneops.archive.episodes import add_order
from ozoneops.archive.outbox import Delivery, Thread
from ozoneops.archive.stations import active_sites, sync_stations
from ozoneops.config import Config
from ozoneops.config.alerts import check_choice
from ozoneops.config.mail import checked_address
from ozoneops.errors import OzoneopsError, UsageError
from ozoneops.times import HOUR, to_seconds


def issue_warning(
    archive: Archive,
    config: Config,
    stations: Sequence[str],
    rule: str,
    span: range,
    author: str,
    reason: str,
) -> None:
    """Record a warning for the seconds in `span`; the alerts job mails it."""
    known = config.known_rules
    _check("--rule", [rule], list(known), "rule")
    followed = {*config.cap.rules, *(name for each in config.subscribers for name in each.rules)}
    if all(known[name].limit_ugm3 > known[rule].limit_ugm3 for name in followed):
        raise UsageError(
            f"--rule: nobody follows {rule} or a lower rule; use {' or '.join(sorted(followed))}"
        )
    add_order(archive, "issue", rule, _station_ids(archive, config, stations), span, author, _given(reason))


def cancel_warning(
    archive: Archive, config: Config, stations: Sequence[str], span: range, author: str, reason: str
) -> None:
    """Call off what is open at the stations, and keep the forecast from raising it again during `span`."""
    ids, known = _station_ids(archive, config, stations), config.known_rules
    rules = [each.rule for each in open_alerts(archive) if ids & {*each.station_ids} and each.rule in known]
    if not rules:
        raise OzoneopsError(f"no warning is open{' there' if stations else ''}; `ozoneops alerts` lists them")
    highest = max(rules, key=lambda name: known[name].limit_ugm3)
    add_order(archive, "cancel", highest, ids, span, author, _given(reason))


def hours_from(now: datetime, hours: int) -> range:
    return range(to_seconds(now), to_seconds(now) + hours * HOUR)


def _given(reason: str) -> str:
    if not mime.one_line(reason):
        raise UsageError("--reason: empty; say why, in words for the subscribers")
    return reason


def _check(option: str, chosen: Sequence[str], known: Sequence[str], what: str) -> None:
    try:
        check_choice(option, list(chosen), known, what)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _station_ids(archive: Archive, config: Config, stations: Sequence[str]) -> frozenset[int]:
    sync_stations(archive, config.stations)
    ids = {site.station: site.id for site in active_sites(archive)}
    _check("--station", stations or list(ids), list(ids), "station")
    return frozenset(ids[station] for station in stations or ids)


def send_sample(config: Config, to: str | None, now: datetime) -> str:
    """Send it past the outbox, so that a fault shows at once; gives the address."""
    from ozoneops.alerts.sample import sample_warning
    from ozoneops.alerts.wording import Writer

    mail = config.mail.model_copy(update={"label": "TEST"})
    try:
        recipient = checked_address(to) if to else mail.operator or mail.sender_address
    except ValueError as error:
        raise UsageError(f"--to: {error}") from None
    if not (mail.host or mail.maildir):
        raise UsageError("mail.host: there is nowhere to send mail; set host or maildir in [mail]")
    writer = Writer(mail)
    message = sample_warning(
        writer, config.stations[0], config.known_rules["eu-information"], to_seconds(now)
    )
    if writer.fault:
        raise UsageError(writer.fault)
    delivery = Delivery(0, 0, None, recipient, mime.header_id(mail, recipient, message, None), 0)
    headers = mime.headers(mail, message, delivery, Thread([], None, False), late=False)
    with closing(connect(mail)) as transport:
        try:
            transport.send(recipient, delivery.header_id, headers + mime.body(message, late=False))
        except Refused as refusal:
            raise OzoneopsError(f"the mail server refused the sample for {recipient}: {refusal}") from None
    return recipient
