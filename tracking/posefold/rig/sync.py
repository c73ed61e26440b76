"""Finding when each camera starts: by sound where there is some, and then by people's motion."""

from collections import Counter

import numpy as np

from posefold.body.skeleton import HEAD
from posefold.errors import InputError
from posefold.formats.sequence import Sequence
from posefold.formats.video.timing import run_together
from posefold.geometry.camera import Camera
from posefold.perception.keypoints.tracks import GRID_HZ, KeypointTrack, mm_per_unit
from posefold.rig.association import Detections
from posefold.rig.pairs import NEARLY_AS_WELL, Delay, Lines, find_delays
from posefold.rig.sound import offsets_by_sound

_REACH_S, _REACH_WITH_A_START_S = 6.0, 0.4
# A delay must fit this many times better to outweigh the sound, a calibrated rig's own start, or the user's word.
_WORTH_IT_IN_A_PAIR, _WORTH_IT, _WORTH_IT_IF_LONG = 1.05, 1.12, 2.0
_PAIRS_NOISE_S = 0.035  # two cameras that are in sync seem up to this far apart
_NUDGE_TICKS, _NOISE_MM = 8, 25.0
_MATCHING_MM, _ONE_TRIGGER_S = 45.0, 0.1


def roughly_synchronised(sequence: Sequence) -> tuple[Sequence, bool]:
    """By sound, unless offsets were given. Also says whether every camera's start is then about known."""
    if sequence.offsets_were_given:
        return sequence, True
    heard = offsets_by_sound(sequence)
    offsets = _from_the_usual_start(heard, sequence) if heard else {}
    return sequence.with_offsets(offsets), len(heard) == len(sequence.views)


def offsets_by_motion(
    sequence: Sequence, cameras: list[Camera], tracks: list[KeypointTrack], *, about_known: bool, calibrated: bool
) -> dict[str, float]:
    """Without a calibration, raises InputError where the motion repeats too well to tell, or matches nowhere."""
    lines = [Lines.of(track, c, sequence.offsets_s[c.name]) for c, track in zip(cameras, tracks, strict=True)]
    own = {view.camera.name: sequence.own_times(view) for view in sequence.recordings}
    together = run_together({name: own[name][0] for name in own}, {name: own[name][1] for name in own})
    delays = find_delays(lines, _REACH_WITH_A_START_S if about_known else _REACH_S, calibrated=calibrated)
    if together and not (calibrated or about_known):
        # Recordings of one length that fit as they are had one trigger, though a stride later may fit as well.
        near = find_delays(lines, _REACH_WITH_A_START_S, calibrated=False)
        fits = max(d.miss_mm for d in near) < min(_MATCHING_MM, NEARLY_AS_WELL * max(d.miss_mm for d in delays))
        if fits and max(abs(delay.seconds) for delay in near) < _ONE_TRIGGER_S:
            delays, about_known = near, True
    offsets, is_settled = {}, calibrated or about_known
    matching = [delay for delay in delays if delay.miss_mm <= _MATCHING_MM]
    is_worth_it = any(_is_worth_it(delay, is_pair=calibrated and len(cameras) == 2) for delay in matching)
    for camera, delay in zip(cameras, delays, strict=True):
        if not is_settled and (delay.rivals_s or delay.miss_mm > _MATCHING_MM):
            tied = ", ".join(f"{seconds:+.2f}" for seconds in sorted({delay.seconds, *delay.rivals_s})[:5])
            why = (
                f"the motion repeats, and fits as well at {tied} s" if delay.rivals_s else "its motion matches nowhere"
            )
            raise InputError(
                f"{sequence.path}: when {camera.name} starts is ambiguous: it shares no sound with the rest, "
                f"and {why}. "
                "Pick one moment that shows in every video (for the command: --moment cam1=2.4,cam2=0.9)."
            )
        is_kept = delay.miss_mm > _MATCHING_MM or (is_settled and not is_worth_it)
        offsets[camera.name] = sequence.offsets_s[camera.name] + (0.0 if is_kept else delay.seconds)
    return _from_the_usual_start(offsets, sequence)


def _is_worth_it(delay: Delay, *, is_pair: bool) -> bool:
    if abs(delay.seconds) > _REACH_WITH_A_START_S:
        return delay.gain > _WORTH_IT_IF_LONG
    if is_pair:
        return delay.gain > _WORTH_IT_IN_A_PAIR and abs(delay.seconds) > _PAIRS_NOISE_S
    return delay.gain > _WORTH_IT


def sharpened(
    sequence: Sequence, cameras: list[Camera], tracks: list[KeypointTrack], offsets_s: dict[str, float]
) -> dict[str, float]:
    """Each of three calibrated cameras or more against where the others put the people.

    A camera's keypoints err alike from one moment to the next, so only the changes in its misses are compared.
    """
    offsets, nudges = (
        _from_the_usual_start(offsets_s, sequence, near_frames=3),
        np.arange(-_NUDGE_TICKS, _NUDGE_TICKS + 1),
    )
    for index in [*range(len(cameras))] * (2 if len(cameras) > 2 else 0):
        camera, others = cameras[index], [n for n in range(len(cameras)) if n != index]
        bundle = Detections.of(cameras, tracks, offsets).matched().sided()
        points, ticks = (
            bundle.only(others).triangulated()[:, HEAD:],
            bundle.ticks - round(offsets[camera.name] * GRID_HZ),
        )
        looks = tracks[index].at(ticks - nudges[:, None])[:, np.arange(len(ticks)), bundle.slots[index], HEAD:]
        if not (is_seen := bundle.slots[index] >= 0).any():
            continue
        misses = (camera.project(np.nan_to_num(points)) - looks[..., :2]) * np.median(
            mm_per_unit(bundle.looks[index, is_seen, :, :2])
        )
        weights = looks[..., 2].min(axis=0) * np.isfinite(points[..., 0]) * is_seen[:, None]
        changes = ((misses[:, 3:] - misses[:, :-3]) ** 2).sum(axis=3)
        weights = np.minimum(weights[3:], weights[:-3]) * (bundle.people[3:] == bundle.people[:-3])[:, None]
        losses = (weights * np.log1p(changes / _NOISE_MM**2)).sum(axis=(1, 2))
        offsets[camera.name] += nudges[losses.argmin()] / GRID_HZ if losses.any() else 0
    return _from_the_usual_start({name: float(own) for name, own in offsets.items()}, sequence, near_frames=1.2)


def _from_the_usual_start(offsets: dict[str, float], sequence: Sequence, near_frames: float = 0.75) -> dict[str, float]:
    """The clock starts with as many cameras as start together, or else with the first of the fastest."""
    near_s, rates = (
        near_frames / sequence.fps,
        {view.camera.name: sequence.own_times(view)[1] for view in sequence.recordings},
    )
    company = Counter(name for name, own in offsets.items() for other in offsets.values() if abs(own - other) < near_s)
    start = offsets[max(offsets, key=lambda name: (company[name], np.round(rates[name])))]
    return {name: own - start if abs(own - start) >= near_s else 0.0 for name, own in offsets.items()}
