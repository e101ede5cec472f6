"""Small builders that many tests share."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
from click.testing import CliRunner

from ozoneops.cli import main
from ozoneops.config import Config
from ozoneops.forecast.panel import Issues
from ozoneops.forecast.result import Forecast
from ozoneops.times import to_seconds


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def cli(*arguments):
    """Run the command line in this process; the result has exit_code, stdout and stderr."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def station(name, position=0, /, **keys):
    """A station's table; neighbours lie about 11 km apart."""
    place = {"latitude": 52.0 + position / 10, "longitude": 21.0, "timezone": "Europe/Warsaw"}
    return {"id": name, "name": name.title(), "source": "folder:data", **place, **keys}


def make_config(folder, stations=("a",), **tables):
    """A configuration that reaches no provider, with its paths under `folder`."""
    listed = [station(each, at) if isinstance(each, str) else each for at, each in enumerate(stations)]
    table = {"stations": listed, "weather": {"source": "none"}, "cams": {"source": "none"}, **tables}
    return Config.model_validate(table, context={"folder": folder})


def hourly(station, first, **columns):
    """A tidy frame of consecutive hours: hourly("a", "2024-07-01 10:00", o3_ugm3=[80, 90])."""
    frame = pd.DataFrame(columns)
    return frame.assign(station=station, time=pd.date_range(first, periods=len(frame), freq="h", tz="UTC"))


def made_forecast(stations, made_at, ozone, probabilities=None, others=None):
    """One issue for `write_forecast`. Values broadcast over [station, lead], probabilities over [station]."""
    shape = (1, len(stations), 24)
    filled = lambda values, shape: np.broadcast_to(np.asarray(values, np.float32), shape)  # noqa: E731
    issued = filled(ozone, shape)
    series = {"ozoneops": issued, "p05": (issued - 20).clip(0), "p95": issued + 20}
    chances = dict.fromkeys(["eu-information", "eu-alert", "eu-target"], 0) | (probabilities or {})
    return Forecast(
        stations=list(stations),
        issues=Issues(np.array([to_seconds(made_at)])),
        series=series | {name: filled(values, shape) for name, values in (others or {}).items()},
        probabilities={rule: filled(chance, shape[:2]) for rule, chance in chances.items()},
        weights={},
        basis=np.full(shape[:2], "fitted"),
        calibrated=np.full(shape[:2], True),
        observation_age_hours=filled(0, shape[:2]),
        lacked={name: np.full(shape[:2], False) for name in ("observations", "weather", "cams")},
    )
