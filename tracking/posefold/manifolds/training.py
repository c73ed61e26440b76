"""Learning an action's hierarchy of manifolds (HTLE; the thesis, section 5.2)."""

from pathlib import Path
from typing import Literal

import numpy as np

from posefold.arrays import Array
from posefold.body.heading import body_centred, usual_up
from posefold.body.kinematics import directions_of
from posefold.errors import InputError
from posefold.formats.labels import OTHER_ACTION, Label
from posefold.manifolds import tle, warping
from posefold.manifolds.action import ACTION_NAME, MOST_STYLES, PLACES, Action, Manifold
from posefold.manifolds.hierarchy import NODES, Node
from posefold.manifolds.rbf import RbfNetwork, squared_distances
from posefold.manifolds.traits import traits_of
from posefold.manifolds.trials import TRAINING_FPS, describe, load_trials

Kind = Literal["auto", "cyclic", "one-off"]
_RBF_UNITS, _TRIALS_A_STYLE = 24, 5
# The least RMS swing, in radians, of the liveliest bone.
_STILL = 0.03
# Fewer labelled ranges than this, cut in full motion, are more likely pieces of a cycle than a one-off action.
_FEWEST_LABELLED = 3
# A manifold is a curve; more frames than this only slow the eigenproblem.
_MOST_EMBEDDED_FRAMES = 12_000


def train(
    paths: list[Path], name: str, *, labels: list[Label] | None = None, mirror: bool = False, kind: Kind = "auto"
) -> Action:
    """Learn an action from motion files of any subjects and rates.

    With `kind` auto, motion that repeats is a cycle. Otherwise each labelled range, or each trial from rest to rest,
    is one performance of a one-off action.
    """
    if not ACTION_NAME.fullmatch(name) or name.casefold() == OTHER_ACTION:
        raise InputError(f"{name!r} cannot name an action. Use up to 60 letters, digits, spaces, - and _, not `other`.")
    trials = load_trials(paths, name, labels=labels, mirror=mirror)
    return train_on(trials, name, describe(paths), kind, labelled=labels is not None)


def train_on(trials: list[Array], name: str, source: str, kind: Kind, *, labelled: bool) -> Action:
    """From poses at TRAINING_FPS. An error names their `source`."""
    poses = [directions_of(trial) for trial in trials]
    if max(np.sqrt(trial.var(axis=0).sum(axis=1)).max() for trial in poses) < _STILL:
        raise InputError(f"{source}: the limbs do not move. Supply at least one whole repetition of the action.")
    features = [warping.motion_features(trial.reshape(len(trial), -1)) for trial in poses]
    repetition, cyclic = _typical_repetition(features, kind, labelled=labelled)
    if repetition is None:
        raise InputError(
            f"{source}: the motion neither repeats, nor starts and ends at rest. Supply at least one whole "
            "cycle (for gait, two steps), or set the kind to one-off."
        )
    phases = warping.align(features, repetition, cyclic=cyclic)
    return learn(name, trials, phases, cyclic=cyclic, seconds=len(repetition) / TRAINING_FPS)


def _typical_repetition(trials: list[Array], kind: Kind, *, labelled: bool) -> tuple[Array | None, bool]:
    """One cycle or one performance, of median length, and whether it is a cycle."""
    cycles, repeating_frames = [], 0
    for trial in trials if kind != "one-off" else []:
        cycle = warping.find_cycle(trial)
        # A punch also ends as it began, but at rest.
        if cycle is not None and (
            kind == "cyclic" or len(trial) > 1.5 * len(cycle) or not warping.rests_at_ends(trial)
        ):
            cycles.append(cycle)
            repeating_frames += len(trial)
    if cycles and (kind == "cyclic" or repeating_frames > 0.5 * sum(map(len, trials))):
        return _of_median_length(cycles), True
    if kind == "one-off" or (
        kind == "auto"
        and (
            (labelled and len(trials) >= _FEWEST_LABELLED) or 2 * sum(map(warping.rests_at_ends, trials)) >= len(trials)
        )
    ):
        return _of_median_length(trials), False
    return (_of_median_length(cycles) if cycles else None), True


