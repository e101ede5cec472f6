"""Distances between stations, their neighbours, and compact groups of them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_KM = 6371.0


def _on_sphere(latitude: ArrayLike, longitude: ArrayLike) -> NDArray[np.float64]:
    north, east = np.radians(latitude), np.radians(longitude)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)


def distances_km(
    latitude: ArrayLike, longitude: ArrayLike, to_latitude: ArrayLike, to_longitude: ArrayLike
) -> NDArray[np.float64]:
    """Great-circle distances from each of the first points (or one) to each of the second."""
    cosine = _on_sphere(latitude, longitude) @ _on_sphere(to_latitude, to_longitude).T
    return EARTH_RADIUS_KM * np.arccos(np.clip(cosine, -1, 1))


def neighbours(latitude: ArrayLike, longitude: ArrayLike, count: int, within_km: float) -> NDArray[np.int64]:
    """[station, count]: the positions of the nearest other stations, nearest first, then -1."""
    km = distances_km(latitude, longitude, latitude, longitude)
    np.fill_diagonal(km, np.inf)
    km = np.pad(km, ((0, 0), (0, count)), constant_values=np.inf)
    nearest = np.sort(np.argpartition(km, count - 1)[:, :count])
    nearest = np.take_along_axis(nearest, np.argsort(np.take_along_axis(km, nearest, 1), kind="stable"), 1)
    return np.where(np.take_along_axis(km, nearest, 1) <= within_km, nearest, -1)


def compact_groups(latitude: ArrayLike, longitude: ArrayLike, most: int) -> list[NDArray[np.int64]]:
    """Positions in groups of at most `most`, made by halving along the widest direction."""
    points = _on_sphere(latitude, longitude)

    def halve(group: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        if len(group) <= most:
            return [np.sort(group)]
        widest = np.ptp(points[group], axis=0).argmax()
        along = group[np.argsort(points[group, widest], kind="stable")]
        return halve(along[: len(along) // 2]) + halve(along[len(along) // 2 :])

    return halve(np.arange(len(points))) if len(points) else []
