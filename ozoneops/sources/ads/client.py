"""The store's job protocol, through cdsapi, with nothing left to its defaults."""

import hashlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, Any

import cdsapi
import requests
from ecmwf.datastores.processing import LinkError, ProcessingFailedError

from ozoneops.secrets import redact
from ozoneops.sources import http
from ozoneops.sources.faults import ProviderError, Refused, known_shape
from ozoneops.sources.keys import read_key
from ozoneops.sources.ledger import Meter

MOST_BYTES = 1_000_000_000  # all 12 models over all Europe take 700 MB
SLOWEST_BYTES_A_SECOND = 2_500_000
TOKEN_ADVICE = (
    "copy the one on your profile page at ads.atmosphere.copernicus.eu "
    "into $OZONEOPS_ADS_TOKEN or the file that cams.token_file names"
)

log = logging.getLogger(__name__)


class NotYet(ProviderError):
    """The request is best made anew later. This is how a run that is not yet published looks."""


class Declined(ProviderError):
    """The store will not serve this request as it is, though it may serve others."""


class NoToken(Refused):
    """CAMS is to come from the store, but no token is to be found."""


class Store:
    def __init__(self, access: http.Access) -> None:
        self.url = access.url("ads")
        self.http = http.Session(access, self.url, Meter("ads", {}))
        self.token = read_key("ads_token", access.config.cams.token_file)
        if not self.token:
            raise NoToken(f"ADS needs a token: {TOKEN_ADVICE}")
        if ":" in self.token:  # cdsapi would take it for the retired protocol
            raise Refused(f"the ADS token is of the retired kind, with a colon: {TOKEN_ADVICE}")

    @cached_property
    def _client(self) -> Any:
        # With both url and key given, neither ~/.cdsapirc nor $CDSAPI_URL has a say.
        # The constructor asks for announcements, and warns if it gets none.
        with warnings.catch_warnings(action="ignore"):
            return cdsapi.Client(
                url=self.url,
                key=self.token,
                verify=True,
                quiet=True,
                progress=False,
                wait_until_complete=False,
                retry_max=1,
                sleep_max=1,
                warning_callback=_announce,
                error_callback=_announce,
                session=self.http,
            )

    def submit(self, dataset: str, request: dict[str, Any]) -> str:
        """Queue a job, and give its id."""
        with _explained():
            return self._client.retrieve(dataset, request).request_id

    def collect(self, job: str) -> IO[bytes] | None:
        """The job's file, whole, or None while it is queued or running."""
        with _explained(about_a_job=True):
            remote = self._client.client.get_remote(job)
            if not remote.results_ready:
                return None
            results = remote.get_results()
            url, size, checksum = results.location, results.content_length, results.asset.get("file:checksum")
        if size > MOST_BYTES:
            raise Declined(f"ADS's file has {size:,} bytes, more than the limit of {MOST_BYTES:,}")
        # cdsapi's own download has no deadline, and does not test the checksum.
        seconds = round(http.CALL_SECONDS + size / SLOWEST_BYTES_A_SECOND, 1)
        reply = self.http.request("GET", url, seconds=seconds, most_bytes=size)
        if reply.status_code in (403, 404):
            raise NotYet("ADS no longer has the job's file")
        file = http.as_file(reply)
        digest = hashlib.md5(usedforsecurity=False)
        while chunk := file.read(1 << 20):
            digest.update(chunk)
        if file.tell() != size or (checksum and digest.hexdigest() != str(checksum).lower().zfill(32)):
            raise ProviderError("ADS's file arrived cut short or damaged")
        file.seek(0)
        return file

    def cancel(self, job: str) -> None:
        with suppress(ProviderError), _explained(about_a_job=True):
            self._client.client.get_remote(job).delete()


def _announce(message: str, *_: object) -> None:
    log.info("ADS says: %s", redact(str(message)))


@contextmanager
def _explained(about_a_job: bool = False) -> Iterator[None]:
    with known_shape("ADS's reply"):
        try:
            yield
        except requests.HTTPError as error:
            assert error.response is not None
            raise _fault(error.response, about_a_job) from None
        except ProcessingFailedError as error:
            raise NotYet(f"ADS's job failed: {error}") from None
        except (LinkError, AssertionError) as error:
            raise ValueError(error) from None


def _fault(reply: requests.Response, about_a_job: bool) -> ProviderError:
    try:
        body = dict(reply.json())
    except (ValueError, TypeError):
        return ProviderError(http.complaint(reply))
    title, detail = str(body.get("title", "")), body.get("traceback") or body.get("detail") or ""
    if reply.status_code == 401:
        return Refused(f"ADS does not accept the token ({detail}): {TOKEN_ADVICE}")
    if "licence" in title:
        return Declined(f"the dataset's licence is not accepted; log in to ADS and accept it once: {detail}")
    if "cost limit" in title:
        return Declined(f"the request is too large for ADS, which has lowered its cost limit: {detail}")
    if reply.status_code == 400 or (about_a_job and reply.status_code in (403, 404)):
        return NotYet(f"ADS answered: {title}: {detail}")
    return ProviderError(http.complaint(reply))
