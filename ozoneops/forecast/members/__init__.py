"""The forecasting methods. Each is one file with `fit` and `predict`, and one line here."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ozoneops.config.forecast import Forecasting
    from ozoneops.forecast.panel import Floats, Issues, Panel

# Numbers and text only, so that a stored fit outlives library upgrades and is never unpickled.
State = dict[str, "NDArray"]


class Member(Protocol):
    def fit(self, panel: "Panel", horizon: int, previous: State | None) -> State:
        """Learn from the panel. The state names its stations, which may differ at `predict`."""

    def predict(self, state: State, panel: "Panel", issues: "Issues", horizon: int) -> "Floats":
        """[issue, station, lead], NaN where the member has nothing to say."""

    def absences(self, state: State) -> dict[str, str]:
        """Why the member could not be fitted, by station."""


# Members that are fitted apart from the core, so that they never delay a forecast.
PAPERS = {
    "mlr3": "mlr:MLR3",
    "mlr6": "mlr:MLR6",
    "ann3": "ann:ANN3",
    "ann6": "ann:ANN6",
    "stl-hybrid": "stl_hybrid:STL_HYBRID",
    "regime-ann": "regime_ann:REGIME_ANN",
}
CHRONOS = {"chronos2": "chronos2:CHRONOS2"}
EXTRA_LOOKBACK_HOURS = 1024  # the most that one of them reads before an issue


def extra_names(settings: "Forecasting", stations: int) -> list[str]:
    return [*(PAPERS if settings.with_papers(stations) else ()), *(CHRONOS if settings.chronos else ())]


def extra_member(name: str, settings: "Forecasting") -> Member:
    member = resolve_name(f"{__name__}.{(PAPERS | CHRONOS)[name]}")
    return replace(member, search_days=settings.search_days) if hasattr(member, "search_days") else member
