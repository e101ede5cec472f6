"""The forecasting methods. Each is one file with `fit` and `predict`, and one line here."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from numpy.typing import NDArray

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


# Fitted apart from the core members, so that they never delay a forecast. Name: (module, attribute).
EXTRA_MEMBERS = {
    "mlr3": ("mlr", "MLR3"),
    "mlr6": ("mlr", "MLR6"),
    "ann3": ("ann", "ANN3"),
    "ann6": ("ann", "ANN6"),
    "stl-hybrid": ("stl_hybrid", "STL_HYBRID"),
    "regime-ann": ("regime_ann", "REGIME_ANN"),
    "chronos2": ("chronos2", "CHRONOS2"),
}


def extra_member(name: str) -> Member:
    module, attribute = EXTRA_MEMBERS[name]
    return getattr(import_module(f"{__name__}.{module}"), attribute)
