"""Each term's Jacobian against differences, and the banded solver against a dense one."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from posefold.body.markers import FIRST_KEYPOINT, FIRST_SPHERE, MARKERS, average_shape
from posefold.body.posing import pose_body
from posefold.body.segments import DOFS
from posefold.data.observations import Cue, joined, observed
from posefold.demo.scene import demo_cameras
from posefold.fitting.jacobians import SHAPES, feature_jacobians
from posefold.fitting.normal_equations import _DAMPING, NormalEquations
from posefold.fitting.terms.acceleration import acceleration_residuals, angular_acceleration_residuals
from posefold.fitting.terms.anatomy import limit_residuals, pose_prior_residuals
from posefold.fitting.terms.flow import flow_residuals, skin_under
from posefold.fitting.terms.keypoints import keypoint_residuals
from posefold.fitting.terms.manifold import manifold_residuals
from posefold.fitting.terms.planted_feet import planted_residuals
from posefold.fitting.terms.standing import standing_residuals
from posefold.fitting.terms.surface import surface_residuals
from posefold.fitting.terms.targets import target_residuals
from posefold.fitting.window import Constants, Scene, Window

FRAMES, CAMERAS = 4, demo_cameras()[:3]


def random_window(seed):
    """A moving body on an uneven clock, and observations of every cue that lie somewhere near it."""
    rng = np.random.default_rng(seed)
    scale = np.array([100] * 3 + [1] * 3 + [0.5] * (DOFS - 6))
    poses = scale * (rng.normal(size=DOFS) + 0.03 * rng.normal(size=(FRAMES, DOFS)).cumsum(axis=0))
    poses[:, 2] += 900
    constants = Constants.starting(average_shape(1700), len(CAMERAS))
    parts = []
    for frame, markers in enumerate(pose_body(poses, constants.shape).markers):
        for index, camera in enumerate(CAMERAS):
            for cue in Cue:
                chosen = rng.integers(FIRST_KEYPOINT if cue in (Cue.KEYPOINT, Cue.PIN) else FIRST_SPHERE, MARKERS, 8)
                points = (markers[chosen, :3] + rng.normal(0, 30, (8, 3))) @ camera.rotation.T + camera.translation
                value = points[:, 2] - 50 if cue is Cue.DEPTH else rng.normal(0, 0.002, 8)
                fields = {"marker": chosen, "value": value, "direction": rng.normal(size=(8, 2))}
                parts.append(observed(cue, points[:, :2] / points[:, 2:], frame=frame, camera=index, **fields))
    scene = Scene(CAMERAS, 60.0, (np.arange(FRAMES) + rng.uniform(0, 0.3, FRAMES)) / 60, np.array([0, 0, 1.0]))
    targets, limbs = rng.normal(0, 500, (FRAMES, 15, 3)), rng.uniform(20, 300, (FRAMES, 8, 4))
    return Window(np.arange(FRAMES), poses, joined(parts), scene, constants, targets=targets, expected_limbs=limbs)


def dense_jacobian(window, rows):
    table = feature_jacobians(window, with_constants=True).astype(float)
    jacobian = np.zeros((len(rows.values), FRAMES * DOFS + table.shape[2] - DOFS))
    for line, frame, features, gradients in zip(jacobian, rows.frames, rows.features, rows.gradients, strict=True):
        for step, feature, gradient in zip(rows.steps, features, gradients, strict=True):
            own = gradient * table[frame + step, feature]
            line[(frame + step) * DOFS :][:DOFS] += own[:DOFS]
            line[FRAMES * DOFS :] += own[DOFS:] * (not rows.steps.any())
    return jacobian


def moved(window, step):
    poses, shape, corrections = np.split(step, [FRAMES * DOFS, FRAMES * DOFS + SHAPES])
    constants = window.constants
    constants = replace(
        constants, shape=constants.shape + shape, corrections=constants.corrections + corrections.reshape(-1, 3)
    )
    return window.moved(window.poses + poses.reshape(FRAMES, DOFS), constants)


def terms_of(window):
    return {
        "keypoints": partial(keypoint_residuals, cue=Cue.KEYPOINT),
        "pins": partial(keypoint_residuals, cue=Cue.PIN),
        "outline": partial(surface_residuals, cue=Cue.OUTLINE),
        "depth": partial(surface_residuals, cue=Cue.DEPTH),
        "flow": partial(flow_residuals, skin=skin_under(window)),
        "acceleration": acceleration_residuals,
        "angular acceleration": angular_acceleration_residuals,
        "planted feet": planted_residuals,
        "limits": limit_residuals,
        "pose prior": pose_prior_residuals,
        "targets": target_residuals,
        "manifold": manifold_residuals,
        "standing": standing_residuals,
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", terms_of(random_window(0)))
def test_a_terms_jacobian_matches_its_differences(name, seed):
    window = random_window(seed)
    term, rng = terms_of(window)[name], np.random.default_rng(seed)
    rows = term(window)
    jacobian = dense_jacobian(window, rows)
    # About a tenth of a millimetre, in each kind of unknown by itself.
    sizes = {
        "poses": np.pad(np.tile([0.1] * 3 + [1e-4] * (DOFS - 3), FRAMES), (0, SHAPES + 9)),
        "shape": np.pad(np.full(SHAPES, 0.1), (FRAMES * DOFS, 9)),
        "turns": np.pad(np.tile([3e-5, 3e-5, 0], 3), (FRAMES * DOFS + SHAPES, 0)),
        "clocks": np.pad(np.tile([0, 0, 1e-4], 3), (FRAMES * DOFS + SHAPES, 0)),
    }
    if name == "pins":
        del sizes["clocks"]  # a pin keeps its frame
    if name == "depth":
        del sizes["turns"], sizes["clocks"]  # a lone camera has no corrections
    for kind in ["poses"] if rows.steps.any() else sizes:
        step = sizes[kind] * rng.normal(size=len(sizes[kind]))
        measured = (term(moved(window, step)).values - term(moved(window, -step)).values) / 2
        # A ray may change its capsule, and a capsule's taper shifts its nearest point a little.
        quantile, share = (90, 0.15) if name in ("outline", "depth") else (100, 0.02)
        assert np.percentile(np.abs(measured - jacobian @ step), quantile) <= share * measured.std() + 1e-9, kind
    assert len(rows.values) > 3
    assert jacobian.any()


def test_the_banded_solution_and_covariance_are_the_dense_ones():
    window = random_window(0)
    equations, weighted, values = NormalEquations(feature_jacobians(window, with_constants=True)), [], []
    for name, term in terms_of(window).items():
        rows = term(window)
        rows = rows._replace(weights=rows.weights * (0.02 if name == "pins" else 1))
        equations.add(rows)
        weighted.append(rows.weights[:, None] * dense_jacobian(window, rows))
        values.append(rows.weights * rows.values)
    jacobian, poses = np.vstack(weighted), slice(0, FRAMES * DOFS)
    on_constants = np.append(np.full(SHAPES, 0.1), np.full(9, 1e6))
    information = jacobian.T @ jacobian + np.diag(np.append(np.tile(_DAMPING, FRAMES), on_constants))
    expected = -np.linalg.solve(information, jacobian.T @ np.concatenate(values))

    reduced, gradient = equations.eliminate_frames()
    constants = -np.linalg.solve(reduced + np.diag(on_constants), gradient)
    found = np.append(equations.pose_steps(constants), constants)
    assert np.linalg.norm(jacobian @ (found - expected)) < 0.01 * np.linalg.norm(jacobian @ expected)
    covariance = np.linalg.inv(information[poses, poses])
    pelvis = np.diag(covariance).reshape(FRAMES, DOFS)[:, :3]
    assert equations.variances(np.arange(3)) == pytest.approx(pelvis, rel=0.01)
