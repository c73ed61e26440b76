import numpy as np

from posefold.body.limits import LIMITS, excesses
from posefold.body.shape import BENDS, Body
from posefold.body.skeleton import LEFT_ANKLE, LEFT_HIP, LEFT_KNEE, LEFT_WRIST, PELVIS, THORAX
from posefold.demo.motion import demo_body


def worst_excess(pose):
    excess = np.empty(LIMITS)
    excesses(pose, demo_body().spheres(pose), excess)
    return np.abs(excess).max()


def test_walking_keeps_the_limits(truth):
    assert max(map(worst_excess, truth.joints)) < 5


def test_a_hand_in_the_trunk_and_a_knee_bent_backwards_do_not(truth):
    through, backwards = truth.joints[0].copy(), truth.joints[0].copy()
    through[LEFT_WRIST] = through[[PELVIS, THORAX]].mean(axis=0)
    backwards[LEFT_ANKLE] = 2 * backwards[LEFT_KNEE] - backwards[LEFT_HIP] + (250, 0, 0)
    assert min(worst_excess(through), worst_excess(backwards)) > 50


def test_each_bend_moves_the_body(truth):
    body, pose = demo_body(), truth.joints[0]
    for bends in 30 * np.eye(BENDS):
        assert 15 < np.abs(Body(body.lengths, body.sizes, bends).spheres(pose) - body.spheres(pose)).max() < 45
