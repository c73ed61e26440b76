import numpy as np
import pytest

from posefold.body.skeleton import LEFT_ELBOW, LEFT_KNEE, LEFT_WRIST, THORAX, Bone
from posefold.demo.motion import demo_body
from posefold.formats.sequence import open_sequence
from posefold.perception.hull.colour_score import ColourScore, LimbHues
from posefold.perception.hull.stream import hulls


@pytest.fixture(scope="module")
def surface(walk):
    (hull,) = hulls(open_sequence(walk), stop=1, colour=True)
    return hull.surface


def test_surface_points_have_the_colours_of_the_clothes(surface, truth):
    def colour_near(joint):
        return np.median(surface.colours[np.linalg.norm(surface.points - truth.joints[0, joint], axis=1) < 150], axis=0)

    assert (colour_near(THORAX).argmax(), colour_near(LEFT_KNEE).argmax()) == (2, 0)  # an orange shirt, blue trousers


def test_a_forearm_on_the_trousers_scores_badly(surface, truth):
    pose, body = truth.joints[0], demo_body()
    score = ColourScore(surface, body, LimbHues.learn(surface, body, pose), tolerance=0.2)
    wrong = pose.copy()
    wrong[[LEFT_ELBOW, LEFT_WRIST]] = pose[[LEFT_KNEE, LEFT_KNEE + 1]]
    assert score.by_part(wrong)[Bone.LEFT_FOREARM] < 0.2 < 0.7 < score.by_part(pose)[Bone.LEFT_FOREARM]


def test_hue_is_circular(surface, truth):
    reds = surface._replace(colours=np.uint8([(0, 20, 200), (20, 0, 200)])[np.arange(len(surface.colours)) % 2])
    limbs = LimbHues.learn(reds, demo_body(), truth.joints[0])
    assert np.abs(limbs.hues).max() < 0.02
    assert ColourScore(reds, demo_body(), limbs, tolerance=0.05).total(truth.joints[:1]) > 0.8
