"""Which station each name in an imported file stands for. An import never makes a station."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from ozoneops.config.sources import Station
from ozoneops.errors import UsageError
from ozoneops.geography import distances_km
from ozoneops.sources.tables.sheet import some, words
from ozoneops.sources.tables.sites import Place

SAME_SITE_KM = 0.25
ANOTHER_SITE_KM = 25


def match_stations(
    found: Mapping[str, Place], asked: Sequence[str], configured: Sequence[Station] | None
) -> dict[str, str]:
    """From names in the files to ids. `asked` holds the --station options; None configured keeps any name."""
    named = {name: place for name, place in found.items() if name}
    matched = {name: name for name in named} if configured is None else _recognised(named, configured)
    pairs = [each for each in asked if each.rfind("=") > 0 and not _called(named, each)]
    if ids := [each for each in asked if each not in pairs]:
        matched = _chosen(named, matched, ids)
    if "" in found:
        if len(ids) != 1:
            raise UsageError("a table does not name its station; give it with one --station ID")
        matched[""] = ids[0]
    for pair in pairs:
        name, _, station = (part.strip() for part in pair.rpartition("="))
        if not station or not (names := _called(named, name)):
            raise UsageError(f"--station {pair!r}: write NAME=ID, with a NAME out of {some(list(named))}")
        matched |= dict.fromkeys(names, station)
    if configured is not None:
        _check_configured(named, matched, configured)
    return matched


def _called(named: Mapping[str, Place], name: str) -> list[str]:
    if name in named:
        return [name]
    return [each for each, place in named.items() if words(name) in map(words, (each, *place.aliases))]


def _chosen(named: Mapping[str, Place], matched: Mapping[str, str], ids: list[str]) -> dict[str, str]:
    """An id picks one of several stations, and renames an only one."""
    chosen: dict[str, str] = {}
    for station in ids:
        names = [name for name in matched if matched[name] == station] or _called(named, station)
        if not names and (len(named) > 1 or len(ids) > 1):
            raise UsageError(
                f"--station {station!r} is none of the stations in the files: {some(list(named))}; "
                f"name one of those, or write --station NAME={station}"
            )
        chosen |= dict.fromkeys(names or named, station)
    return chosen


def _recognised(named: Mapping[str, Place], configured: Sequence[Station]) -> dict[str, str]:
    """By id, by the code in the source, by name, and last by position."""
    codes = {station.id: station.source.target for station in configured if station.source.kind != "folder"}
    indexes: list[dict[str, list[Station]]] = [{}, {}, {}, {}]
    for station in configured:
        keys = (station.id, words(station.id), words(codes.get(station.id, "")), words(station.name))
        for index, key in zip(indexes, keys, strict=True):
            index.setdefault(key, []).append(station)
    matched = {}
    for name, place in named.items():
        keys_of_name = [name, *map(words, (name, *place.aliases))]
        if "/" in name:  # an EEA sampling point, which in many countries holds the station's code
            keys_of_name += [word for word in words(name).split() if len(word) == 7]
        candidates = (index.get(key, []) for index in indexes for key in keys_of_name if key)
        only = next((stations[0] for stations in candidates if len(stations) == 1), None)
        if only and (km_apart(place, [only]) or [0])[0] <= ANOTHER_SITE_KM:
            matched[name] = only.id
    return (
        _at_the_same_site(named, [s for s in configured if s.id not in matched.values()], matched) | matched
    )


def _at_the_same_site(
    named: Mapping[str, Place], free: list[Station], matched: dict[str, str]
) -> dict[str, str]:
    pairs = [
        (name, station.id)
        for name, place in named.items()
        if name not in matched
        for station, km in zip(free, km_apart(place, free), strict=False)
        if km <= SAME_SITE_KM
    ]
    names, ids = [name for name, _ in pairs], [station for _, station in pairs]
    return {name: station for name, station in pairs if names.count(name) == ids.count(station) == 1}


def km_apart(place: Place, stations: Sequence[Station]) -> list[float]:
    """Empty if the file gives no position."""
    if not place.position:
        return []
    latitudes, longitudes = [each.latitude for each in stations], [each.longitude for each in stations]
    return distances_km(*place.position, latitudes, longitudes).tolist()


def _check_configured(
    named: Mapping[str, Place], matched: dict[str, str], configured: Sequence[Station]
) -> None:
    ids = [station.id for station in configured]
    if unknown := sorted(set(matched.values()) - set(ids)):
        close = get_close_matches(unknown[0], ids, 1)
        advice = f"did you mean {close[0]!r}?" if close else f"it has {some(ids, 10)}"
        raise UsageError(f"--station: the configuration has no station {unknown[0]!r}; {advice}")
    if not matched:
        raise UsageError(
            f"no configured station matches {some(list(named), 10)} by id, code, name or position; "
            f"say which it is with --station {'ID' if len(named) == 1 else 'NAME=ID'} "
            f"(one of {some(ids, 10)}), or add it to the configuration first"
        )
