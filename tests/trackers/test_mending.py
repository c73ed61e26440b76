from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from posefold.body.person import ANYONE
from posefold.formats.sequence import open_sequence
from posefold.progress import ignore_progress
from posefold.trackers.mending import follow_on_a_sound_rig


def test_two_runs_track_at_the_same_time(walk):
    sequence, both = open_sequence(walk), Barrier(2, timeout=20)

    def run(_):
        return follow_on_a_sound_rig(sequence, lambda _: (both.wait(), False), ANYONE, ignore_progress)

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(run, "ab")) == [0, 1]
