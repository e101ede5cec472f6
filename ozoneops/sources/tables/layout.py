"""What each column of a table holds, and for which station."""

import re
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.errors import UsageError
from ozoneops.sources.tables import vocabulary as known
from ozoneops.sources.tables.grid import Grid
from ozoneops.sources.tables.numbers import NUMBER
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.portals import Portal, recognise
from ozoneops.sources.tables.sheet import Mask, distinct, plain, words
from ozoneops.sources.tables.sites import fact_about, title_as_station
from ozoneops.sources.tables.time_columns import Times, find_times

_COUNTER = re.compile("|no|nr|n|id|row|index|unnamed 0")


@dataclass(frozen=True)
class Measure:
    """One column of values, or in a table with a parameter column, the `rows` of it."""

    quantity: str
    column: int
    station: str = ""
    unit_text: str = ""
    rows: Mask | None = None


@dataclass
class Layout:
    grid: Grid
    portal: Portal
    times: Times
    station_columns: list[int]  # the first names the station
    measures: list[Measure] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)  # the parameters that the table names, if it does
    needs: list[str] = field(default_factory=list)  # options without which it cannot be read

    @property
    def ozone(self) -> list[Measure]:
        return [measure for measure in self.measures if measure.quantity == OZONE]


def find_layout(grid: Grid, options: Options) -> Layout:
    times = find_times(grid, options.time_columns)
    stations = [at for pattern in known.STATION for at in grid.called(pattern)]
    if options.station_column:
        stations = [grid.column(options.station_column, "--station-column")]
    time_name = grid.said[times.columns[0]] if len(times.columns) == 1 else ""
    could_be_station = bool(time_name) and not (
        known.TIME.search(time_name) or _COUNTER.fullmatch(time_name) or stations
    )
    rows = [*grid.above, grid.names, *grid.below, *grid.sample[:1]]
    portal = recognise("\n".join("|".join(map(words, row)) for row in rows), could_be_station)
    layout = Layout(grid, portal, times, stations)
    if not times.columns:
        layout.needs.append("--time-column NAME (once for each column that the time is spread over)")
    if portal.heading:
        _by_heading(layout, options)
    elif parameter := grid.called(known.PARAMETER):
        _by_parameter(layout, parameter[0], options)
    else:
        _by_name(layout, options)
    return layout


def _by_heading(layout: Layout, options: Options) -> None:
    grid = layout.grid
    if options.ozone_columns or options.other_columns or options.station_column:
        raise UsageError(
            f"{grid.sheet.origin}: a {layout.portal.name} says itself what its columns hold; "
            "leave out the options that name columns, and choose stations with --station"
        )
    for column, cells in enumerate(zip(*grid.above, grid.names, *grid.below, strict=True)):
        found = re.search(str(layout.portal.heading), "\n".join(filter(None, cells)), re.I | re.M)
        if found and column not in layout.times.all_columns:
            layout.holds.append(found["quantity"])
            if quantity := known.quantity_in(found["quantity"]):
                layout.measures.append(Measure(quantity, column, found["station"], found["unit"] or ""))


def _by_parameter(layout: Layout, parameter: int, options: Options) -> None:
    grid = layout.grid
    if options.other_columns:
        raise UsageError(f"{grid.sheet.origin}: --column does not apply, as each row names its parameter")
    columns = [grid.column(name, "--ozone-column") for name in options.ozone_columns]
    columns = columns or grid.called(known.VALUE)[:1]
    wide = not layout.station_columns and not set(columns) & set(grid.called(known.VALUE))
    columns = columns or _unexplained(layout)
    if len(columns) != 1 and not wide:
        layout.needs.append("--ozone-column NAME (the one column of values)")
    position, layout.holds = distinct(grid.cells(parameter))
    hourly, other_means = _hourly_rows(grid)
    for at, name in enumerate(layout.holds):
        quantity = layout.portal.parameters.get(plain(name)) or known.quantity_in(name)
        if quantity and (rows := (position == at) & hourly).any():
            for column in columns:
                station = grid.names[column] if wide else _one_station(layout, column)
                unit_text = f"{name} {_unit_text(grid, column)}"
                layout.measures.append(Measure(quantity, column, station, unit_text, rows))
    layout.holds += other_means


def _hourly_rows(grid: Grid) -> tuple[Mask, list[str]]:
    """Where each row names its kind of mean, those of an hour, and the names of the other kinds."""
    for column in grid.called(known.AVERAGING):
        position, kinds = distinct(grid.cells(column))
        hourly = np.array([known.is_hourly(kind) for kind in kinds], bool)
        return hourly[position], list(compress(kinds, ~hourly))
    return np.ones(len(grid.cells(0)), bool), []


