import numpy as np
import pytest

from helpers import mean_error
from posefold import api
from posefold.demo.scene import demo_cameras
from posefold.formats.motion.files import read_motion


@pytest.fixture(scope="module")
def truths(pair):
    return [read_motion(pair / "people" / f"person{number}.trc").joints for number in (1, 2)]


def test_by_default_it_is_the_one_who_is_there_throughout_and_the_other_is_named(pair, truths):
    result = api.track(pair)
    assert np.linalg.norm(result.motion.joints - truths[0], axis=2).mean(axis=1).max() < 40
    assert (result.people, [notice["code"] for notice in result.record["notices"]]) == ((), ["other_people"])


def test_a_pointer_chooses_someone_who_comes_later(pair, truths):
    x, y = demo_cameras()[1].project(truths[1][25, 0])
    result = api.track(pair, person=f"CAM2:{x:.0f},{y:.0f}@25", frames=slice(6, 32))
    assert np.isnan(result.motion.joints[:6]).all()
    assert mean_error(result.motion.joints[6:], truths[1][12:32]) < 30


@pytest.mark.parametrize(
    ("person", "message"),
    [
        ("cam1", "a camera and a pixel"),
        ("cam9:1,1", "no camera named cam9"),
        ("cam1:9000,1", "is outside"),
        ("cam1:5,5", "Nobody was found at 5,5"),
    ],
)
def test_a_pointer_at_nobody_is_refused(pair, person, message):
    with pytest.raises(api.InputError, match=message):
        api.track(pair, person=person, frames=slice(0, 4))
