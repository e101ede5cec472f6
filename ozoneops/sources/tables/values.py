"""A column's values in the project's units, without those that the table marks as missing or invalid."""

import re
from dataclasses import dataclass

import numpy as np

from ozoneops.columns import OZONE, POLLUTANTS
from ozoneops.errors import UsageError
from ozoneops.sources.tables import vocabulary as known
from ozoneops.sources.tables.layout import Layout, Measure
from ozoneops.sources.tables.numbers import read_numbers
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.sheet import CellError, Floats, Ints, Mask, distinct, plain, words

REFERENCE_KELVIN = 293
_NINES = (999, 999.9, 9999, 9999.9, 99999)


@dataclass(frozen=True)
class Values:
    numbers: Floats
    units: list[str]  # as the file has them
    invalid: int


def without_error_codes(numbers: Floats, quantity: str) -> Floats:
    can_be_999 = quantity in ("pressure_hpa", "radiation_wm2")
    return np.where((numbers <= -99) | np.isin(numbers, _NINES[2 * can_be_999 :]), np.nan, numbers)


class ValueReader:
    def __init__(self, layout: Layout, options: Options) -> None:
        self.layout, self.grid, self.options = layout, layout.grid, options
        self.missing = {plain(mark) for mark in options.missing}
        self.unknown_statuses: set[str] = set()  # of ozone values that were kept
        self._notes = {kind: self.grid.mentioning(kind) for kind in (known.UNIT, known.STATUS)}
        self._distinct: dict[int, tuple[Ints, list[str]]] = {}

    def has_unit(self, measure: Measure) -> bool:
        column = self._unit_column(measure)
        texts = [measure.unit_text, *([] if column is None else self._texts(column)[1])]
        return bool(self.options.unit or self.layout.portal.unit or any(map(known.gas_unit_in, texts)))

    def read(self, measure: Measure, rows: Ints) -> Values:
        """A `CellError` counts from the first of `rows`."""
        cells = self.grid.cells(measure.column)
        cells = cells if len(rows) == len(cells) else cells.take(rows)
        numbers = read_numbers(cells, self.missing, compass=measure.quantity == "wind_direction_deg")
        if not (self.options.live and measure.quantity == OZONE):
            numbers = without_error_codes(numbers, measure.quantity)
        invalid = self._invalid(measure, rows) & ~np.isnan(numbers)
        numbers[invalid] = np.nan
        column = self._unit_column(measure)
        position, texts = (None, [""]) if column is None else self._texts(column)
        units = []
        for at, text in enumerate(texts):
            here = ~np.isnan(numbers) & (True if position is None else position[rows] == at)
            if here.any():
                convert = self._gas if measure.quantity in POLLUTANTS else self._weather
                unit, factor, offset = convert(measure, text, numbers[here])
                if not unit:
                    raise CellError(
                        int(here.argmax()), f"the unit {f'{text!r} is unknown' if text else 'is not given'}"
                    )
                if (factor, offset) != (1, 0):
                    numbers[here] = (numbers[here] * factor + offset).round(5)
                units.append(unit)
        return Values(numbers, units, int(invalid.sum()))

    def _gas(self, measure: Measure, cell: str, _: Floats) -> tuple[str, float, float]:
        given, kelvin, origin = self.options.unit, self.options.reference_temperature, self.grid.sheet.origin
        stated = known.gas_unit_in(cell) or known.gas_unit_in(measure.unit_text)
        unknown = cell.strip() and self._beside(measure, known.UNIT) is not None
        unit = stated or given or (None if unknown else self.layout.portal.unit)
        if not unit:
            return "", 1, 0
        name, by_mass = known.GAS_UNIT_NAMES[unit], unit.endswith("m3")
        if measure.quantity == OZONE and given not in (None, unit):
            raise UsageError(f"{origin}: gives ozone in {name}, against --unit {given}; leave the option out")
        if measure.quantity == OZONE and kelvin and not by_mass:
            raise UsageError(f"{origin}: ozone in {name} has no reference temperature; leave the option out")
        factor = known.ugm3_per(unit, measure.quantity)
        if kelvin and by_mass:
            return f"{name} at {kelvin:.0f} K", factor * round(kelvin) / REFERENCE_KELVIN, 0
        return name, factor, 0

    def _weather(self, measure: Measure, cell: str, numbers: Floats) -> tuple[str, float, float]:
        quantity = measure.quantity
        if (
            quantity == "pressure_hpa"
        ):  # only one unit fits any air pressure, and files often name a wrong one
            typical = np.median(numbers)
            return next((("hPa", f, 0) for f in (1, 0.01, 10, 1000) if 500 < typical * f < 1100), ("", 1, 0))
        if quantity not in known.WEATHER_UNITS:
            is_fraction = quantity == "relative_humidity_pct" and len(numbers) > 23 and numbers.max() <= 1
            return "" if is_fraction else quantity, 1, 0
        said = words(f"{cell} {measure.unit_text} {self.layout.portal.weather_units.get(quantity, '')}")
        units = known.WEATHER_UNITS[quantity].items()
        return next(((quantity, *scale) for unit, scale in units if unit.search(said)), ("", 1, 0))

    def _invalid(self, measure: Measure, rows: Ints) -> Mask:
        column, portal = self._beside(measure, known.STATUS), self.layout.portal
        if column is None:
            if self.options.invalid and measure.quantity == OZONE:
                raise UsageError(f"{self.grid.sheet.origin}: has no status column for --invalid to apply to")
            return np.zeros(len(rows), bool)
        patterns = [known.INVALID.pattern, *(re.escape(plain(status)) for status in self.options.invalid)]
        patterns += [portal.invalid] if portal.invalid else []
        says_valid = "valid" in self.grid.said[column]
        voids = re.compile("|".join(patterns + [known.NOT_VALID.pattern] * says_valid))
        position, texts = self._texts(column)
        marks = [re.sub(r"[.,]0+$", "", plain(text)) for text in texts]
        void = np.array([bool(voids.fullmatch(mark)) for mark in marks])
        if measure.quantity == OZONE and not (portal.signs or says_valid or self.options.invalid):
            kept = (at for at in np.unique(position[rows]) if not void[at])
            self.unknown_statuses |= {texts[at] for at in kept if not known.SOUND.fullmatch(marks[at])}
        return void[position[rows]]

    def _unit_column(self, measure: Measure) -> int | None:
        """UK-AIR writes the unit into the status."""
        column = self._beside(measure, known.UNIT)
        if column is None and not known.gas_unit_in(measure.unit_text):
            return self._beside(measure, known.STATUS)
        return column

    def _beside(self, measure: Measure, kind: re.Pattern[str]) -> int | None:
        """A measure's unit or status column: known by its name, as the only one, or as the next."""
        names, columns = self.grid.names, self._notes[kind]
        own = [at for at in columns if known.QUANTITIES[measure.quantity].search(self.grid.said[at])]
        general = own or [at for at in columns if not known.names_a_quantity(names[at])]
        if len(general) == 1:
            return general[0]
        notes = {*self._notes[known.UNIT], *self._notes[known.STATUS]}
        following = [measure.column + 1] + [measure.column + 2] * (measure.column + 1 in notes)
        return next((at for at in following if at in general), None)

    def _texts(self, column: int) -> tuple[Ints, list[str]]:
        if column not in self._distinct:
            self._distinct[column] = distinct(self.grid.cells(column))
        return self._distinct[column]
