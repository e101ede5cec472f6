"""Requests with a deadline, a size limit, bounded retries and a rate limit."""

import math
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast
from urllib.parse import urlsplit

import requests
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from ozoneops import __version__
from ozoneops.config.sources import Sourcing
from ozoneops.sources.faults import Postponed, ProviderError
from ozoneops.sources.ledger import MINUTE, Ledger, Meter
from ozoneops.sources.threads import started

CALL_SECONDS = 20.0
MOST_BYTES = 20_000_000
BACKOFF_SECONDS = (0.5, 2.0)  # before the second and the third try
_WORTH_ANOTHER_TRY = {429, 500, 502, 503, 504}
_SECRET_HEADERS = ("PRIVATE-TOKEN", "X-API-Key")


@dataclass(frozen=True)
class Access:
    """What one run of a job lets its clients do."""

    config: Sourcing
    ledger: Ledger
    now: datetime
    deadline: float  # on the monotonic clock; no request starts after it
    patience: float = math.inf  # the longest wait for a rate limit, in seconds
    for_history: bool = False

    def url(self, name: str) -> str:
        return getattr(self.config.urls, name)


def as_configured(meter: Meter, config: Sourcing) -> Meter:
    per_minute = getattr(config.limits, meter.name.split()[0], None)
    return meter._replace(limits={MINUTE: per_minute}) if per_minute else meter


class Session(requests.Session):
    """A reply comes back whole, or a `ProviderError` is raised."""

    def __init__(self, access: Access, home: str, meter: Meter) -> None:
        super().__init__()
        self.access, self.home, self.meter = access, home, meter
        self.headers["User-Agent"] = f"ozoneops/{__version__}"

    def request(  # type: ignore[override]
        self,
        method: str,
        url: str,
        *,
        meter: Meter | None = None,
        weight: float = 1,
        seconds: float | None = None,
        most_bytes: int = MOST_BYTES,
        alone: bool = False,
        **options: Any,
    ) -> requests.Response:
        meter = as_configured(meter or self.meter, self.access.config)
        # urllib3 would retry behind the meter's back. A POST is not repeated, as it may queue a job.
        backoffs = list(BACKOFF_SECONDS) if method.upper() == "GET" else []
        while True:
            self._wait_for(meter, weight)
            try:
                with self.access.ledger.alone(meter.name, self.access.deadline) if alone else nullcontext():
                    reply = self._exchange(method, url, seconds or CALL_SECONDS, most_bytes, options)
                if pause := _pause_asked_for(reply):
                    self.access.ledger.pause(meter, pause)
                if reply.status_code not in _WORTH_ANOTHER_TRY:
                    return reply
                fault = (Postponed if reply.status_code == 429 else ProviderError)(complaint(reply))
            except (TimeoutError, requests.Timeout):
                raise ProviderError(
                    f"{_host(url)} gave no whole reply within {seconds or CALL_SECONDS:g} s"
                ) from None
            except (OSError, HTTPError, ValueError) as error:
                fault = ProviderError(f"the request to {_host(url)} failed: {_cause(error)}")
            if not backoffs or time.monotonic() + backoffs[0] > self.access.deadline:
                raise fault
            time.sleep(backoffs.pop(0))

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Neither a redirect nor a link in a reply takes a key to another server."""
        if urlsplit(str(request.url))[:2] != urlsplit(self.home)[:2]:
            for header in _SECRET_HEADERS:
                request.headers.pop(header, None)
        return super().send(request, **options)

    def _wait_for(self, meter: Meter, weight: float) -> None:
        access = self.access
        if time.monotonic() > access.deadline:
            raise Postponed("this run's time is used up")
        while wait := access.ledger.take(meter, weight, access.for_history):
            if wait > min(access.patience, access.deadline - time.monotonic()):
                raise Postponed(f"the rate limit leaves no room for a request for {math.ceil(wait)} s")
            time.sleep(wait)

    def _exchange(
        self, method: str, url: str, seconds: float, most_bytes: int, options: dict[str, Any]
    ) -> requests.Response:
        # A socket's timeout starts anew with each byte, and covers no name lookup: hence the thread.
        receive = partial(_receive, time.monotonic() + seconds, most_bytes)
        options = options | {"timeout": seconds, "stream": True, "hooks": {"response": receive}}
        return started(partial(super().request, method, url, **options)).result(seconds)


def complaint(reply: requests.Response) -> str:
    """The status of a reply that is not the one hoped for, and what the provider said."""
    said = (
        ""
        if "html" in reply.headers.get("Content-Type", "")
        else reply.content[:2000].decode(errors="replace")
    )
    return f"{_host(reply.url)} answered {reply.status_code} {reply.reason} {said}"


def checked(reply: requests.Response) -> requests.Response:
    if reply.status_code != 200:
        raise ProviderError(complaint(reply))
    return reply


def as_file(reply: requests.Response) -> IO[bytes]:
    """The body of a successful reply, which may be too large for memory."""
    return cast(IO[bytes], checked(reply).raw)


def _receive(deadline: float, most_bytes: int, reply: requests.Response, **_: Any) -> None:
    body = SpooledTemporaryFile(MOST_BYTES)  # noqa: SIM115 (it lives as long as the reply)
    with reply:
        while chunk := reply.raw.read1(1 << 18, decode_content=True):
            if time.monotonic() > deadline:
                raise TimeoutError
            if body.tell() + len(chunk) > most_bytes:
                raise ProviderError(f"{_host(reply.url)} sent more than the limit of {most_bytes:,} bytes")
            body.write(chunk)
    body.seek(0)
    reply.raw = body


def _pause_asked_for(reply: requests.Response) -> float:
    with suppress(KeyError, InvalidHeader):
        if reply.headers.get("x-ratelimit-remaining") == "0":
            return Retry().parse_retry_after(reply.headers["x-ratelimit-reset"])
        if reply.status_code == 429:
            return Retry().parse_retry_after(reply.headers["Retry-After"])
    if reply.status_code != 429:
        return 0
    # Open-Meteo names the limit in its reason instead.
    pauses = {"Too many concurrent": 2, "Hourly": 900, "Daily": 3600}
    return next((pause for reason, pause in pauses.items() if reason in reply.text), MINUTE)


def _host(url: str) -> str:
    return urlsplit(url).netloc


def _cause(error: BaseException) -> str:
    """The innermost reason. The outer ones quote the address, in which a key may stand."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)
