"""What tables call their columns, quantities and units. Names are matched as `sheet.words` gives them."""

import re
from functools import lru_cache

from ozoneops.columns import OZONE, UGM3_PER_PPB
from ozoneops.sources.tables.sheet import plain, words


def _any_word(names: str) -> re.Pattern[str]:
    return re.compile(rf"\b({names})\b")


QUANTITIES = {
    OZONE: _any_word("o3|o 3|o3(pp[bm]|ugm3)|ozon[eoi]?|otsoni|臭氧"),
    "no2_ugm3": _any_word(
        "no2|nitrogen dioxide|stickstoffdioxid|stikstofdioxide|dwutlenek azotu|dioxyde d azote"
        "|dioxido de (azoto|nitrogeno)|biossido di azoto"
    ),
    "no_ugm3": _any_word(
        "^no( (ug|mg|pp[bm]|ugm3)( n?m ?3)?)?$|nitric oxide|nitrogen monoxide|sti[c]?kstoff?monoxide?"
        "|tlenek azotu|monoxyde d azote|monoxido de (azoto|nitrogeno)"
    ),
    "temperature_c": _any_word("temp|temperature?|temperatura|temperatuur|lufttemperatur|^t( c| degc)?$"),
    "relative_humidity_pct": _any_word(
        "rh|humidity|relativehumidity|humedad|humidade|humidite|umidita|(luft)?feuchte|wilgotnosc"
    ),
    "wind_speed_ms": _any_word(
        "ws|wspm|wind ?speed|windgeschwindigkeit|windsnelheid|velocidad (del )?viento"
    ),
    "wind_direction_deg": _any_word("wd|wind ?dir(ection)?|windricht[ui]ng|direccion (del )?viento"),
    "radiation_wm2": _any_word("radiation|radiacion|radiacao|irradiance|globalstrahlung"),
    "precipitation_mm": _any_word("rain|rainfall|precip(itation|itacion|itacao)?|niederschlag|neerslag"),
    "pressure_hpa": _any_word("pres|press(ure|ion|ao)?|presion|luftdruck|luchtdruk|cisnienie"),
}
OTHER_POLLUTANT = _any_word(r"pm ?\d+( 5)?|so2|co2?|nox|h2s|nh3|c6h6|benzen[eo]?|feinstaub|particulate")
_NOT_AN_HOURS_MEASUREMENT = _any_word(
    r"(8|24) ?(h|hr|hour|g|stunden)|acht|mda8|daily|tagesmittel|rolling|running|gleitend|max(imum)?|minimum"
    r"|(?<!\d )min|std|sd|count|index|aqi|model(l?ed)?|forecast|uncertainty|nox|oxides"
    "|dew|gust|soil|indoor|internal|cabin|shelter|absolute|vapou?r|uv|net"
)

TIME = _any_word(
    r"\w*(date|datum|time|tijd|zeit)\w*|day|hour|data|dia|fecha|horario|tiempo|czas|godzina|heure|jour"
    "|giorno|ora|orario|tempo|inizio|fine|period[eo]?|instante|momento|start|begin|end|from|to|utc|gmt|local"
    "|ts|dt|(?<!senhora da )hora"  # Senhora da Hora is a station, and QualAr heads its times with that
)
START = _any_word(r"start\w*|begin\w*|from|von|debut|inicio|inizio|desde")
END = _any_word(r"end(e|ing|date|time)?|eind\w*|to|bis|fin|fine|fim|hasta")
YEAR, MONTH = re.compile("year|yyyy|yr|ano|jahr|rok|jaar"), re.compile("month|mes|monat|miesiac|maand")
DAY, MINUTE = re.compile("day|dd|dia|tag|dzien|dag"), re.compile("min(ute|uto)?")
HOUR = _any_word("hour|hr|hh|time|hora|stunde|uhrzeit|zeit|godzina|czas|uur|tijd|heure|ora")

