"""Issued forecasts. Once written they never change."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from ozoneops import __version__
from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, add_hours, listed, numbers
from ozoneops.archive.packing import pack, unpack
from ozoneops.archive.stations import Site, read_sites
from ozoneops.archive.tidy import positions_of
from ozoneops.columns import ISSUED
from ozoneops.forecast.panel import Floats, Ints, Issues
from ozoneops.forecast.result import Forecast
from ozoneops.rules import Rule

LACKS = ("observations", "weather", "cams")
_NEWEST_RUN = """(SELECT id FROM runs WHERE kind = '{}' AND run_at <= :known_at AND available_at <= :known_at
    ORDER BY run_at DESC, id DESC LIMIT 1)"""


def newest_issue(archive: Archive, at: int) -> int | None:
    """The hour of the newest issue that had been made by the second `at`."""
    return archive.value("SELECT max(hour) FROM issues WHERE hour <= ?/3600 AND known_at <= ?", [at, at])


def has_issue(archive: Archive, hour: int) -> bool:
    return archive.value("SELECT 1 FROM issues WHERE hour = ?", [hour]) is not None


def write_forecast(archive: Archive, forecast: Forecast, rules: Sequence[Rule], fit_id: int | None) -> None:
    issues, stations, horizon = forecast.series[ISSUED].shape
    hours = forecast.issues.hours
    each_hour = np.repeat(hours, stations).tolist()
    each_station = [site.id for site in read_sites(archive, forecast.stations)] * issues
    series = {name: values for name, values in forecast.series.items() if not np.isnan(values).all()}
    with archive.transaction():
        write = archive.connection.executemany
        add_hours(archive, np.unique(hours[:, None] + np.arange(horizon)))
        write(
            f"""INSERT INTO issues VALUES (:known_at / 3600, :known_at, :horizon, :version, :fit_id,
                {_NEWEST_RUN.format("cams")}, {_NEWEST_RUN.format("weather")})""",
            (
                {"known_at": known_at, "horizon": horizon, "version": __version__, "fit_id": fit_id}
                for known_at in forecast.issues.known_at.tolist()
            ),
        )
        slots = numbers(archive, "models", [*series, *forecast.weights])
        tenths = np.full((issues * stations, len(slots), horizon), np.nan, np.float32)
        for name, values in series.items():
            tenths[:, slots[name]] = 10 * values.reshape(-1, horizon)
        write(
            "INSERT INTO station_forecasts VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?)",
            zip(
                each_hour,
                each_station,
                forecast.basis.ravel().tolist(),
                forecast.calibrated.ravel().tolist(),
                np.floor(forecast.observation_age_hours).ravel().tolist(),
                _lacks_in_words(forecast),
                pack(tenths.reshape(issues * stations, -1)),
                strict=True,
            ),
        )
        for name, shares in forecast.weights.items():
            counts = (shares >= 0.005).any(axis=1)
            rows = zip(hours[counts].tolist(), repeat(slots[name]), pack(100 * shares[counts]))
            write("INSERT INTO issue_weights VALUES (?, ?, ?)", rows)
        rule_ids = numbers(archive, "rule_names", [rule.name for rule in rules])
        for rule in rules:
            chance = np.rint(10_000 * forecast.probabilities[rule.name].ravel()).astype(int)
            warned = (chance >= round(10_000 * rule.warn_at)).tolist()
            write(
                "INSERT INTO probabilities VALUES (?, ?, ?, ?, ?)",
                zip(each_hour, each_station, repeat(rule_ids[rule.name]), chance.tolist(), warned),
            )


def _lacks_in_words(forecast: Forecast) -> list[str]:
    words = np.array("")
    for name in LACKS:
        words = np.strings.add(words, np.where(forecast.lacked[name].ravel(), f"{name} ", ""))
    return np.strings.rstrip(words).tolist()


def read_forecast(archive: Archive, sites: list[Site], hours: range) -> Forecast:
    """The issues made in `hours`. Where a station had none, its series are NaN and its basis is ""."""
    span = [hours.start, hours.stop]
    chosen = f"hour IN (SELECT hour FROM issues WHERE hour >= ? AND hour < ?) AND station_id {IN_LIST}"
    choice = [*span, listed(site.id for site in sites)]
    with archive.snapshot():
        read = archive.connection.execute
        heads = read("SELECT known_at, horizon FROM issues WHERE hour >= ? AND hour < ? ORDER BY hour", span)
        known_at, horizons = np.array(heads.fetchall(), np.int64).reshape(-1, 2).T
        rows = np.array(read(f"SELECT * FROM station_forecasts WHERE {chosen}", choice).fetchall(), object)
        chances = np.array(read(f"SELECT * FROM probabilities WHERE {chosen}", choice).fetchall(), np.int64)
        weights = read("SELECT * FROM issue_weights WHERE hour >= ? AND hour < ?", span).fetchall()
        slots, rule_ids = numbers(archive, "models"), numbers(archive, "rule_names")
    issues, rows, chances = Issues(known_at), rows.reshape(-1, 7), chances.reshape(-1, 5)
    horizon = int(horizons.max(initial=24))

    def places(table: np.ndarray) -> tuple[Ints, Ints]:
        hour, station_id = table[:, :2].astype(np.int64).T
        return np.searchsorted(issues.hours, hour), positions_of(sites, station_id)

    def spread(where: tuple[Ints, Ints], values: np.ndarray, absent: object) -> np.ndarray:
        grid = np.full((len(issues), len(sites), *values.shape[1:]), absent, values.dtype)
        grid[where] = values
        return grid

    at = places(rows)
    ozone = spread(at, _unpack_models(rows[:, 6], horizons[at[0]], len(slots), horizon), np.nan)
    present = ~np.isnan(ozone).all(axis=(0, 1, 3))
    by_rule = {name: chances[chances[:, 2] == number] for name, number in rule_ids.items()}
    return Forecast(
        stations=[site.station for site in sites],
        issues=issues,
        series={name: ozone[:, :, slot] for name, slot in slots.items() if present[slot] or slot <= 2},
        probabilities={
            name: spread(places(table), (table[:, 3] / 10_000).astype(np.float32), np.nan)
            for name, table in by_rule.items()
        },
        weights=_unpack_weights(weights, issues, slots, horizon),
        basis=spread(at, rows[:, 2].astype(str), ""),
        calibrated=spread(at, rows[:, 3].astype(bool), False),
        observation_age_hours=spread(at, rows[:, 4].astype(np.float32), np.nan),
        lacked={
            name: spread(at, np.strings.find(rows[:, 5].astype(str), name) >= 0, False) for name in LACKS
        },
    )


def _unpack_models(texts: np.ndarray, horizons: Ints, slots: int, longest: int) -> Floats:
    """[row, slot, lead]. The horizon is a setting, so it may differ from row to row."""
    ozone = np.full((len(texts), slots, longest), np.nan, np.float32)
    for horizon in np.unique(horizons):
        tenths = unpack(texts[horizons == horizon].tolist(), slots * horizon)
        ozone[horizons == horizon, :, :horizon] = tenths.reshape(-1, slots, horizon) / 10
    return ozone


def _unpack_weights(
    rows: list[tuple], issues: Issues, slots: dict[str, int], horizon: int
) -> dict[str, Floats]:
    hours, used, texts = zip(*rows, strict=True) if rows else ((), (), ())
    shares = np.zeros((len(slots), len(issues), horizon), np.float32)
    shares[list(used), np.searchsorted(issues.hours, hours)] = unpack(texts, horizon) / 100
    return {name: shares[slot] for name, slot in slots.items() if shares[slot].any()}
