"""Deciding whether a rig needs calibrating or mending, and tracking on the rig that results."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from time import perf_counter

import numpy as np

from posefold.body.person import Person
from posefold.data.record import notices_of, with_notices
from posefold.data.track import Track
from posefold.formats.sequence import Sequence
from posefold.progress import Progress
from posefold.rig.calibrate import calibrate
from posefold.rig.check import check_rig
from posefold.rig.sound import offsets_by_sound
from posefold.rig.verdict import Verdict
from posefold.trackers.auto.result import OUT_OF_SYNC_FRAMES
from posefold.trackers.measuring import NotFound

_SLIGHT_S, _LONG_S = 0.12, 60
# Tracks a sequence, and says whether the result gives cause to doubt its rig.
Follow = Callable[[Sequence], tuple[Track, bool]]


def follow_on_a_sound_rig(sequence: Sequence, follow: Follow, person: Person, progress: Progress) -> Track:
    """The stage `rig` has the seconds of any check, and of any attempt that was given up."""
    started, attempts = perf_counter(), _Attempts(sequence, follow, person, progress)
    result = attempts.best() if sequence.calibrated else attempts.mended
    if attempts.has_examined:
        seconds = result.record["seconds"]
        seconds["rig"] = max(perf_counter() - started - sum(seconds.values()), 0)
    return result


class _Attempts:
    """Each takes seconds, so it is made at most once, and only when it is asked for."""

    def __init__(self, sequence: Sequence, follow: Follow, person: Person, progress: Progress) -> None:
        self._sequence, self._follow, self._height_mm, self._progress = sequence, follow, person.height_mm, progress
        self.has_examined = False

    def best(self) -> Track:
        """The rig is checked only where a fault is likely, or once tracking has shown one."""
        try:
            # Until tracking has failed too, a check that stops may only have been misled by the network.
            is_faulty = _may_hide_a_fault(self._sequence) and self._verdict.changes_anything and not self._verdict.stops
            is_faulty = is_faulty or (self._as_given[1] and self._verdict.changes_anything)
        except NotFound:
            if not self._verdict.changes_anything:
                raise
            return self.mended
        return self.mended if is_faulty and not self._is_a_false_alarm() else self._as_given[0]

    @cached_property
    def mended(self) -> Track:
        verdict = self._verdict
        verdict.require_sound(self._sequence.path)
        result = self._follow(self._sequence.adjusted(verdict.cameras, verdict.offsets_s))[0]
        rig, findings = verdict.record(), verdict.findings
        if refined := result.record.get("rig"):  # the fit moved some clocks further, and has the last word on those
            moved = [each["cameras"] for each in refined["findings"]]
            findings = [each for each in findings if each.kind != "sync" or each.cameras not in moved]
            rig |= {"offsets_s": refined["offsets_s"], "findings": [f.record() for f in findings] + refined["findings"]}
        notices = notices_of(result.record) + [finding.notice for finding in findings]
        return replace(result, record=with_notices(result.record | {"rig": rig}, notices))

    @cached_property
    def _as_given(self) -> tuple[Track, bool]:
        return self._follow(self._sequence)

    @cached_property
    def _verdict(self) -> Verdict:
        self.has_examined = True
        if self._sequence.calibrated:
            return check_rig(self._sequence, height_mm=self._height_mm, progress=self._progress)
        assert self._height_mm
        return calibrate(self._sequence, self._height_mm, self._progress)

    def _is_a_false_alarm(self) -> bool:
        if not _is_slight(self._verdict, self._sequence):
            return False
        # Two cameras fit a wrong pose about as well as the right one, so the check stands unless the fit undoes it.
        if len(self._sequence.views) == 2:
            return _spread_s(self.mended.record["offsets_s"], self._sequence) * self._sequence.fps < OUT_OF_SYNC_FRAMES
        mended = np.median(self.mended.confidence)
        try:
            return bool(np.median(self._as_given[0].confidence) >= mended)
        except NotFound:
            return False


def _is_slight(verdict: Verdict, sequence: Sequence) -> bool:
    """Whether it is only a shift in time so small that the keypoints' own errors could have caused it."""
    is_of_time = all(finding.kind in ("sync", "note") for finding in verdict.findings)
    return is_of_time and _spread_s(verdict.offsets_s, sequence) < _SLIGHT_S


def _spread_s(offsets_s: dict[str, float], sequence: Sequence) -> float:
    """How far these offsets move the sequence's cameras against each other."""
    shifts = [seconds - sequence.offsets_s[name] for name, seconds in offsets_s.items()]
    return max(shifts) - min(shifts)


def _may_hide_a_fault(sequence: Sequence) -> bool:
    """Cameras without one trigger can be far apart in time, and a long recording by two is costly to track twice."""
    if (len(sequence.views) == 2 and sequence.times[-1] > _LONG_S) or sequence.views != sequence.recordings:
        return True
    heard = offsets_by_sound(sequence).values()
    return max(heard, default=0) - min(heard, default=0) > 1 / sequence.fps
