"""What the episode logic takes and gives. A level is a rule's `limit_ugm3`, and 0 is none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ozoneops.rules import Rule

Kind = Literal[
    "warning", "measured", "update", "no-data", "all-clear", "correction", "cancelled", "unwatched", "outlook"
]


class Reading(NamedTuple):
    """The mean of a rule's window that ends with `hour`."""

    station_id: int
    rule: str
    hour: int
    ugm3: float


class Spell(NamedTuple):
    """Consecutive hours in which a station exceeded a rule."""

    rule: Rule
    peak: Reading
    first_hour: int
    last_hour: int
    latest: bool  # no later hour is known

    @property
    def station_id(self) -> int:
        return self.peak.station_id

    @property
    def level(self) -> float:
        return self.rule.limit_ugm3


class Order(NamedTuple):
    """A warning that the operator issued or cancelled."""

    id: int
    action: str
    rule: str
    stations: frozenset[int]
    made_at: int
    ends_at: int
    reason: str


@dataclass(frozen=True, eq=False)
class Situation:
    """What is known now of one subscriber's stations, by that subscriber's rules and clock."""

    now: int
    rules: tuple[Rule, ...]  # lowest first
    stations: frozenset[int]
    likely: Mapping[Rule, frozenset[int]]  # only the rules that are likely somewhere, lowest first
    peak_hour: int  # when the last likely peak is expected
    unsettled: bool  # some probability is not yet well below its level, or some reading its limit
    doubted: bool  # an analyser has just gone wild
    spells: tuple[Spell, ...]
    seen_through: Mapping[int, int]  # each station's newest hour that every rule could judge
    blind: frozenset[int]  # the stations without current readings or without a current forecast
    withdrawn: frozenset[Reading]
    orders: tuple[Order, ...]
    news_from_hour: int  # an exceedance that ended before this is history
    quiet_below: float  # mail below this level has to wait
    daytime: bool
    morning_at: int  # when the daily update was last due

    @property
    def threat(self) -> Rule | None:
        """The highest rule that is likely."""
        return next(reversed(list(self.likely)), None)


@dataclass(frozen=True)
class Episode:
    """What one subscriber has been told, from the first mail to the last."""

    rule: str
    stations: frozenset[int]
    opened_at: int
    first_hour: int
    mailed_at: int
    predicted_level: float = 0
    measured_level: float = 0
    due_hour: int = 0  # readings must reach the announced peak before it can be called off
    peak: Reading | None = None
    cited: tuple[Reading, ...] = ()
    told: tuple[tuple[str, int], ...] = ()  # for each rule, the hour up to which exceedances are no news
    order_id: int = 0  # the newest order that it has heeded
    calm_since: int | None = None
    loss_told: bool = False
    resting_since: int | None = None  # only missing data keeps it open, and the subscriber knows
    closed_at: int | None = None
    outcome: str | None = None


class Notice(NamedTuple):
    """A message to write."""

    kind: Kind
    episode: Episode | None  # as it stands after this message
    news: Spell | None = None
    spells: tuple[Spell, ...] = ()
    rising: bool = False  # it also announces that a higher rule is likely
    orders: tuple[Order, ...] = ()
    withdrawn: tuple[Reading, ...] = ()


class Decision(NamedTuple):
    episodes: tuple[Episode, ...]  # those given, in their order, then a new one if one opened
    notices: tuple[tuple[int, Notice], ...]  # each with the position of its episode
    reason: str  # why there is nothing more to send
