"""A cyclic action as one camera sees it: maps from the torus of view and phase (Lee and Elgammal, section 2).

Both coordinates are in turns. The view is 0 facing the camera, and 0.25 facing the picture's right.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from posefold.arrays import Array
from posefold.body.skeleton import JOINTS, LEFT_ANKLE, RIGHT_ANKLE
from posefold.manifolds.action import PLACES, Action
from posefold.manifolds.rbf import RbfNetwork

BUILT_IN_FOLDER = Path(__file__).with_name("tori")
# How far the camera looks down on the person. Each has a map of its own.
ELEVATIONS_DEG = (0, 10, 20, 30, 40)
TABLE_VIEWS = 72
_UNITS_EACH_WAY = 18
_UNIT_WIDTH = 2 * np.pi / _UNITS_EACH_WAY
_JOINT_VALUES = 2 * len(JOINTS)


def grid(views: int, phases: int) -> Array:
    """Evenly spaced points, (views, phases, 2)."""
    return np.stack(np.meshgrid(np.arange(views) / views, np.arange(phases) / phases, indexing="ij"), axis=-1)


def _embedded(points: Array) -> Array:
    """The paper's g, but in four dimensions, where the torus is flat and its inside no tighter than its outside."""
    radians = 2 * np.pi * points.reshape(-1, 2)
    return np.concatenate([np.cos(radians), np.sin(radians)], axis=1)


_CENTRES = _embedded(grid(_UNITS_EACH_WAY, _UNITS_EACH_WAY))


def fit_map(points: Array, values: Array) -> Array:
    """The weights of an RBF network from points on the torus to any values."""
    return RbfNetwork.fit(_embedded(points), values, centres=_CENTRES, width=_UNIT_WIDTH, ridge=1e-6).weights


def map_at(weights: Array, points: Array) -> Array:
    return RbfNetwork(_CENTRES.astype("f4"), _UNIT_WIDTH, weights)(_embedded(points).astype("f4"))


def cycle_of(action: Action) -> Array:
    """The action's poses, from where the left foot is furthest ahead of the right: in gait, as it strikes."""
    lead = action.poses[:, LEFT_ANKLE, 0] - action.poses[:, RIGHT_ANKLE, 0]
    return np.roll(action.poses, -int(lead.argmax()), axis=0)


def poses_at(cycle: Array, phases: Array) -> Array:
    """The map from phase to pose."""
    places = phases * PLACES
    before = np.floor(places).astype(int)
    share = (places - before)[:, None, None]
    return (1 - share) * cycle[before % PLACES] + share * cycle[(before + 1) % PLACES]


@dataclass(eq=False)
class Torus:
    """A silhouette's distances are `mean` plus a sum of the rows of `basis`.

    `weights` is (elevations, units, values). It maps a point to the joints' offsets in the figure, the figure's
    height in millimetres, and then the silhouette's coefficients. `whitening` turns coefficients into features, in
    which people's builds, clothes and styles make differences of about 1 each way. `table` has the features at
    each of (elevations, TABLE_VIEWS, PLACES), so that a particle only looks its own up.
    """

    cycle: Array
    mean: Array
    basis: Array
    whitening: Array
    weights: Array
    table: Array = field(init=False)

    def __post_init__(self) -> None:
        weights = np.concatenate(self.weights[..., _JOINT_VALUES + 1 :] @ self.whitening, axis=1)
        values = map_at(weights, grid(TABLE_VIEWS, PLACES)).reshape(TABLE_VIEWS, PLACES, len(ELEVATIONS_DEG), -1)
        self.table = np.ascontiguousarray(values.transpose(2, 0, 1, 3), np.float32)

    def features(self, distances: list[Array]) -> Array:
        """Of figures' distances, a thousand at a time to spare the memory."""
        projection = self.basis.T @ self.whitening
        batches = (np.array(distances[first : first + 1000]) for first in range(0, len(distances), 1000))
        return np.concatenate([(batch.reshape(len(batch), -1) - self.mean) @ projection for batch in batches])

    def synthesise(self, elevation: int, points: Array) -> tuple[Array, Array]:
        """At each point, the joints' offsets (N, 15, 2) and the figure's flat distances."""
        values = map_at(self.weights[elevation], points).astype(np.float32)
        offsets, _, coefficients = np.split(values, [_JOINT_VALUES, _JOINT_VALUES + 1], axis=1)
        distances = (self.mean + coefficients @ self.basis).clip(-127, 127).astype(np.int8)
        return offsets.reshape(len(values), -1, 2), distances

    def heights_mm(self, elevation: int, points: Array) -> Array:
        return map_at(self.weights[elevation, :, _JOINT_VALUES], points)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype("f4") for name in ("cycle", "mean", "whitening", "weights")}
        np.savez_compressed(path, allow_pickle=False, basis=self.basis.astype("f2"), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            return cls(**{name: stored[name].astype("f4") for name in stored})
