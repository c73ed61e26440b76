"""The least-squares equations of the continuous fit, in kernels.

The unknowns are a step along each of the pose's moves, then the body's `traits`: its bends, lengths and sizes.
Derivatives come from one small step in each, so the body's geometry is written only where it is defined.
"""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel
from posefold.body.contact import closest_approach, match_rays
from posefold.body.kinematics import BONES, bone_direction, trunk_axes, with_lengths
from posefold.body.limits import LIMITS, excesses
from posefold.body.proportions import LENGTH_OF_BONE, OWN_LENGTH
from posefold.body.shape import BENDS, CAPSULE_ENDS, FREE_SIZES, SPHERES, bent, place_spheres
from posefold.body.skeleton import Bone
from posefold.geometry.vectors import dot, minus, perpendiculars, row, to_axes

_JOINTS = 15
_FIRST_SIZE = BENDS + len(OWN_LENGTH)
_NECK = int(Bone.NECK)
_STEP = 0.5
_DIRECTION_WEIGHT = 1.3
_LIMIT_NOISE_MM = 8.0


class Terms(NamedTuple):
    """What the body is fitted to. Each noise is a standard deviation; misses beyond a reach fade away."""

    rays: Array
    ray_noise_mm: float
    keypoints: Array
    keypoint_noise_mm: float
    keypoint_reach_mm: float
    predicted: Array
    predicted_noise_mm: float
    directions: Array
    direction_noise: Array


@kernel
def unpacked(traits: Array, sizes: Array) -> tuple[Array, Array]:
    """The bones' lengths, and `sizes` with its free entries set."""
    lengths, resized = np.empty(BONES), sizes.copy()
    for bone in range(BONES):
        lengths[bone] = traits[BENDS + LENGTH_OF_BONE[bone]]
    for index in range(len(FREE_SIZES)):
        resized[FREE_SIZES[index, 0], FREE_SIZES[index, 1]] = traits[_FIRST_SIZE + index]
    return lengths, resized


@kernel
def stepped(pose: Array, traits: Array, sizes: Array, moves: Array, step: Array) -> tuple[Array, Array, Array]:
    """The pose, the traits and the spheres after a step, which may leave out the later traits."""
    moved, changed = pose.copy(), traits.copy()
    for unknown in range(len(step)):
        if unknown >= len(moves):
            changed[unknown - len(moves)] += step[unknown]
        elif step[unknown] != 0:
            for joint in range(_JOINTS):
                for axis in range(3):
                    moved[joint, axis] += step[unknown] * moves[unknown, joint, axis]
    lengths, resized = unpacked(changed, sizes)
    moved = with_lengths(moved.reshape(1, _JOINTS, 3), lengths)[0]
    spheres = np.empty((SPHERES, 4))
    place_spheres(moved, bent(resized, changed), spheres)
    return moved, changed, spheres


@kernel
def linearised(
    pose: Array, traits: Array, sizes: Array, moves: Array, unknowns: int, terms: Terms, ray_reach_mm: float
) -> tuple[Array, Array]:
    """Weighted residuals, and their Jacobian (unknowns, residuals)."""
    step = np.zeros(unknowns)
    pose, _, spheres = stepped(pose, traits, sizes, moves, step)
    on_joints = 2 * _JOINTS * len(terms.keypoints) + 3 * _JOINTS + 3 * BONES + LIMITS
    count = on_joints + terms.rays.shape[1]
    residuals, jacobian = np.empty(count), np.empty((unknowns, count))
    weights, after = np.empty(on_joints), np.empty(on_joints)
    _joint_residuals(pose, spheres, terms, residuals, weights)
    sphere_jacobian = np.empty((SPHERES, 4, unknowns))
    unused = np.empty(on_joints)
    for unknown in range(unknowns):
        step[unknown] = _STEP
        moved, _, moved_spheres = stepped(pose, traits, sizes, moves, step)
        step[unknown] = 0
        _joint_residuals(moved, moved_spheres, terms, after, unused)
        for index in range(on_joints):
            jacobian[unknown, index] = weights[index] * (after[index] - residuals[index]) / _STEP
        for sphere in range(SPHERES):
            for column in range(4):
                sphere_jacobian[sphere, column, unknown] = (
                    moved_spheres[sphere, column] - spheres[sphere, column]
                ) / _STEP
    for index in range(on_joints):
        residuals[index] *= weights[index]

    gaps, capsules = match_rays(terms.rays, spheres, CAPSULE_ENDS)
    for ray in range(len(gaps)):
        first, second = CAPSULE_ENDS[capsules[ray], 0], CAPSULE_ENDS[capsules[ray], 1]
        x, y, z, share = closest_approach(terms.rays, ray, spheres, first, second)
        distance = np.sqrt(x * x + y * y + z * z) + 1e-6
        weight = _fading(gaps[ray] ** 2, ray_reach_mm) / terms.ray_noise_mm
        residuals[on_joints + ray] = weight * gaps[ray]
        x, y, z = x / distance, y / distance, z / distance
        a, b = sphere_jacobian[first], sphere_jacobian[second]
        for k in range(unknowns):
            at_first = x * a[0, k] + y * a[1, k] + z * a[2, k] - a[3, k]
            at_second = x * b[0, k] + y * b[1, k] + z * b[2, k] - b[3, k]
            jacobian[k, on_joints + ray] = weight * (at_first + share * (at_second - at_first))
    return residuals, jacobian


@inner_kernel
def _fading(squared_miss: float, reach: float) -> float:
    """The root of a robust weight, between Cauchy's and Geman and McClure's."""
    root = 1 / np.sqrt(1 + squared_miss / (reach * reach))
    return root * np.sqrt(root)


@inner_kernel
def _joint_residuals(pose: Array, spheres: Array, terms: Terms, residuals: Array, weights: Array) -> None:
    at = 0
    for index in range(len(terms.keypoints)):
        sighting = terms.keypoints[index]
        for joint in range(_JOINTS):
            offset = minus(row(pose, joint), row(sighting, joint))
            across, other_across = perpendiculars((sighting[joint, 3], sighting[joint, 4], sighting[joint, 5]))
            residuals[at], residuals[at + 1] = dot(offset, across), dot(offset, other_across)
            fading = _fading(residuals[at] ** 2 + residuals[at + 1] ** 2, terms.keypoint_reach_mm)
            weights[at] = weights[at + 1] = np.sqrt(sighting[joint, 6]) * fading / terms.keypoint_noise_mm
            at += 2
    for joint in range(_JOINTS):
        residuals[at], residuals[at + 1], residuals[at + 2] = minus(row(pose, joint), row(terms.predicted, joint))
        weights[at] = weights[at + 1] = weights[at + 2] = 1 / terms.predicted_noise_mm
        at += 3
    axes = trunk_axes(pose)
    for bone in range(BONES):
        turn = minus(to_axes(axes, bone_direction(pose, bone)), row(terms.directions, bone))
        residuals[at], residuals[at + 1], residuals[at + 2] = turn
        # A limb or the head may do anything; the trunk may not, or it would slowly turn round inside its own outline.
        noise, letting_go = terms.direction_noise[bone], dot(turn, turn) if bone >= _NECK else 0.0
        weights[at] = weights[at + 1] = weights[at + 2] = _DIRECTION_WEIGHT / np.sqrt(noise * noise + letting_go)
        at += 3
    excesses(pose, spheres, residuals[at:])
    weights[at:] = 1 / _LIMIT_NOISE_MM
