"""Heat beyond a model's experience.

Ozone climbs by about 5 µg/m³ a degree on hot afternoons. A model that has met few of them cannot
know that, and would miss its first heat wave, so this raises its forecast and its upper bound.
"""

from collections.abc import Sequence

import numpy as np

from ozoneops.columns import AHEAD, OZONE
from ozoneops.forecast.arrays import or_else
from ozoneops.forecast.panel import Floats, Panel

TEMPERATURE = AHEAD + "temperature_c"

_UGM3_A_DEGREE = 5
_WARM_C, _HOTTEST_C = 22.0, 36.0
# A temperature is familiar once this many hours, or this share of them, have been hotter.
_FAMILIAR_HOURS, _FAMILIAR_SHARE = 60, 0.12


def familiar_c(panels: Sequence[Panel], days: float) -> float:
    """The highest temperature that a fit on these panels knows well."""
    celsius = np.concatenate(
        [panel.latest(TEMPERATURE)[np.isfinite(panel.latest(OZONE))] for panel in panels]
    )
    celsius = celsius[np.isfinite(celsius)]
    hotter = min(_FAMILIAR_SHARE, _FAMILIAR_HOURS / (24 * days))
    return max(_WARM_C, float(np.quantile(celsius, 1 - hotter))) if len(celsius) else _WARM_C


def unforeseen(celsius: Floats, familiar_c: float, sun_lately: Floats) -> Floats:
    """[..., lead]: the ozone that unfamiliar heat may add. In the first hours the readings show it."""
    degrees = or_else(np.minimum(celsius, _HOTTEST_C) - familiar_c, 0).clip(0)
    unseen = 1 - np.float32(0.8) ** np.arange(1, celsius.shape[-1] + 1, dtype=np.float32)
    return _UGM3_A_DEGREE * degrees * np.minimum(sun_lately, 1) * unseen
