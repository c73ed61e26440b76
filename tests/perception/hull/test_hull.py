from dataclasses import replace

import cv2
import numpy as np
import pytest

from helpers import CANVASES, hull_of, masks_of
from posefold.body.shape import Body
from posefold.body.skeleton import LEFT_ANKLE, LEFT_KNEE, LEFT_WRIST, Bone
from posefold.demo.motion import demo_body
from posefold.formats.sequence import open_sequence
from posefold.perception.hull.body_fit import BodyFit
from posefold.perception.hull.score import HullScore
from posefold.perception.hull.store import HullStore
from posefold.perception.hull.stream import hulls


@pytest.fixture
def pose(truth):
    return truth.joints[0]


def score(hull, contact_weight=1.0):
    return HullScore(hull, demo_body(), contact_weight=contact_weight)


def test_the_body_touches_the_bounding_edges(pose):
    assert score(hull_of(masks_of(pose))).total(pose[None]) > 0.9


def test_a_shin_that_one_mask_lacks_stays_in_the_hull(pose):
    def edges_near_shin(masks):
        along_edges = np.linspace(*hull_of(masks).edges.swapaxes(0, 1), 40)
        return (np.linalg.norm(along_edges - shin, axis=2).min(axis=0) < 120).sum()

    shin, masks = pose[[LEFT_KNEE, LEFT_ANKLE]].mean(axis=0), masks_of(pose)
    whole = edges_near_shin(masks)
    cv2.circle(masks[0], CANVASES[0].camera.project(shin).astype(int), 22, 0, cv2.FILLED)
    assert edges_near_shin(masks) > 0.5 * whole
    assert score(hull_of(masks)).by_part(pose)[Bone.LEFT_SHANK] > 0.3


def test_a_camera_that_sees_something_else_is_left_out(pose):
    masks = masks_of(pose)
    masks[2] = np.roll(masks[2], -300, axis=1)
    hull = hull_of(masks)
    assert len(hull.cones.masks) == 3
    assert score(hull).total(pose[None]) > 0.9


def test_what_is_outside_a_picture_is_not_carved_away(pose):
    raised = pose + np.array([0, 0, 1000])
    masks = masks_of(raised)
    assert any(mask[0].any() for mask in masks)
    assert score(hull_of(masks)).by_part(raised)[Bone.NECK] > 0.5


def test_one_view_makes_no_hull(pose):
    masks = masks_of(pose)
    assert hull_of([masks[0], *np.zeros_like(masks[1:])]) is None


def test_an_arm_gains_nothing_by_hiding_in_the_trunk(pose):
    hidden = pose.copy()
    hidden[LEFT_WRIST - 1], hidden[LEFT_WRIST] = 0.3 * pose[0] + 0.7 * pose[1], 0.8 * pose[0] + 0.2 * pose[1]
    overlap = score(hull_of(masks_of(pose)), 0.0)
    assert overlap.by_part(hidden)[Bone.LEFT_FOREARM] < 0.2 < 0.6 < overlap.by_part(pose)[Bone.LEFT_FOREARM]


def test_a_score_does_not_depend_on_the_poses_before_it(pose):
    hull = hull_of(masks_of(pose))
    poses = np.tile(pose, (15, 1, 1)) + 40 * np.eye(15)[:, :, None]
    assert np.allclose(score(hull, 0.5).total(poses), [score(hull, 0.5).total(one[None])[0] for one in poses])


def test_the_body_is_sized_to_a_stouter_person(pose):
    stout = replace(demo_body(), sizes=demo_body().sizes * [1, 1, 1, 1.3])
    hull, fit = hull_of(masks_of(pose, stout)), BodyFit(Body.average(stout.lengths))
    before = np.abs(fit.body.sizes - stout.sizes)[:, 3].mean()
    fit.add(pose, hull.edges)
    assert np.abs(fit.body.sizes - stout.sizes)[:, 3].mean() < 0.5 * before


def test_stored_hulls_equal_fresh_ones_until_an_input_changes(walk_copy, tmp_path):
    sequence = open_sequence(walk_copy)
    store = HullStore(tmp_path / "cache", sequence)
    store.build()
    for stored, fresh in zip(store.read(60, 70), hulls(sequence, start=60, stop=70), strict=True):
        assert all(map(np.array_equal, [stored.edges, *stored.cones], [fresh.edges, *fresh.cones], strict=True))
    (walk_copy / "background" / "cam1.mp4").touch()
    assert not HullStore(tmp_path / "cache", sequence).is_built
