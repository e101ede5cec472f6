import pytest

from ozoneops.service import clock
from ozoneops.service.fetch import fetching, finding, history, starting
from ozoneops.sources import http, ledger
from ozoneops.sources.networks import Network
from tests.standins import Providers
from tests.standins.live import FastClock, Live
from tests.support import utc


@pytest.fixture
def providers(monkeypatch):
    """The stand-ins, with their keys in the environment and their world's time on the service's clock."""
    standing_in = Providers(utc("2026-07-15 10:20"))
    monkeypatch.setenv("OZONEOPS_OPENAQ_KEY", standing_in.openaq.KEY)
    monkeypatch.setenv("OZONEOPS_ADS_TOKEN", standing_in.ads.TOKEN)
    for name in ("OZONEOPS_OPEN_METEO_KEY", "OZONEOPS_CONFIG", "CREDENTIALS_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(clock, "now", lambda: standing_in.world.now)
    monkeypatch.setattr(http, "BACKOFF_SECONDS", (0.01, 0.01))
    yield standing_in
    standing_in.close()


@pytest.fixture
def live(tmp_path, archive, providers):
    return Live(tmp_path, archive, providers)


@pytest.fixture
def fast_clock(monkeypatch, providers):
    """Waiting for a rate limit takes no time. With one thread, the clock never jumps during a request."""
    fast = FastClock()
    for module in (http, ledger, fetching, history, finding, starting):
        monkeypatch.setattr(module, "time", fast)
    monkeypatch.setattr(Network, "threads", 1)
    providers.api.clock = fast.time
    return fast


@pytest.fixture
def replies(shared):
    """Reads a reply that a provider really sent."""
    return lambda name: (shared / "providers" / "replies" / name).read_bytes()
