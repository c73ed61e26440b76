from helpers import made_up_track
from posefold.analysis.doubt import doubtful_stretches
from posefold.body.skeleton import SHOWN_LANDMARKS


def test_an_unsure_toe_is_doubtful_and_an_unknown_nose_is_not(truth):
    track = made_up_track(truth, unknown=["nose"])
    assert doubtful_stretches(track, truth.joints) == []
    track.landmark_confidence[20:30, SHOWN_LANDMARKS.index("right_toe")] = 0.3
    assert doubtful_stretches(track, truth.joints) == [slice(20, 30)]
