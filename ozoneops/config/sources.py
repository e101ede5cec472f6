"""The stations, and where their observations, weather and CAMS forecasts come from."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, create_model

from ozoneops.config.base import ConfigPath, Section, ZoneName, beside_file


class NetworkEntry(NamedTuple):
    target: str  # what follows the colon in a station's source
    url: str
    credit: str
    home_page: str


# The client of each is `ozoneops.sources.networks.<name>.Client`. `init` asks them in this order.
NETWORKS = {
    "gios": NetworkEntry(
        "CODE",
        "https://api.gios.gov.pl/pjp-api/v1/rest",
        "Główny Inspektorat Ochrony Środowiska (GIOŚ)",
        "https://powietrze.gios.gov.pl/",
    ),
    "eea": NetworkEntry(
        "CODE",
        "https://eeadmz1-downloads-api-appservice.azurewebsites.net",
        "European Environment Agency (CC BY 4.0)",
        "https://www.eea.europa.eu/",
    ),
    "openaq": NetworkEntry(
        "ID", "https://api.openaq.org/v3", "OpenAQ and the stations' owners", "https://openaq.org/"
    ),
}
URLS = {name: network.url for name, network in NETWORKS.items()} | {
    "eea_stations": "https://discomap.eea.europa.eu/App/AQViewer/download",
    "open_meteo": "https://api.open-meteo.com/v1",
    "open_meteo_previous_runs": "https://previous-runs-api.open-meteo.com/v1",
    "open_meteo_air_quality": "https://air-quality-api.open-meteo.com/v1",
    "ads": "https://ads.atmosphere.copernicus.eu/api",
}


class Source(NamedTuple):
    """`gios:MzBelsIGFPAN` is the kind "gios" with the target "MzBelsIGFPAN"."""

    kind: str
    target: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.target}" if self.target else self.kind


def _one_of(*forms: str) -> BeforeValidator:
    takes_target = {form.partition(":")[0]: ":" in form for form in forms}

    def parse(text: Any, info: ValidationInfo) -> Source:
        kind, _, target = (part.strip() for part in str(text).partition(":"))
        if takes_target.get(kind) != bool(target):
            raise ValueError(f"{text!r} is not a source; write one of {', '.join(forms)}")
        return Source(kind, str(beside_file(Path(target), info)) if kind == "folder" else target)

    return BeforeValidator(parse)


def web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.username:
        raise ValueError("write a base address like https://example.org/api, with no login and no query")
    return text.rstrip("/")


_STATION_SOURCES = [f"{name}:{network.target}" for name, network in NETWORKS.items()]


class Station(Section):
    id: str = Field(min_length=1)
    name: str = Field(min_length=1)
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    timezone: ZoneName
    source: Annotated[Source, _one_of(*_STATION_SOURCES, "folder:PATH")]


class Observations(Section):
    openaq_key_file: ConfigPath | None = None
    # By country, or by country and dataset: {"IT" = "UTC+1", "FI.1" = "UTC+2"}.
    eea_clocks: dict[Annotated[str, Field(pattern=r"^[A-Z]{2}(\.[12])?$")], ZoneName] = {}


class Weather(Section):
    source: Annotated[Source, _one_of("open-meteo", "folder:PATH", "none")] = Source("open-meteo")
    key_file: ConfigPath | None = None


class Cams(Section):
    source: Annotated[Source, _one_of("open-meteo", "ads", "folder:PATH", "none")] = Source("open-meteo")
    token_file: ConfigPath | None = None
    mos: bool = True


class Limits(Section):
    """Requests a minute, in place of a provider's published limits."""

    gios: int | None = Field(default=None, ge=1)
    gios_lists: int | None = Field(default=None, ge=1)
    gios_archive: int | None = Field(default=None, ge=1)
    openaq: int | None = Field(default=None, ge=1)
    open_meteo: int | None = Field(default=None, ge=100)


_url_fields: dict[str, Any] = {
    name: (Annotated[str, AfterValidator(web_address)], url) for name, url in URLS.items()
}
Urls = create_model("Urls", __base__=Section, **_url_fields)


class Sourcing(Section):
    """The top-level tables that concern providers."""

    observations: Observations = Field(default_factory=Observations)
    weather: Weather = Field(default_factory=Weather)
    cams: Cams = Field(default_factory=Cams)
    limits: Limits = Field(default_factory=Limits)
    urls: Urls = Field(default_factory=Urls)  # type: ignore[valid-type]
