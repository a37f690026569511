"""Patterns of points laid on the Earth, by the navigator's formulas."""

import numpy as np
import polars as pl

KM = 6371.0088


def laid(east, north, latitude, longitude):
    """Where offsets in kilometres from a spot end up, with longitudes from -180 to 180."""
    angle, bearing, start = (
        np.hypot(east, north) / KM,
        np.arctan2(east, north),
        np.radians(latitude),
    )
    sine = np.sin(start) * np.cos(angle) + np.cos(start) * np.sin(angle) * np.cos(bearing)
    turn = np.arctan2(
        np.sin(bearing) * np.sin(angle) * np.cos(start), np.cos(angle) - np.sin(start) * sine
    )
    longitudes = (longitude + np.degrees(turn) + 180) % 360 - 180
    return pl.DataFrame({"lat": np.degrees(np.arcsin(sine)), "lon": longitudes})


def towns(latitude, longitude, rows=300, apart=10.0):
    """Three round towns, of which the first lies on the given spot, and each row's town."""
    rng = np.random.default_rng(0)
    town = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    offsets = apart * np.array([[0, 0], [1, 0], [-0.8, 0.7]])[town] + rng.normal(size=(rows, 2))
    return laid(*offsets.T, latitude, longitude), town


def haversines(frame):
    """The distance in kilometres between each pair of rows."""
    lat, lon = np.radians(frame.select("lat", "lon").to_numpy()).T
    half = np.sin((lat[:, None] - lat) / 2) ** 2
    half += np.cos(lat[:, None]) * np.cos(lat) * np.sin((lon[:, None] - lon) / 2) ** 2
    return 2 * KM * np.arcsin(np.sqrt(half))
