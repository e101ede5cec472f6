"""Tables of errors, built up from any number of batches in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import ISSUED, P05, P95
from ozoneops.verify import fairmode
from ozoneops.verify.continuous import percent_error, potential_error, ratio
from ozoneops.verify.groups import Bins, Groups
from ozoneops.verify.intervals import interval_terms
from ozoneops.verify.pairs import Cases, Places
from ozoneops.verify.significance import compare_days
from ozoneops.verify.sums import ISSUED_SQUARED, SQUARED, SUMS, N, error_sums, scored_models, scores_of

Row = dict[str, Any]
SIGNIFICANCE = 0.05


class Scorecard:
    """Each model beside the issued forecast, on the hours that the model covered."""

    def __init__(self, models: list[str], groups: Groups, hours: range, horizon_hours: int = 24) -> None:
        self.models, self.groups, self.horizon_hours = models, groups, horizon_hours
        self.days = range(hours.start // 24, -(-hours.stop // 24))
        self.sums = np.zeros((len(groups), len(models), len(SUMS)))
        # For the test: each day's number of cases, and by how much the model's squared errors exceed ours.
        self.daily = np.zeros((2, len(groups) * len(self.days), len(models)), np.float32)
        self.relative: NDArray | None = None

    def add(self, cases: Cases) -> None:
        bins = Bins(self._keys(cases.places), ~np.isnan(cases.observed))
        self._add(bins.keys, error_sums(cases, self.models, bins))

    def add_days(self, station: NDArray, day: NDArray, sums: NDArray) -> None:
        """[row, model, sum] of whole days, which cannot be grouped by lead or hour."""
        places = Places(station, 24 * day, 24 * day, np.array(1))
        bins = Bins(self._keys(places), np.full(len(sums), True))
        self._add(bins.keys, bins.add(sums[bins.cells]))

    def add_relative(self, cases: Cases) -> None:
        """For d₂, RMSPE and MAPE. As d₂ needs the observed mean, this follows when all has been added."""
        if self.relative is None:
            self.relative = np.zeros((4, len(self.groups), len(self.models)))
        bins = Bins(self.groups.position(cases.places), ~np.isnan(cases.observed))
        observed = bins.take(cases.observed)
        level = ratio(self.sums[..., SUMS.index("observed")], self.sums[..., N])
        for at, name in scored_models(cases, self.models):
            forecast = bins.take(cases.series[name])
            percent = percent_error(forecast, observed)
            potential = potential_error(forecast, observed, level[bins.key_of_cell, at])
            for total, term in zip(
                self.relative, (potential, ~np.isnan(percent), percent**2, abs(percent)), strict=True
            ):
                total[bins.keys, at] += bins.add(np.nan_to_num(term))

    def rows(self) -> list[Row]:
        """In each group the issued forecast, then its rivals, the closest first."""
        scores = scores_of(self.sums)
        if self.relative is not None:
            potential, count, squared, absolute = self.relative
            scores["d2"] = 1 - ratio(self.sums[..., SQUARED], potential)
            scores["rmspe_pct"], scores["mape_pct"] = np.sqrt(ratio(squared, count)), ratio(absolute, count)
        n, ours = self.sums[..., N], self.models.index(ISSUED)
        cases, excess = self.daily.reshape(2, len(self.groups), len(self.days), len(self.models))
        rows = []
        for group in np.flatnonzero(n[:, ours]).tolist():
            rivals = [at for at in np.argsort(-scores["rmse_ratio"][group]) if n[group, at] and at != ours]
            for at in (ours, *rivals):
                test = compare_days(ratio(excess[group, :, at], cases[group, :, at]), self.horizon_hours)
                row = self.groups.head(group) | {"model": self.models[at], "n": round(n[group, at])}
                row["missed_share"] = np.nan if at == ours else float(1 - n[group, at] / n[group, ours])
                row |= {name: float(values[group, at]) for name, values in scores.items()}
                rows.append(row | {"p_value": test.p_value, "verdict": _verdict(*test)})
        return rows

    def _keys(self, places: Places) -> NDArray:
        return self.groups.position(places) * len(self.days) + places.hour // 24 - self.days.start

    def _add(self, keys: NDArray, sums: NDArray) -> None:
        self.daily[0, keys] += sums[..., N]
        self.daily[1, keys] += sums[..., SQUARED] - sums[..., ISSUED_SQUARED]
        groups = Bins(keys // len(self.days), np.full(len(keys), True))
        self.sums[groups.keys] += groups.add(sums)


def _verdict(statistic: float, p_value: float) -> str | None:
    """How the issued forecast stands against the rival."""
    if np.isnan(p_value):
        return None
    if p_value >= SIGNIFICANCE:
        return "unclear"
    return "better" if statistic > 0 else "worse"


class IntervalCard:
    """The issued forecast's 90% interval."""

    def __init__(self, groups: Groups) -> None:
        self.groups = groups
        self.sums: dict[str, NDArray] = {}

    def add(self, cases: Cases) -> None:
        low, high = cases.series[P05], cases.series[P95]
        bins = Bins(self.groups.position(cases.places), ~np.isnan(cases.observed + low + high))
        # At the precision of the interval's ends, so that a reading equal to one lies inside.
        observed = bins.take(cases.observed.astype(low.dtype))
        terms = {"n": np.ones(len(observed))} | interval_terms(bins.take(low), bins.take(high), observed)
        for name, term in terms.items():
            self.sums.setdefault(name, np.zeros(len(self.groups)))[bins.keys] += bins.add(term)

    def rows(self) -> list[Row]:
        n = self.sums.get("n", np.zeros(0))
        return [
            self.groups.head(group)
            | {name: float(total[group] / n[group]) for name, total in self.sums.items()}
            | {"n": round(n[group])}
            for group in np.flatnonzero(n).tolist()
        ]


