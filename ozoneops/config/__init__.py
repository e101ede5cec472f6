"""One validated TOML file."""

import tomllib
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator

from ozoneops.config.alerts import Alerting
from ozoneops.config.base import ConfigPath
from ozoneops.config.forecast import Forecasting
from ozoneops.config.service import Running
from ozoneops.config.sources import Sourcing, Station
from ozoneops.errors import UsageError

MOST_BYTES = 20_000_000
MOST_STATIONS = 5000


class Config(Sourcing, Alerting, Running):
    data_dir: ConfigPath = Path("var")
    stations: list[Station] = Field(min_length=1, max_length=MOST_STATIONS)
    forecast: Forecasting = Field(default_factory=Forecasting)

    @property
    def archive_path(self) -> Path:
        return self.data_dir / "archive.db"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ids = Counter(station.id for station in self.stations)
        if repeated := [name for name, count in ids.items() if count > 1]:
            raise ValueError(f"stations.id: {repeated[0]!r} is used twice; give each station its own id")
        self.forecast.check(len(ids))
        self.check_alerting(set(ids))
        return self


def load_config(path: Path) -> Config:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"{path}: larger than {MOST_BYTES // 10**6} MB, the limit for a configuration")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(
            f"{path}: {error.strerror}; name one with --config, or run `ozoneops init`"
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text, which TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    return checked_config(table, path.absolute().parent, str(path))


def checked_config(table: dict[str, Any], folder: Path, name: str) -> Config:
    """Validate a table whose paths are relative to `folder`. A fault is one line that starts with `name`."""
    try:
        return Config.model_validate(table, context={"folder": folder})
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and only the first says why.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise UsageError(f"{name}: {_explain(dict(first))}") from None


def _explain(fault: dict[str, Any]) -> str:
    place = fault["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if fault["type"] == "extra_forbidden":
        keys = _keys_beside(place)
        if close := get_close_matches(place[-1].lower(), keys, 1):
            return f"{key}: unknown key; did you mean {close[0]}?"
        return f"{key}: unknown key; remove it, or use one of {', '.join(keys)}"
    if fault["type"] == "missing":
        return f"{key}: missing; add it"
    if fault["type"] == "value_error":
        return ": ".join(filter(None, [key, str(fault["ctx"]["error"])]))
    found = "" if isinstance(fault["input"], dict | list) else f", not {fault['input']!r}"
    return f"{key}: {fault['msg'].removeprefix('Input ')}{found}"


def _keys_beside(place: tuple[int | str, ...]) -> list[str]:
    section: type[BaseModel] = Config
    for part in place[:-1]:
        if field := section.model_fields.get(str(part)):
            kinds = (field.annotation, *get_args(field.annotation))
            section = next(kind for kind in kinds if hasattr(kind, "model_fields"))  # type: ignore[assignment]
    return list(section.model_fields)
