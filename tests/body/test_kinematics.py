import numpy as np
from hypothesis import given

from helpers import random_rotation, rngs
from posefold.body.contact import capsule_gaps, pack_segments
from posefold.body.kinematics import BONES, directions_of, with_directions, with_lengths
from posefold.body.skeleton import MIRROR_BONE, Bone, bone_vectors, mirrored
from posefold.demo.motion import demo_body


@given(rng=rngs)
def test_directions_ignore_place_heading_and_size(truth, rng):
    moved = rng.uniform(0.5, 2) * truth.joints @ random_rotation(rng).T + rng.normal(0, 1000, 3)
    assert np.allclose(directions_of(moved), directions_of(truth.joints))


@given(rng=rngs)
def test_a_pose_is_rebuilt_from_its_directions(truth, rng):
    pose = truth.joints[rng.integers(72)] @ random_rotation(rng).T
    rebuilt = with_directions(pose, demo_body().lengths, np.ones(BONES, bool), directions_of(pose[None]))
    assert np.abs(rebuilt - pose).max() < 0.1


@given(rng=rngs)
def test_lengths_are_restored(truth, rng):
    lengths = demo_body().lengths
    restored = with_lengths(truth.joints + rng.normal(0, 30, truth.joints.shape), lengths)
    assert np.allclose(np.linalg.norm(bone_vectors(restored), axis=-1), lengths)


def test_mirroring_swaps_the_limbs(truth):
    limbs = slice(Bone.LEFT_THIGH, None)
    expected = directions_of(truth.joints)[:, MIRROR_BONE] * [1, -1, 1]
    assert np.allclose(directions_of(np.ascontiguousarray(mirrored(truth.joints)))[:, limbs], expected[:, limbs])


@given(rngs)
def test_gaps_match_a_search_over_both_segments(rng):
    ends, spheres = rng.normal(0, 300, (16, 2, 3)), np.column_stack([rng.normal(0, 300, (2, 3)), [50, 50]])
    gaps = np.empty(16, np.float32)
    capsule_gaps(pack_segments(ends), spheres, 0, 1, gaps)
    on_segments, on_axis = np.linspace(ends[:, 0], ends[:, 1], 150), np.linspace(*spheres[:, :3], 150)
    searched = np.linalg.norm(on_segments[:, :, None] - on_axis, axis=-1).min(axis=(0, 2)) - 50
    assert np.abs(gaps - searched).max() < 4