class FairmodeCard:
    """FAIRMODE's forecast indicator for each station, or for the network."""

    def __init__(self, groups: Groups, stations: int, hours: range) -> None:
        self.groups = groups
        self.first_day = hours.start // 24
        self.observed = np.full((stations, -(-hours.stop // 24) - self.first_day), np.nan, np.float32)
        self.series: dict[str, NDArray] = {}

    def add(self, cases: Cases) -> None:
        wanted = ~np.isnan(cases.observed)
        station = np.broadcast_to(cases.places.station, wanted.shape)[wanted]
        day = cases.places.hour[wanted] // 24 - self.first_day
        self.observed[station, day] = cases.observed[wanted]
        for _, name in scored_models(cases, list(cases.series)):
            if name not in self.series:
                self.series[name] = np.full_like(self.observed, np.nan)
            self.series[name][station, day] = cases.series[name][wanted]

    def rows(self) -> list[Row]:
        scored = np.flatnonzero(~np.isnan(self.observed).all(axis=0))
        if not len(scored):
            return []
        persistence, fewest = self.series["persistence"], fairmode.LEAST_SHARE_OF_DAYS * (np.ptp(scored) + 1)
        rows: list[tuple[int, Row]] = []
        for name, forecast in self.series.items():
            days = np.sum(~np.isnan(forecast + self.observed + persistence), axis=1)
            enough = days >= fewest
            mqi, plain = np.where(
                enough, fairmode.forecast_indicator(forecast, self.observed, persistence), np.nan
            )
            if self.groups.by:
                for at in np.flatnonzero(days).tolist():
                    row = {"model": name, "days": int(days[at])} | _indicators(mqi[at], plain[at])
                    rows.append((at, self.groups.head(at) | row))
            elif days.any():
                row = {"model": name, "stations": int(enough.sum()), "days": int(days[enough].sum())}
                rows.append((0, row | _indicators(*map(fairmode.network_value, (mqi, plain)))))
        return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


def _indicators(mqi: float, plain: float) -> Row:
    passes = None if np.isnan(mqi) else "yes" if mqi <= 1 else "no"
    return {"mqi_f": float(mqi), "passes": passes, "persistence_ratio": float(plain)}
