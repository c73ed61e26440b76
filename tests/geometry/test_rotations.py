from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.transform import Rotation

from helpers import random_rotation, rngs
from posefold.geometry.rotations import cardan_angles, euler_product, nearest_equivalent, rotation_vectors


@pytest.mark.parametrize("axes", ["".join(axes) for axes in permutations("xyz")])
@given(rng=rngs)
def test_cardan_angles_rebuild_their_rotation(axes, rng):
    turn = random_rotation(rng)
    assert euler_product(axes, cardan_angles(turn, axes)) == pytest.approx(turn)


@given(rng=rngs)
def test_a_rotation_vector_and_its_nearest_equivalent_are_the_same_turn(rng):
    turn, near = random_rotation(rng), rng.normal(0, 3, 3)
    vector = rotation_vectors(turn)
    other = nearest_equivalent(vector, near)
    assert Rotation.from_rotvec(other).as_matrix() == pytest.approx(turn, abs=1e-6)
    assert np.linalg.norm(other - near) <= np.linalg.norm(vector - near)