def _of_median_length(trials: list[Array]) -> Array:
    return sorted(trials, key=len)[len(trials) // 2]


def learn(name: str, trials: list[Array], trial_phases: list[Array], *, cyclic: bool, seconds: float) -> Action:
    """From trials of poses (frames, 15, 3) and their phases.

    Every level takes its neighbours from the whole body's warping. A lone segment passes each angle twice a cycle,
    and would fold its ring flat; this way a place means the same moment on every manifold.
    """
    phases = np.concatenate(trial_phases)
    stretch_of_frame = np.repeat(np.arange(len(trials)), [len(trial) for trial in trials]) + np.isnan(phases).cumsum()
    used = np.flatnonzero(np.isfinite(phases))
    used = used[:: -(-len(used) // _MOST_EMBEDDED_FRAMES)]
    poses = np.concatenate([body_centred(trial, usual_up(trial), steady=True) for trial in trials])[used]
    directions, phases = directions_of(poses), phases[used]
    graphs = [
        tle.adjacent_pairs(stretch_of_frame[used]),
        tle.repetition_pairs(phases, cyclic=cyclic, rng=np.random.default_rng(0)),
    ]
    manifolds = {node.name: _manifold(node, directions, phases, graphs, cyclic) for node in NODES}
    places = np.rint(phases * (PLACES if cyclic else PLACES - 1)).astype(int) % PLACES
    spread = np.sqrt(((directions - manifolds["body"].directions[places]) ** 2).sum(axis=2).mean(axis=0))
    mean_poses = warping.mean_by_phase(poses.reshape(len(poses), -1), phases, PLACES, cyclic=cyclic)
    traits = np.concatenate([traits_of(trial, usual_up(trial), TRAINING_FPS) for trial in trials])[used]
    trial_of_frame = np.repeat(np.arange(len(trials)), [len(trial) for trial in trials])[used]
    styles = _styles(traits.reshape(len(used), -1), phases, places, trial_of_frame, cyclic)
    return Action(name, cyclic, seconds, spread, manifolds, mean_poses.reshape(PLACES, -1, 3), styles)


def _styles(traits: Array, phases: Array, places: Array, trial_of_frame: Array, cyclic: bool) -> Array:
    """The mean of a boxer's punch and a karateka's is neither, so a one-off action's performances are grouped."""
    from scipy.cluster.hierarchy import fclusterdata

    def by_place(values: Array, frames: Array | slice = slice(None)) -> Array:
        return warping.mean_by_phase(values[frames], phases[frames], PLACES, cyclic=cyclic)

    departures, (_, trial) = traits - by_place(traits)[places], np.unique(trial_of_frame, return_inverse=True)
    groups, count = np.zeros(len(traits)), min((int(trial.max()) + 1) // _TRIALS_A_STYLE, MOST_STYLES)
    if count > 1 and not cyclic:
        usual = [departures[trial == index].mean(axis=0) for index in range(trial.max() + 1)]
        groups = fclusterdata(usual, count, criterion="maxclust", method="ward")[trial]
    styles = []
    for frames in (groups == group for group in np.unique(groups)):
        means = by_place(traits, frames)
        # A few performances say little of one moment's own spread, so half of it is the whole action's.
        variances = (by_place((traits - means[places]) ** 2, frames) + (departures**2).mean(axis=0)) / 2
        styles.append([means, np.sqrt(variances)])
    return np.reshape(styles, (len(styles), 2, PLACES, -1, 3))


def _manifold(node: Node, directions: Array, phases: Array, graphs: list[Array], cyclic: bool) -> Manifold:
    poses = directions[:, list(node.bones)].reshape(len(directions), -1)
    points = tle.embed(poses, graphs)
    curve = warping.mean_by_phase(points, phases, PLACES, cyclic=cyclic)
    point_centres, pose_centres = (warping.mean_by_phase(v, phases, _RBF_UNITS, cyclic=cyclic) for v in (points, poses))
    point_width = 2.0 * np.linalg.norm(np.diff(point_centres, axis=0), axis=1).mean()
    pose_width = np.sqrt(squared_distances(pose_centres, pose_centres).mean() / 2) + 1e-3
    embed = RbfNetwork.fit(poses, points, centres=pose_centres, width=pose_width, ridge=1e-3)
    return Manifold(
        node,
        curve,
        embed,
        RbfNetwork.fit(points, poses, centres=point_centres, width=point_width, ridge=2e-4 if cyclic else 3e-3),
    )
