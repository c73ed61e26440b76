"""A learned action: one manifold for each node of the hierarchy, and its file."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_centred
from posefold.body.skeleton import JOINTS, Bone
from posefold.errors import InputError
from posefold.formats.npz import read_npz
from posefold.geometry.rotations import normalised
from posefold.manifolds.hierarchy import NODES, WHOLE_BODY, Node
from posefold.manifolds.rbf import RbfNetwork

FORMAT_VERSION = 2
PLACES, MOST_STYLES = 96, 4
BUILT_IN_FOLDER = Path(__file__).with_name("actions")
BUILT_IN_CYCLES = ("walk", "jog")
ACTION_NAME = re.compile(r"\w[\w -]{0,59}")
_UNPACKED_LIMIT_MB, _MOST_UNITS = 32, 1000


@dataclass(frozen=True, eq=False)
class Manifold:
    """One part's motion, as a curve in the plane through PLACES points that are evenly spaced in phase.

    `embed` is the thesis's phi, from the directions of the part's bones to the plane; `rebuild` is phi', back again.
    """

    node: Node
    curve: Array
    embed: RbfNetwork
    rebuild: RbfNetwork

    @cached_property
    def directions(self) -> Array:
        """The bones' directions at each place, (PLACES, 12, 3). Bones outside the part point up."""
        table = np.tile([0.0, 0.0, 1.0], (PLACES, len(Bone), 1))
        table[:, list(self.node.bones)] = normalised(self.rebuild(self.curve).reshape(PLACES, -1, 3))
        return table

    def points_of(self, directions: Array) -> Array:
        """Where poses' directions (N, 12, 3) lie in the plane."""
        return self.embed(directions[:, list(self.node.bones)].reshape(len(directions), -1))

    def point_of(self, directions: Array) -> Array:
        return self.points_of(directions[None])[0]

    def place_of(self, directions: Array) -> int:
        """The nearest place on the curve."""
        return int(((self.curve - self.point_of(directions)) ** 2).sum(axis=1).argmin())


@dataclass(frozen=True, eq=False)
class Action:
    """`seconds` is how long one repetition usually takes; `spread` is each bone's RMS angle from the manifold.

    `poses` is the performers' mean pose at each place, (PLACES, 15, 3): body-centred, with a steady heading.
    `traits` has the mean and the spread there of what names it, (styles, 2, PLACES, 11, 3), unless the file is older.
    """

    name: str
    cyclic: bool
    seconds: float
    spread: Array
    manifolds: dict[str, Manifold]
    poses: Array
    traits: Array | None

    @property
    def whole_body(self) -> Manifold:
        return self.manifolds[WHOLE_BODY.name]

    def wrap(self, places: Array) -> Array:
        """Indices for any whole places: round a ring, or held at the ends of an open curve."""
        return places % PLACES if self.cyclic else np.minimum(np.maximum(places, 0), PLACES - 1)

    def save(self, path: Path) -> None:
        arrays: dict[str, Array] = {"spread": self.spread, "poses": self.poses}
        arrays |= {} if self.traits is None else {"traits": self.traits}
        for name, manifold in self.manifolds.items():
            arrays[f"{name}.curve"] = manifold.curve
            for way, network in (("embed", manifold.embed), ("rebuild", manifold.rebuild)):
                arrays |= {f"{name}.{way}.{field}": np.asarray(value) for field, value in vars(network).items()}
        header = {"format_version": FORMAT_VERSION, "name": self.name, "cyclic": self.cyclic, "seconds": self.seconds}
        entries = {key: np.asarray(value) for key, value in header.items()}
        # As one record, since opening a hundred small arrays takes longer than tracking ten frames.
        entries["arrays"] = np.array(
            tuple(arrays.values()), [(key, "f4", array.shape) for key, array in arrays.items()]
        )
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **entries)


def built_in_actions() -> list[str]:
    return sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.npz"))


def load_action(name_or_file: str | Path) -> Action:
    """A built-in action by its name, or a file that `posefold train` wrote."""
    built_in = built_in_actions()
    path = BUILT_IN_FOLDER / f"{name_or_file}.npz" if name_or_file in built_in else Path(name_or_file)
    if not path.is_file():
        raise InputError(f"{path}: is neither a built-in action nor a file. Choose from {', '.join(built_in)}.")
    try:
        stored = read_npz(path, limit_mb=_UNPACKED_LIMIT_MB)
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: was written by a newer Posefold. Upgrade to read it.")
        return _unpacked({key: stored["arrays"][key] for key in stored["arrays"].dtype.names or ()} | stored)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path}: not a valid action file ({error}). Make it again with `posefold train`.") from error


def _unpacked(stored: dict[str, Array]) -> Action:
    def network(prefix: str) -> RbfNetwork:
        centres, weights = (stored[f"{prefix}.{field}"].astype(float) for field in ("centres", "weights"))
        if len(centres) > _MOST_UNITS:
            raise ValueError(f"a mapping has over {_MOST_UNITS} units")
        return RbfNetwork(centres, float(stored[f"{prefix}.width"]), weights)

    manifolds = {
        node.name: Manifold(
            node,
            stored[f"{node.name}.curve"].astype(float).reshape(PLACES, 2),
            network(f"{node.name}.embed"),
            network(f"{node.name}.rebuild"),
        )
        for node in NODES
    }
    spread = stored["spread"].astype(float).reshape(len(Bone))
    poses = stored["poses"] if "poses" in stored else _poses_of_an_average_adult(manifolds[WHOLE_BODY.name])
    poses = poses.astype(float).reshape(PLACES, len(JOINTS), 3)
    traits = stored["traits"].astype(float).reshape(-1, 2, PLACES, 11, 3)[:MOST_STYLES] if "traits" in stored else None
    header = str(stored["name"]), bool(stored["cyclic"]), float(stored["seconds"])
    action = Action(*header, spread, manifolds, poses, traits)
    # Kernels do not check what they are given, so both mappings are tried here.
    tried = [spread, poses.ravel(), np.ravel(0.0 if traits is None else traits)]
    tried += [manifold.point_of(manifold.directions.mean(axis=0)) for manifold in manifolds.values()]
    if not (ACTION_NAME.fullmatch(action.name) and action.seconds > 0 and np.isfinite(np.concatenate(tried)).all()):
        raise ValueError("its name or its numbers are damaged")
    return action


def _poses_of_an_average_adult(whole_body: Manifold) -> Array:
    """Format 1 holds the bones' directions alone."""
    from posefold.body.proportions import average_lengths, poses_from  # brings in numba

    return body_centred(poses_from(whole_body.directions, average_lengths(1720)), steady=True)
