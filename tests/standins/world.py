"""The made-up air that all stand-ins report on. An hour is a UTC timestamp of its start."""

from typing import NamedTuple

import numpy as np
import pandas as pd

HOUR = pd.Timedelta(hours=1)


class Place(NamedTuple):
    number: int  # at GIOŚ and OpenAQ
    gios: str
    eea: str
    name: str
    latitude: float
    longitude: float
    gases: tuple = ("O3", "NO2", "NO")


BELSK = Place(460, "MzBelsIGFPAN", "PL0014A", "Belsk Duży, IGF PAN", 51.835, 20.789)
GRANICA = Place(485, "MzGranicaKPN", "PL0128A", "Granica, KPN", 52.2, 20.6, ("O3",))
NO_OZONE = Place(470, "MzGrojec", "PL0700A", "Grójec", 51.86, 20.87, ("NO2",))
PORTO = Place(900, "", "PT01028", "Sobreiras-Lordelo do Ouro", 41.147, -8.659)
LIMA = Place(901, "", "", "Campo de Marte", -12.07, -77.043)


class World:
    def __init__(self, now):
        self.now = now
        self.places = [BELSK, GRANICA, NO_OZONE, PORTO, LIMA]
        self.history_days = 60
        self.special = {}  # (place number, hour) -> ozone, or None for a blank
        self.silent = set()  # place numbers

    def place(self, number):
        return next(place for place in self.places if place.number == number)

    def hours(self, days=None):
        """Those that have ended."""
        newest = pd.Timestamp(self.now).floor("h") - HOUR
        return pd.date_range(end=newest, periods=24 * (days or self.history_days), freq="h")

    def measured(self, place, gas, hours):
        values = (ozone(hours) + place.number % 7 if gas == "O3" else 140 / len(gas) ** 2 + hours.hour).round(
            1
        )
        readings = pd.Series(np.asarray(values, float), hours)
        for (number, hour), value in self.special.items():
            if number == place.number and gas == "O3" and hour in readings:
                readings[hour] = value
        return readings * np.nan if place.number in self.silent else readings


def ozone(times):
    hours = np.asarray(times.as_unit("s").asi8) / 3600
    return 70 + 30 * np.sin((hours - 7) * np.pi / 12) + 15 * np.sin(hours / 31) + 3 * np.sin(hours * 1.7)


def or_null(value):
    return None if np.isnan(value) else float(value)
