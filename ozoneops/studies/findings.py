"""What a study is given, and what it finds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd
from joblib import Parallel, delayed

from ozoneops.columns import UGM3_PER_PPB
from ozoneops.progress import Progress
from ozoneops.rules import RULES, Rule
from ozoneops.studies import GENERATIONS, RUNS

if TYPE_CHECKING:
    from ozoneops.studies.record import Record

UNITS = {"ugm3": ("µg/m³", 1.0), "ppb": ("ppb", UGM3_PER_PPB)}


@dataclass(frozen=True)
class Options:
    unit: str = "ugm3"
    rules: Sequence[Rule] = tuple(RULES.values())
    runs: int = RUNS
    generations: int = GENERATIONS

    @property
    def unit_label(self) -> str:
        return UNITS[self.unit][0]

    @property
    def ugm3_per_unit(self) -> float:
        return UNITS[self.unit][1]


@dataclass(frozen=True)
class Table:
    name: str  # tables of one name share a CSV file; an extract from another table has none
    title: str
    frame: pd.DataFrame
    note: str = ""
    shown: bool = True  # False for one that is too long for the page


@dataclass(frozen=True)
class Chart:
    title: str
    png: bytes


@dataclass
class Section:
    """About one station or one pair. A text says what could not be done, and why."""

    station: str
    title: str
    items: list[Table | Chart | str] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]


@dataclass(frozen=True)
class Study:
    title: str
    paper: str
    method: tuple[str, ...]
    run: Callable[[Sequence["Record"], Options, Progress], list[Section]]
    units: tuple[str, ...] = ("ugm3",)


def each_station(
    study: Callable[["Record", Options], Iterator[Table | Chart | str]],
    records: Sequence["Record"],
    options: Options,
    progress: Progress,
) -> list[Section]:
    """Side by side, on the caller's workers."""
    sections = []
    progress("stations", 0, len(records))
    for section in Parallel(return_as="generator")(
        delayed(_section)(study, each, options) for each in records
    ):
        sections.append(section)
        progress("stations", len(sections), len(records))
    return sections


def _section(study: Callable, record: "Record", options: Options) -> Section:
    return Section(record.station, record.title, list(study(record, options)))
