"""Signs of life for monitors: a Prometheus text file, and a heartbeat."""

import logging
import threading
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ozoneops.archive import Archive
from ozoneops.config import Config
from ozoneops.files import replacing
from ozoneops.secrets import read_secret
from ozoneops.service.daemon.locks import job_lock

HEARTBEAT_SECONDS = 10

# Times, not ages, so that a file which nobody rewrites any more still tells the truth.
# name, the list in the status and its label, key, help
GAUGES = (
    ("written_timestamp_seconds", None, "checked_at", "When this file was written"),
    ("forecast_timestamp_seconds", None, "issued_at", "When the newest forecast was made"),
    ("model_timestamp_seconds", None, "fitted_at", "When the models were last fitted"),
    ("problems", None, "problems", "Troubles that need a person"),
    ("queued_mails", None, "queued", "Mails that wait in the outbox"),
    ("free_bytes", None, "free_bytes", "Free space beside the archive"),
    ("job_success_timestamp_seconds", "job", "succeeded_at", "When the job last succeeded"),
    ("job_failures", "job", "failures", "Failed runs in a row"),
    ("source_success_timestamp_seconds", "source", "succeeded_at", "When the source last answered"),
    ("source_failures", "source", "failures", "Failed fetches in a row"),
    ("station_data_timestamp_seconds", "station", "data_at", "The end of the newest sound hour of ozone"),
)

log = logging.getLogger(__name__)


def write_metrics(archive: Archive, config: Config, now: datetime) -> None:
    if path := config.monitoring.prometheus_file:
        from ozoneops.service.daemon.status import read_status

        text = "".join(f"{line}\n" for line in _metric_lines(read_status(archive, config, now)))
        path.parent.mkdir(parents=True, exist_ok=True)
        with job_lock(config.data_dir, "metrics"), replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
            draft.chmod(0o644)  # the exporter is another user


def _metric_lines(status: dict[str, Any]) -> Iterator[str]:
    totals = status | {"problems": len(status["problems"]), "queued": status["outbox"]["queued"]}
    for name, label, key, meaning in GAUGES:
        yield f"# HELP ozoneops_{name} {meaning}."
        yield f"# TYPE ozoneops_{name} gauge"
        for row in status[f"{label}s"] if label else [totals]:
            labels = f'{{{label}="{_escaped(str(row[label]))}"}}' if label else ""
            yield f"ozoneops_{name}{labels} {row[key] or 0}"


def _escaped(label: str) -> str:
    return label.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


def send_heartbeat(config: Config) -> None:
    if url := config.monitoring.heartbeat_url or read_secret("heartbeat_url"):
        # A socket's timeout alone would not end a reply that trickles.
        pinging = threading.Thread(target=_ping, args=[url], daemon=True)
        pinging.start()
        pinging.join(HEARTBEAT_SECONDS)


def _ping(url: str) -> None:
    import requests

    try:
        with requests.get(url, timeout=HEARTBEAT_SECONDS, stream=True) as reply:
            fault = None if reply.ok else f"HTTP {reply.status_code}"
    except requests.RequestException as error:
        fault = type(error).__name__  # its text holds the address, which is often a token
    if fault:
        log.warning("the heartbeat was not delivered: %s", fault)
