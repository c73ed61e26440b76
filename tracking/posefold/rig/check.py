"""Checking a calibrated rig against the people in its footage, and mending what can be mended."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from posefold.arrays import Array
from posefold.body.person import HEIGHT_RANGE_MM
from posefold.body.skeleton import HEAD
from posefold.errors import InputError
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera
from posefold.perception.keypoints.tracks import KeypointTrack, find_keypoint_tracks
from posefold.progress import Progress, ignore_progress
from posefold.rig.association import Detections
from posefold.rig.bundle import FIXED, POSE, Bundle
from posefold.rig.orientation import turns_to_upright, up_direction
from posefold.rig.pairs import Lines, misses_mm
from posefold.rig.stature import floor_and_heights
from posefold.rig.sync import offsets_by_motion, roughly_synchronised, sharpened
from posefold.rig.verdict import Finding, Verdict

# Keypoints on a sound rig miss by 10 to 30 mm, and up to 70 mm where the camera has no say in the point.
_SOUND_MM, _WITHOUT_A_SAY_MM, _FAR_OFF_MM = 40.0, 70.0, 110.0
_FEWEST_MOMENTS, _MOST_TO_EXCHANGE = 8, 12
_CLEARLY_BETTER, _LEAST_TRAVEL_MM = 0.6, 1000.0
_UNITS = {
    1000.0: "metres",
    10.0: "centimetres",
    25.4: "inches",
    0.1: "tenths of a millimetre",
    0.01: "centimetres",
    0.001: "millimetres",
}
_ADULT_MM, _OTHER_HEIGHT_SHARE = (1350, 2150), 0.2


def check_rig(sequence: Sequence, *, height_mm: float | None = None, progress: Progress = ignore_progress) -> Verdict:
    """It needs videos or keypoints of somebody, in two cameras or more."""
    given = sequence.offsets_s
    try:
        heard, about_known = roughly_synchronised(sequence)
    except InputError:
        heard, about_known = sequence, False
    tracks = dict(zip(given, find_keypoint_tracks(heard, progress), strict=True))
    unseen = [name for name, track in tracks.items() if track.moments_seen < _FEWEST_MOMENTS]
    notes = [Finding("note", [name], f"The network finds nobody in {name}, so it is not checked.") for name in unseen]
    cameras = [camera for camera in sequence.cameras if camera.name not in unseen]
    if len(cameras) < 2:
        return Verdict(sequence.cameras, given, notes)
    own = [tracks[camera.name] for camera in cameras]
    cameras, findings = _rightly_paired(cameras, own, heard.offsets_s)
    offsets = heard.offsets_s | offsets_by_motion(
        heard, cameras, own, about_known=about_known and not sequence.offsets_were_given, calibrated=True
    )
    if any(abs(offsets[name] - heard.offsets_s[name]) > 0.9 / sequence.fps for name in given):
        offsets |= sharpened(heard, cameras, own, offsets)
        offsets = offsets if _helps_both_halves(cameras, own, heard.offsets_s, offsets) else heard.offsets_s
    for name in (name for name in given if abs(offsets[name] - given[name]) > 0.9 / sequence.fps):
        findings.append(out_of_sync(name, offsets[name], sequence.fps))
    offsets = offsets if any(finding.kind == "sync" for finding in findings) else given
    bundle = Detections.of(cameras, own, offsets).matched()
    if bundle.looks.shape[1] < _FEWEST_MOMENTS:
        return Verdict(sequence.cameras, given, [Finding("note", [], "No two cameras see the whole person at once.")])
    bundle = _without_outliers(bundle.sided(), findings)
    points = bundle.triangulated()
    misses, height = _main_misses(bundle, points), None
    cameras = bundle.cameras + [camera for camera in sequence.cameras if camera.name in unseen]
    behind = [c.name for c in bundle.cameras if np.nanmedian(points[:, HEAD:] @ c.rotation[2]) + c.translation[2] < 0]
    mended = sum(finding.kind in ("bumped", "left_out") for finding in findings)
    if misses.mean() > _SOUND_MM or 2 * mended >= len(own) or not np.isfinite(points[:, HEAD:]).all(axis=(1, 2)).any():
        names = [name for name in given if name not in unseen]
        text = f"Cameras {', '.join(names)} do not agree on where the person is. The calibration is not of this footage"
        findings = [
            Finding("calibration", names, f"{text}, or they see different people. Calibrate again.", stops=True)
        ]
    elif behind:
        text = f"The person is behind {', '.join(behind)}: the calibration's axes may be left-handed. Calibrate again."
        findings.append(Finding("calibration", behind, text, stops=True))
    else:
        standing, _, heights = floor_and_heights(points, bundle.people)
        # The scale stands if anyone bears it out: the height given may be of another than the main person.
        height = next((own for own in heights if _is_plausible(own, height_mm)), heights[0])
        cameras = _knowing_up(cameras, standing, findings)
        scale = _scale(height, height_mm, findings)
        cameras, height = [replace(c, translation=c.translation * scale) for c in cameras], height * scale
    names = [camera.name for camera in bundle.cameras]
    residuals = dict(zip(names, _main_misses(bundle, points, in_px=True).clip(0, 1e6).tolist(), strict=True))
    cameras.sort(key=lambda camera: list(given).index(camera.name))
    return Verdict(
        cameras,
        offsets,
        findings + notes,
        residuals,
        dict(zip(names, misses.clip(0, 1e6).tolist(), strict=True)),
        height,
    )


def _main_misses(bundle: Bundle, points: Array, *, in_px: bool = False) -> Array:
    """Each camera's, of the main person if it sees them. Others may stand where no calibration was meant to hold."""
    is_main = bundle.people == 0
    own = bundle.at(is_main).usual_misses(points[is_main], in_px=in_px)
    return np.where(np.isfinite(own), own, bundle.usual_misses(points, in_px=in_px))