_SITE = "(stations?|site|estacion|estacao|stacja|stazione|messstation)"
STATION = [  # the better name for a station comes first
    re.compile(_SITE),
    re.compile(f"{_SITE} ?(id|code|no|number)|kod stacji|sampling ?point( id)?"),
    re.compile(f"({_SITE}|location) ?(name|naam)|location"),
    re.compile("location ?id"),
]
LATITUDE, LONGITUDE = re.compile("lat(itude?)?"), re.compile("lon(g|gitude?)?|lng")
PARAMETER = re.compile("(parameter|(air )?pollutant)( name)?|component|species|variable|schadstoff|polluant")
VALUE = re.compile(
    r"(values?|conc(entration)?|(sample )?measurement|reading|(mess)?wert|valor|valeur|waarde)"
    r"( (in )?(ug ?m ?3|pp[bm]))?|ug ?m ?3|pp[bm]"
)
AVERAGING = re.compile("datentyp|agg(regation)? ?type|(averaging|sample) (time|period|duration)")
UNIT = _any_word("units?|eenheid|einheit|unidad|unidade|jednostka")
STATUS = _any_word("status|flags?|valid(ity)?|qc|(?<!air )quality|qualifier")
INVALID = re.compile(r"(invalid|suspect|reject|error|fault|calib|maint|operator|ung.ltig).*|inv|-\d+")
SOUND = re.compile("|ok|v|valid(ated)?|good|true|yes|verified|ratified|provisional|unverified")
NOT_VALID = re.compile(r"0|false|no?")  # in a column that is itself called "valid"

# Any two odd characters may be a µ, which is the first thing that a change of encoding breaks.
_PER_CUBIC_METRE = r"g(rams?|r)?[ ./_·]*(per )?(n?m(?![a-z])|cubic)"
GAS_UNITS = {
    "ugm3": re.compile(rf"((?<![a-z])(u|mc|micro)|[^\x00-\x7f]|\?){_PER_CUBIC_METRE}"),
    "mgm3": re.compile(rf"(?<![a-z])m{_PER_CUBIC_METRE}"),
    "ppb": re.compile("(?<![a-z])ppbv?(?![a-z])|parts per billion|nmol/mol"),
    "ppm": re.compile("(?<![a-z])ppmv?(?![a-z])|parts per million|umol/mol"),
}
GAS_UNIT_NAMES = {"ugm3": "µg/m³", "mgm3": "mg/m³", "ppb": "ppb", "ppm": "ppm"}
_GRAMS_PER_MOLE = {OZONE: 47.998, "no2_ugm3": 46.006, "no_ugm3": 30.006}

WEATHER_UNITS: dict[str, dict[re.Pattern[str], tuple[float, float]]] = {  # a factor, then an offset
    "temperature_c": {
        _any_word("(deg|o)?c|celsius"): (1, 0),
        _any_word("(deg|o)?f|fahrenheit"): (5 / 9, -160 / 9),
        _any_word("k|kelvin"): (1, -273.15),
    },
    "wind_speed_ms": {
        _any_word("m s|ms|mps"): (1, 0),
        _any_word("km ?h|kph"): (1 / 3.6, 0),
        _any_word("kn|kts?|knots"): (0.514444, 0),
        _any_word("mph"): (0.44704, 0),
    },
    "radiation_wm2": {_any_word("w ?m ?2"): (1, 0)},
    "precipitation_mm": {_any_word("mm"): (1, 0), _any_word("in$|inch(es)?"): (25.4, 0)},
}


@lru_cache(4096)
def quantity_in(name: str) -> str | None:
    """The quantity whose hourly values a column or a parameter of this name holds."""
    said = words(name)
    if _NOT_AN_HOURS_MEASUREMENT.search(said) or STATUS.search(said) or UNIT.search(said):
        return None
    return next((quantity for quantity, pattern in QUANTITIES.items() if pattern.search(said)), None)


def is_hourly(averaging: str) -> bool:
    """Whether an entry in a column that `AVERAGING` names allows a mean of an hour or less."""
    said = words(averaging)
    return not (_NOT_AN_HOURS_MEASUREMENT.search(said) or re.search(r"\bday|tages|month|year", said))


def names_a_quantity(text: str) -> bool:
    """Any at all, also one that is not imported."""
    return any(pattern.search(words(text)) for pattern in (OTHER_POLLUTANT, *QUANTITIES.values()))


def gas_unit_in(text: str) -> str | None:
    return next((unit for unit, pattern in GAS_UNITS.items() if pattern.search(plain(text))), None)


def ugm3_per(unit: str, gas: str) -> float:
    """At 293 K. `unit` is a key of `GAS_UNITS`."""
    per_ppb = UGM3_PER_PPB * _GRAMS_PER_MOLE[gas] / _GRAMS_PER_MOLE[OZONE]
    return {"ugm3": 1, "mgm3": 1000, "ppb": per_ppb, "ppm": 1000 * per_ppb}[unit]


def without_quantity(name: str, quantity: str) -> str:
    """What is left of `Belsk O3 (ppb)`: the station."""
    tokens = re.split(r"([\s_]+|(?<=\w)[-:.](?=[Oo]3|[Nn][Oo]))", re.sub(r"[(\[（].*?[)\]）]", "", name))
    kept = [token for token in tokens if quantity_in(token) != quantity and not gas_unit_in(token)]
    return "".join(kept).strip(" _-–:.,")
