"""What a reviewer tells a tracker. Points are in the pixels of a camera's own footage, and frames count from 0."""

from dataclasses import dataclass
from typing import Literal

Point = tuple[float, float]


@dataclass(frozen=True)
class Pin:
    """This joint, which is any of the SHOWN_POINTS, shows here."""

    frame: int
    camera: str
    joint: str
    point: Point


@dataclass(frozen=True)
class Pointer:
    """The person to follow shows here."""

    frame: int
    camera: str
    point: Point


@dataclass(frozen=True)
class Swap:
    """Left and right are the wrong way round from `first` to `last`. For the `body`, it faces the wrong way."""

    first: int
    last: int
    limbs: Literal["arms", "legs", "body"]


@dataclass(frozen=True)
class BlindSpot:
    """Nothing within these corners of a convex region is to be believed, from `first` to `last`."""

    first: int
    last: int
    camera: str
    corners: tuple[Point, ...]


Correction = Pin | Pointer | Swap | BlindSpot
