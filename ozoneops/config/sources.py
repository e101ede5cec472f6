"""The stations, and where their observations, weather and CAMS forecasts come from."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, ValidationInfo

from ozoneops.config.base import Section, ZoneName, beside_file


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


class Station(Section):
    id: str = Field(min_length=1)
    name: str = Field(min_length=1)
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    timezone: ZoneName
    source: Annotated[Source, _one_of("gios:CODE", "eea:CODE", "openaq:ID", "folder:PATH")]


class Weather(Section):
    source: Annotated[Source, _one_of("open-meteo", "folder:PATH", "none")] = Source("open-meteo")


class Cams(Section):
    source: Annotated[Source, _one_of("open-meteo", "ads", "folder:PATH", "none")] = Source("open-meteo")


class Urls(Section):
    gios: str = "https://api.gios.gov.pl/pjp-api/v1/rest"