def _by_name(layout: Layout, options: Options) -> None:
    grid = layout.grid
    given = {grid.column(name, "--column"): quantity for name, quantity in options.other_columns.items()}
    chosen = [grid.column(name, "--ozone-column") for name in options.ozone_columns]
    taken = {*layout.times.all_columns, *layout.station_columns, *given, *chosen}
    named = _named_quantities(grid, taken)
    ozone = chosen or [at for at in named if named[at] == OZONE] or _unnamed_ozone(layout, taken)
    measures = [
        *(Measure(OZONE, at, "", _unit_text(grid, at)) for at in ozone),
        *(Measure(quantity, at, "", quantity) for at, quantity in given.items()),
        *(Measure(named[at], at, "", _unit_text(grid, at)) for at in named if named[at] != OZONE),
    ]
    if len(ozone) > 1:
        stations = [_station_of_column(grid, measure) for measure in measures]
        own = set(stations[: len(ozone)])
        if layout.station_columns or "" in own or len(own) < len(ozone):
            layout.needs.append("--ozone-column NAME (several columns could be the ozone; name one)")
    else:
        stations = [_one_station(layout, measure.column) for measure in measures]
        if chosen and not known.names_a_quantity(grid.names[chosen[0]]) and not layout.station_columns:
            stations = [station or _station_of_column(grid, measures[0]) for station in stations]
        own = set(stations)
    first: dict[tuple[str, str], Measure] = {}  # of several columns for one thing at one station
    for measure, station in zip(measures, stations, strict=True):
        first.setdefault((station, measure.quantity), replace(measure, station=station))
    layout.measures = [measure for measure in first.values() if measure.station in own]


def _named_quantities(grid: Grid, taken: set[int]) -> dict[int, str]:
    """A column with the tidy layout's name for a quantity leaves no room for another."""
    named = {
        at: quantity
        for at, name in enumerate(grid.names)
        if at not in taken and (quantity := known.quantity_in(name)) and not _is_counter(grid, at)
    }
    exact = {quantity: at for at, quantity in named.items() if grid.said[at] == words(quantity)}
    return {at: quantity for at, quantity in named.items() if exact.get(quantity, at) == at}


def _unnamed_ozone(layout: Layout, taken: set[int]) -> list[int]:
    """A column called "value", or a column a station, in a table that names no other quantity."""
    grid = layout.grid
    texts = [
        grid.sheet.origin.rpartition("/")[2],
        *(cell for row in (*grid.above, *grid.below) for cell in row),
    ]
    mentioned = [text for text in texts if known.names_a_quantity(text)]
    names = [name for at, name in enumerate(grid.names) if not _is_counter(grid, at)]
    if any(map(known.names_a_quantity, names)):
        return []
    if mentioned and OZONE not in map(known.quantity_in, mentioned):
        layout.holds = mentioned
        return []
    columns = [at for at in _unexplained(layout) if at not in taken]
    if value := [at for at in grid.called(known.VALUE) if at in columns]:
        return value
    numeric = [at for at in columns if any(map(NUMBER.fullmatch, grid.examples(at)))]
    return columns if len(numeric) > (0 if mentioned else 1) and not layout.station_columns else []


def _unexplained(layout: Layout) -> list[int]:
    """Columns with no other part to play, which could hold values."""
    grid = layout.grid
    roles = {*layout.times.all_columns, *layout.station_columns, *grid.mentioning(known.UNIT)}
    roles |= {*grid.mentioning(known.STATUS), *grid.called(known.PARAMETER), *grid.called(_COUNTER)}
    roles |= {*grid.called(known.LATITUDE), *grid.called(known.LONGITUDE)}

    def is_prose(column: int) -> bool:
        cells = map(plain, grid.examples(column))
        prose = [cell for cell in cells if re.search(r"\d", cell) and not NUMBER.fullmatch(cell)]
        return 2 * len(prose) > len(grid.sample)

    roles |= {0} if _numbers_the_rows([grid.names[0], *grid.examples(0)]) else set()
    return [at for at in range(len(grid.names)) if at not in roles and not is_prose(at)]


def _numbers_the_rows(cells: list[str]) -> bool:
    """Saved with its index, a table under title lines has a row number even in its header."""
    return all(map(str.isdecimal, cells)) and set(np.diff(list(map(int, cells)))) == {1}


def _is_counter(grid: Grid, column: int) -> bool:
    """`No` numbers the rows more often than it is nitric oxide."""
    if grid.said[column] != "no":
        return False
    _, cells = distinct(grid.cells(column).slice(0, 500))
    numbers = [cell for cell in map(str.strip, cells) if cell.removesuffix(".0").isdecimal()]
    return len(numbers) >= 0.9 * min(500, len(grid.cells(column)))


def _unit_text(grid: Grid, column: int) -> str:
    own = " ".join([grid.names[column], *(row[column] for row in grid.below)])
    overall = fact_about(grid, column, known.UNIT)
    return f"{own} {overall}" if known.gas_unit_in(overall) and not known.gas_unit_in(own) else own


def _one_station(layout: Layout, column: int) -> str:
    """The name of the table's only station, where no column gives it."""
    grid = layout.grid
    if layout.station_columns:
        return ""
    if layout.portal.station_heads_times:
        return grid.names[layout.times.columns[0]]
    return fact_about(grid, column, *known.STATION) or title_as_station(grid.sheet.title)


def _station_of_column(grid: Grid, measure: Measure) -> str:
    name = grid.names[measure.column]
    own = "" if known.VALUE.fullmatch(words(name)) else known.without_quantity(name, measure.quantity)
    if known.quantity_in(own):  # a name of several words, such as "Nitric oxide"
        own = ""
    overhead = grid.above[-1][measure.column] if grid.above else ""
    return own or fact_about(grid, measure.column, *known.STATION) or overhead
