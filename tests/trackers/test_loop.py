import pytest

from posefold.trackers.loop import TrackingLoop


class Reader:
    """Its frames are letters. `x` shows the person, and sizing turns a pose into a capital."""

    sizing_frames, patience, tolerance = 3, 3, 1

    def find(self, frame, state):
        self.unseen = 0
        return frame if frame == "x" else None

    def follow(self, frame, state):
        self.unseen = 0 if frame == "x" else self.unseen + 1
        return "x", self.unseen

    def size(self, poses):
        return [pose.upper() for pose in poses]


@pytest.mark.parametrize(
    ("footage", "poses", "states"),
    [
        ("..xxxx", "..XXXx", "SEARCHING SIZING FOLLOWING"),
        ("xxx..xx", "XXXxxxx", "SIZING FOLLOWING"),  # a short lapse is bridged
        ("xxx.....xx", "XXX.....xx", "SIZING FOLLOWING LOST FOLLOWING"),  # a long one is a gap from its start
        ("xxxx..", "XXXx..", "SIZING FOLLOWING"),
        ("xx", "XX", "SIZING"),
    ],
)
def test_states_and_gaps(footage, poses, states):
    loop, seen = TrackingLoop(Reader()), []
    loop.run(footage, lambda loop: seen.extend({loop.state.name} - set(seen[-1:])))
    assert "".join(pose or "." for pose in loop.poses) == poses
    assert seen == states.split()
