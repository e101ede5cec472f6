"""Tries each configured source and the mail server. It stores no data and sends no mail."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from sqlite3 import Error as SqliteError
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ozoneops.alerts.transport import check_server
from ozoneops.archive import Archive
from ozoneops.archive.stations import Site, active_sites, sync_stations
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.secrets import redact
from ozoneops.service.daemon.health import in_utc
from ozoneops.service.fetch.allowance import FETCH_SECONDS, overruns
from ozoneops.sources import folder
from ozoneops.sources.ads.client import Store
from ozoneops.sources.ads.products import Product, products_for
from ozoneops.sources.faults import Postponed, ProviderError, Refused
from ozoneops.sources.http import Access
from ozoneops.sources.ledger import Ledger
from ozoneops.sources.networks import open_network
from ozoneops.sources.open_meteo import OpenMeteo, cams_model
from ozoneops.sources.threads import work_through
from ozoneops.times import HOUR, from_hour, to_hour, to_seconds


class Finding(NamedTuple):
    what: str
    well: bool
    said: str


def examine(config: Config, now: datetime) -> Iterator[Finding]:
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary, "archive.db")
        with Archive(scratch) as archive:
            sync_stations(archive, config.stations)
            sites = active_sites(archive)
        ledger = Ledger(scratch)
        if config.archive_path.exists():
            yield (finding := _tried("archive", partial(_archive, config.archive_path)))
            # Beside the daemon, these requests count towards the same rate limits.
            ledger = Ledger(config.archive_path) if finding.well else ledger

        def access() -> Access:
            return Access(config, ledger, now, time.monotonic() + FETCH_SECONDS)

        yield from _stations(sites, access)
        yield from _runs_ahead(config, sites, access)
    yield from (Finding("rate limits", False, overrun) for overrun in overruns(config))
    yield _tried("mail", partial(_mail, config))


def _tried(what: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(what, True, check())
    except (OzoneopsError, OSError, SqliteError) as error:
        return Finding(what, False, redact(str(error)))


def _archive(path: Path) -> str:
    with Archive(path) as archive, archive.transaction():
        return f"{path} can be written"


def _stations(sites: list[Site], access: Callable[[], Access]) -> Iterator[Finding]:
    groups: dict[str, list[Site]] = defaultdict(list)
    for site in sites:
        kind = site.source.partition(":")[0]
        groups[site.source if kind == "folder" else kind].append(site)
    for name, some in groups.items():
        if name.startswith("folder:"):
            yield _tried(name, partial(_folder_observations, Path(name.removeprefix("folder:")), some))
        else:
            yield from _network(name, some, access())


def _network(name: str, sites: list[Site], access: Access) -> Iterator[Finding]:
    network = open_network(name, access)
    newest: list[int] = []
    faults: dict[str, str] = {}
    postponed: list[Postponed] = []

    def try_out(site: Site) -> None:
        if name in faults:
            return
        try:
            newest.append(network.newest_ozone_hour(site.source.partition(":")[2]))
        except Postponed as error:
            postponed.append(error)
        except ProviderError as error:
            faults[name if isinstance(error, Refused) else f"{site.station} ({site.source})"] = str(error)

    work_through(sites, try_out, network.threads)
    untried = f"{len(postponed)} not tried, as {postponed[0]}" if postponed else ""
    if newest:
        said = f"{len(newest)} of {len(sites)} stations report ozone, up to {in_utc(max(newest) * HOUR)}"
        yield Finding(name, True, "; ".join(filter(None, [said, untried])))
    elif untried:
        yield Finding(name, False, untried)
    yield from (Finding(what, False, said) for what, said in sorted(faults.items()))


def _folder_observations(path: Path, sites: list[Site]) -> str:
    frame = folder.read_observations(path)
    if absent := sorted({site.station for site in sites} - set(frame.station.unique())):
        raise OzoneopsError(f"it has no observations of {', '.join(absent)}; the ids must be the same there")
    return f"observations up to {in_utc(to_seconds(frame.time.max()))}"


def _runs_ahead(config: Config, sites: list[Site], access: Callable[[], Access]) -> Iterator[Finding]:
    for kind, source in (("weather", config.weather.source), ("cams", config.cams.source)):
        if source.kind == "folder":
            yield _tried(f"{kind} {source}", partial(_folder_runs, kind, Path(source.target), access().now))
    if config.weather.source.kind == "open-meteo":
        yield _tried("weather from Open-Meteo", partial(_weather, access(), sites[0]))
    if config.cams.source.kind in ("open-meteo", "ads"):
        for model, site in {cams_model(site): site for site in sites}.items():
            yield _tried(f"cams-{model} from Open-Meteo", partial(_ozone, access(), site))
    if config.cams.source.kind == "ads":
        datasets = {product.dataset: (product, some) for product, some in products_for(config, sites).items()}
        for dataset, (product, some) in datasets.items():
            yield _tried(f"ADS {dataset}", partial(_dataset, access(), product, some))


def _folder_runs(kind: str, path: Path, now: datetime) -> str:
    frame = (folder.read_weather if kind == "weather" else folder.read_cams)(path)
    if frame.empty or frame.time.max() < now:
        raise OzoneopsError(
            f"{path} has no {kind}.csv with hours to come; feed it, or set the source to none"
        )
    return f"hours up to {in_utc(to_seconds(frame.time.max()))}"


def _weather(access: Access, site: Site) -> str:
    client, hour = OpenMeteo(access), to_hour(access.now)
    client.weather([site], range(hour, hour + 24))
    client.past_weather([site], range(hour - 24, hour), range(1, 2))
    return "forecasts and past runs arrive"


def _ozone(access: Access, site: Site) -> str:
    OpenMeteo(access).ozone([site], range(to_hour(access.now), to_hour(access.now) + 24))
    return "forecasts arrive"


def _dataset(access: Access, product: Product, sites: list[Site]) -> str:
    """Only a submitted job shows whether the licence is accepted."""
    store = Store(access)
    run = from_hour(product.newest_run(access.now, product.promised) - product.every)
    store.cancel(store.submit(product.dataset, product.request(run, sites, product.models)))
    return "the token, the licence and the request are accepted"


def _mail(config: Config) -> str:
    if not (config.mail.host or config.mail.maildir):
        return "not set up, so nobody gets alerts"
    check_server(config.mail)
    return f"{config.mail.host or config.mail.maildir} is ready to take mail"