def _helps_both_halves(
    cameras: list[Camera], tracks: list[KeypointTrack], before: dict[str, float], after: dict[str, float]
) -> bool:
    """Whether other offsets make the cameras agree no worse in either half. In one, the person may keep still."""
    old, new = (Detections.of(cameras, tracks, offsets).matched() for offsets in (before, after))
    if min(old.looks.shape[1], new.looks.shape[1]) < _FEWEST_MOMENTS:
        return True

    def miss(half: Bundle) -> float:
        return float(np.log(half.usual_misses(half.triangulated()).clip(1, 1e6)).mean())

    return all(miss(b) < miss(a) + 0.05 for a, b in zip(old.sided().halves(), new.sided().halves(), strict=True))


def out_of_sync(camera: str, offset_s: float, fps: float) -> Finding:
    when = f"{abs(offset_s):.3f} s ({abs(offset_s) * fps:.1f} frames) {'after' if offset_s > 0 else 'before'}"
    text = f"Camera {camera} is out of sync: it starts {when if offset_s else 'with'} the clock. That is allowed for."
    return Finding("sync", [camera], text)


def _rightly_paired(
    cameras: list[Camera], tracks: list[KeypointTrack], offsets_s: dict[str, float]
) -> tuple[list[Camera], list[Finding]]:
    """Exchange two cameras, or turn one upside down, for as long as that clearly helps."""
    findings, known = [], {}

    def miss(rig: list[Camera], changed: list[int]) -> float:
        pairs = [pair for pair in combinations(range(len(rig)), 2) if set(pair) & set(changed)]
        for pair in pairs:
            if (key := (rig[pair[0]], rig[pair[1]])) not in known:
                a, b = (Lines.of(tracks[n], rig[n], offsets_s[rig[n].name]) for n in pair)
                known[key] = np.log(misses_mm(a, b, np.zeros(1, int), calibrated=True)[0])
        return float(np.exp(np.mean([known[rig[i], rig[j]] for i, j in pairs])))

    for _ in cameras:
        suspects = [n for n in range(len(cameras)) if miss(cameras, [n]) > _SOUND_MM / 1.5][:_MOST_TO_EXCHANGE]
        tried = [
            (miss(rig, changed) / miss(cameras, changed), rig, changed, is_swap)
            for rig, changed, is_swap in _other_pairings(cameras, suspects)
        ]
        share, rig, changed, is_swap = min(tried, key=lambda each: each[0], default=(1, cameras, [], False))
        if share > _CLEARLY_BETTER:
            break
        cameras, names = rig, [rig[n].name for n in changed]
        findings.append(
            Finding("swap", names, f"The videos of {' and '.join(names)} are swapped. Each is tracked as the other.")
            if is_swap
            else Finding(
                "turn",
                names,
                f"The video of {', '.join(names)} is upside down for its calibration. That is allowed for.",
            )
        )
    return cameras, findings


def _other_pairings(cameras: list[Camera], suspects: list[int]) -> Iterator[tuple[list[Camera], list[int], bool]]:
    """The rig, the cameras that differ, and whether those are exchanged or else turned."""
    for n in suspects:
        yield [camera.turned(2) if m == n else camera for m, camera in enumerate(cameras)], [n], False
    if len(suspects) > 1:
        yield [camera.turned(2) for camera in cameras], list(range(len(cameras))), False
    for i, j in combinations(suspects, 2):
        rig = list(cameras)
        for ours, theirs in ((i, j), (j, i)):
            size = cameras[ours].known_size
            is_scaled = np.abs(np.subtract(size, cameras[theirs].known_size)).max() > 16
            rig[ours] = replace(
                cameras[theirs].resized(size) if is_scaled else cameras[theirs], name=cameras[ours].name, size=size
            )
        yield rig, [i, j], True


