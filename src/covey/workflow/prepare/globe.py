"""Geometry on the Earth, taken as a sphere. Angles are in degrees, and lengths in kilometres."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from covey.runtime.gate import Floats

# The mean radius. A sphere of this size is within 0.6% of the true distance anywhere.
RADIUS = 6371.0088
KM_PER_DEGREE = RADIUS * np.pi / 180

# Longitudes are written from -180 to 180, or from 0 to 360.
BOUNDS = {"latitude": (-90.0, 90.0), "longitude": (-180.0, 360.0)}


@dataclass(frozen=True)
class Spot:
    """A point on the Earth, and the view of other points from it."""

    latitude: float
    longitude: float

    @classmethod
    def amid(cls, latitudes: Floats, longitudes: Floats) -> Self:
        """The point above the centre of mass, whatever the order of the rows.

        >>> Spot.amid(np.array([-10.0, 10.0]), np.array([178.0, -174.0]))
        Spot(latitude=0.0, longitude=-178.0)
        """
        # Whole multiples of 2^-32 add up exactly.
        east, north, up = (
            int((part * 2.0**32).round().astype(np.int64).sum())
            for part in cls(0.0, 0.0).directions(latitudes, longitudes)
        )
        angles = np.degrees([np.arctan2(north, np.hypot(east, up)), np.arctan2(east, up)])
        return cls(*(angles.round(6) + 0.0).tolist())

    def directions(self, latitudes: Floats, longitudes: Floats) -> tuple[Floats, ...]:
        """The unit vector to each point, along east, north and up as they are here."""
        rise = np.radians(latitudes, dtype=np.float64)
        turn = np.radians(np.subtract(longitudes, self.longitude, dtype=np.float64))
        sine, cosine = np.sin(np.radians(self.latitude)), np.cos(np.radians(self.latitude))
        height, width = np.sin(rise), np.cos(rise)
        depth = width * np.cos(turn)
        return width * np.sin(turn), cosine * height - sine * depth, sine * height + cosine * depth

    def distances(self, latitudes: Floats, longitudes: Floats) -> Floats:
        """Along the ground."""
        east, north, up = self.directions(latitudes, longitudes)
        return RADIUS * np.arctan2(np.hypot(east, north), up)

    def flattened(self, latitudes: Floats, longitudes: Floats) -> tuple[Floats, Floats]:
        """East and north on the azimuthal equidistant projection about this spot."""
        east, north, up = self.directions(latitudes, longitudes)
        across = np.hypot(east, north)
        stretch = RADIUS * np.arctan2(across, up) / np.maximum(across, 1e-300)
        return east * stretch, north * stretch

    def in_space(self, latitudes: Floats, longitudes: Floats) -> tuple[Floats, ...]:
        """Three coordinates from this spot, in which a distance is a chord.

        Two axes slope, since one that points up would hardly vary across a town.
        """
        east, north, up = self.directions(latitudes, longitudes)
        sloped = RADIUS / np.sqrt(2)
        return RADIUS * east, sloped * (north + (up - 1)), sloped * (north - (up - 1))


def chord(distance: float) -> float:
    """The straight line between two points that are this far apart on the ground."""
    return float(2 * RADIUS * np.sin(min(distance / RADIUS, np.pi) / 2))


def on_ground(chords: Floats) -> Floats:
    """The inverse of `chord`."""
    return 2 * RADIUS * np.arcsin(np.minimum(chords / (2 * RADIUS), 1))


def within_bounds(values: Floats, angle: str) -> Floats:
    """The values, with NaN for those that no latitude, or no longitude, could be."""
    low, high = BOUNDS[angle]
    return np.where((values >= low) & (values <= high), values, np.nan)


def wrapped(longitudes: Floats, west: float) -> Floats:
    """The same meridians, numbered from `west` to 360 more.

    >>> wrapped(np.array([-178.0, 178.0, 182.0]), 0.0)
    array([182., 178., 182.])
    """
    turns = (longitudes < west).astype(np.float64) - (longitudes > west + 360)
    return longitudes + 360 * turns
