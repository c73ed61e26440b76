"""Finding the pose in one scan, with nothing to go on."""

from collections.abc import Callable

import numpy as np

from posefold.arrays import Array
from posefold.body.kinematics import trunk_axes, with_lengths
from posefold.body.person import HEIGHT_RANGE_MM
from posefold.body.proportions import standing_pose
from posefold.body.skeleton import HEAD, LEFT_ANKLE, PELVIS, RIGHT_ANKLE, THORAX
from posefold.geometry.rotations import normalised, rotation_about
from posefold.perception.depth.scan import Scan
from posefold.trackers.search import Search

_HEADINGS, _PLACES_APART = 12, 16
_SETTLED = 6
# Front and back look alike in depth, and people mostly face the sensor.
_FACING_BONUS = 0.01
_TRUNK_HALF_DEPTH_MM = 70


def apparent_height(scan: Scan, up: Array) -> float:
    """Few stand quite straight, and the floor takes the soles."""
    return float(np.clip(np.ptp(scan.points @ up) * 1.03 + 40, *HEIGHT_RANGE_MM))


def plausibility(search: Search, scan: Scan) -> float:
    return search.value + _FACING_BONUS * float(
        normalised(scan.camera.centre - scan.centre) @ trunk_axes(search.pose)[0]
    )


def find_pose(search: Search, scan: Scan, up: Array, settle: Callable[[Search], None]) -> None:
    """Stand each action's poses in the scan, facing every way. The best of several headings are settled."""
    lengths, towards = search.body.lengths, normalised(scan.centre - scan.camera.centre)
    standing = standing_pose(lengths, np.zeros(3), up)
    axes = np.array(trunk_axes(standing))
    known = [with_lengths(action.poses[::_PLACES_APART] @ axes, lengths) for action in search.actions]
    poses = np.concatenate([standing[None], *known])
    poses -= poses[:, [PELVIS, PELVIS, THORAX, THORAX, HEAD, LEFT_ANKLE, RIGHT_ANKLE]].mean(axis=1, keepdims=True)
    middle = scan.centre + _TRUNK_HALF_DEPTH_MM * towards
    head_height = np.percentile(scan.points @ up, 99) - 100
    poses += up * (head_height - poses[:, HEAD] @ up - middle @ up)[:, None, None]
    starts = []
    for turn in rotation_about(up, np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS):
        values = search.evaluate(turned := poses @ turn.T + middle)
        starts.append((values.max(), turned[values.argmax()]))
    settled = []
    for index in sorted(range(_HEADINGS), key=lambda index: -starts[index][0])[:_SETTLED]:
        for _, pose in (starts[index], starts[(index + _HEADINGS // 2) % _HEADINGS]):
            search.adopt(pose)
            settle(search)
            settled.append((plausibility(search, scan), search.pose))
    search.adopt(max(settled, key=lambda entry: entry[0])[1])