def _without_outliers(bundle: Bundle, findings: list[Finding]) -> Bundle:
    """A camera that the rest contradict in both halves, and for everyone, is put where it fits them, or left out."""
    for _ in range(len(bundle.cameras) - 2):
        count, tried = len(bundle.cameras), []
        for index in range(count):
            misses = _misses_without(bundle, index)
            tried.append((float(np.delete(misses, index).mean()), float(misses[index]), index))
        _, own_mm, index = min(tried)
        points = bundle.without(index).triangulated()
        # On one spot, the network errs alike in both halves, and just as a camera's fault would.
        least_mm = _SOUND_MM if _travel_mm(points, bundle.people) > _LEAST_TRAVEL_MM else _WITHOUT_A_SAY_MM
        parts = bundle.halves() + [bundle.at(bundle.people == person) for person in np.unique(bundle.people)]
        if own_mm == np.inf or min(_misses_without(part, index)[index] for part in parts) < least_mm:
            break
        before = bundle.cameras[index]
        moved, _ = bundle.placed(index, points).sided().adjusted([POSE if n == index else FIXED for n in range(count)])
        misses = moved.usual_misses(moved.triangulated())
        if moved.usual_misses(points)[index] < _CLEARLY_BETTER * own_mm and misses[index] < 1.7 * np.median(misses):
            bundle, after = moved, moved.cameras[index]
            degrees = np.degrees(np.linalg.norm(cv2.Rodrigues(after.rotation @ before.rotation.T)[0]))
            change = f"turned by {degrees:.1f}° and moved by {np.linalg.norm(after.centre - before.centre):.0f} mm"
            text = f"Camera {before.name} is badly calibrated, or was bumped. It is {change} to fit the others."
            findings.append(Finding("bumped", [before.name], text))
        elif own_mm < _FAR_OFF_MM:
            break
        else:
            bundle = bundle.without(index)
            text = f"Camera {before.name} misses the person by {own_mm:.0f} mm, wherever it is put, and is left out."
            findings.append(Finding("left_out", [before.name], f"{text} Check its lens, and that it saw this take."))
    return bundle


def _travel_mm(points: Array, people: Array) -> float:
    """Of the head of whoever goes furthest."""
    is_seen = np.isfinite(points[:, HEAD, 0])
    heads, people = points[is_seen, HEAD], people[is_seen]
    return max((float(np.ptp(heads[people == person], axis=0).max()) for person in np.unique(people)), default=0.0)


def _misses_without(bundle: Bundle, index: int) -> Array:
    """Every camera's, of the points that all but one of them find."""
    return bundle.usual_misses(bundle.without(index).triangulated())


def _knowing_up(cameras: list[Camera], standing: Array, findings: list[Finding]) -> list[Camera]:
    """Where the rig's own idea of up is not how the person stands, each camera is told how its picture is turned."""
    told = [replace(camera, turns_to_upright=turns_to_upright(camera, standing)) for camera in cameras]
    if up_direction(cameras) @ standing > 0.7 or up_direction(told) @ standing < 0.9:
        return cameras
    named = {name for finding in findings if finding.kind == "turn" for name in finding.cameras}
    for name in (camera.name for camera in told if camera.turns_to_upright and camera.name not in named):
        findings.append(Finding("turn", [name], f"The video of {name} is not upright. That is allowed for."))
    return told


def _about(height_mm: float) -> tuple[float, float]:
    return height_mm * (1 - _OTHER_HEIGHT_SHARE), height_mm * (1 + _OTHER_HEIGHT_SHARE)


def _is_plausible(found_mm: float, stated_mm: float | None) -> bool:
    least, most = _about(stated_mm) if stated_mm else HEIGHT_RANGE_MM
    return least < found_mm < most


def _scale(found_mm: float, stated_mm: float | None, findings: list[Finding]) -> float:
    """What the calibration's lengths must be multiplied by."""
    if _is_plausible(found_mm, stated_mm):
        return 1.0
    cause = f"The calibration's scale makes the person {found_mm:.0f} mm tall."
    least, most = _about(stated_mm) if stated_mm else _ADULT_MM
    for factor, unit in _UNITS.items():
        if least < factor * found_mm < most:
            findings.append(Finding("scale", [], f"{cause} It is taken to be in {unit}."))
            return factor
    remedy = f"It is scaled to their {stated_mm:.0f} mm." if stated_mm else "Give their height, to scale it by."
    findings.append(Finding("scale", [], f"{cause} {remedy}", stops=not stated_mm))
    return stated_mm / found_mm if stated_mm else 1.0
