"""Tracking a sequence: the one function behind the command, the Python API and the web worker."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from posefold import __version__
from posefold.analysis.gait import gait_notices
from posefold.body.person import ANYONE, Person
from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import RunRecord, notices_of, with_notices
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.sequence import Sequence
from posefold.manifolds.action import Action, load_action
from posefold.progress import Progress, ignore_progress
from posefold.rig.pair import pair_notices
from posefold.trackers.action_choice import check_actions, default_actions
from posefold.trackers.measuring import follow_body
from posefold.trackers.mending import follow_on_a_sound_rig
from posefold.trackers.method import MOST_PEOPLE, BodyMethod, Method
from posefold.trackers.methods import TorusMethod, method_for
from posefold.trackers.torus.tracking import follow_cycles


def track(
    sequence: Sequence,
    method: Method,
    *,
    start_pose: Path | None = None,
    actions: list[Action] | None = None,
    person: Person = ANYONE,
    frames: slice = slice(None),
    seed: int = 0,
    hull_cache: Path | None = None,
    mend_rig: bool = True,
    progress: Progress = ignore_progress,
) -> Track:
    """Follow the main person. Frames without them are gaps. Without a `start_pose`, every method starts as `auto` does.

    With one camera and no depth, `auto` is the torus, on those of the actions that are cycles. Several cameras without
    a calibration are calibrated first. With `mend_rig`, ones that disagree are mended: see the record's `rig`.
    Hulls that are stored in `hull_cache` are used; otherwise they are built on the way, with the same result.
    """
    asked, has_scale = method, sequence.calibrated or (len(sequence.views) > 1 and person.height_mm is not None)
    method = method_for(asked, len(sequence.views), calibrated=has_scale, depth=sequence.is_depth)
    wanted = getattr(asked, "people", None)
    if (wanted or getattr(asked, "person", None)) and len(sequence.views) == 1:
        raise InputError(
            f"{sequence.path}: people are told apart with two cameras or more. Leave out people and person."
        )
    if start_pose and getattr(asked, "person", None):
        raise InputError("A start pose and person both say whom to follow. Give one of them.")
    actions = actions or [load_action(name) for name in default_actions(method)]
    if method.name != asked.name:
        actions = [action for action in actions if action.cyclic] or actions
    check_actions(method, [action.name for action in actions])
    frames = slice(frames.start or 0, frames.stop)

    def follow(sequence: Sequence) -> tuple[Track, bool]:
        promised = range(sequence.frame_count)[frames]
        if not promised:
            raise InputError(f"{sequence.path}: has {sequence.frame_count} frames, none in the range. Choose another.")
        if isinstance(method, BodyMethod):
            result, doubted = follow_body(
                sequence, method, actions, start_pose, person, frames, seed, hull_cache, progress
            )
        else:
            assert isinstance(method, TorusMethod)
            result, doubted = follow_cycles(sequence, method, actions, person, promised, seed, progress), False
            if start_pose:
                unused = Notice(NoticeCode.UNUSED_INPUT, "The torus needs no start pose, and it was not used.")
                result = replace(result, record=with_notices(result.record, [*notices_of(result.record), unused]))
        others = tuple(_finished(each, sequence, len(promised)) for each in result.people)
        return replace(_finished(result, sequence, len(promised)), people=others), doubted

    if isinstance(method, BodyMethod) and method.fixed_rig:
        if not sequence.calibrated:
            raise InputError(f"{sequence.path}: has no calibration to keep fixed. Add one, or let the rig be found.")
        mend_rig = False
    if isinstance(method, BodyMethod) and len(sequence.views) > 1 and (mend_rig or not sequence.calibrated):
        result = follow_on_a_sound_rig(sequence, follow, person, progress)
    else:
        result = follow(sequence)[0]
    settings: RunRecord = {
        "method": method.name,
        "parameters": method.model_dump(mode="json"),
        "actions": [] if method.uses_actions == "none" else [action.name for action in actions],
        "cycles": [action.name for action in actions if action.cyclic and method.uses_actions != "none"],
        "start_pose": start_pose.name if start_pose else None,
        "height_mm": person.height_mm,
        "seed": seed,
        "version": __version__,
    }
    seconds = {stage: round(time, 4) for stage, time in result.record["seconds"].items()}
    # What the main person showed of the cameras holds for everyone.
    settings |= {"seconds": seconds, "offsets_s": result.record["offsets_s"]}
    settings |= {"rig": result.record["rig"]} if "rig" in result.record else {}
    everyone = []
    for each in (result, *result.people):
        is_main = each is result
        record = each.record | settings | ({} if is_main else {"height_mm": None, "start_pose": None})
        each = replace(each, record=record, people=())
        notices = notices_of(record) + _about_the_others(record, wanted)
        if isinstance(method, BodyMethod):
            is_a_given_pair = is_main and sequence.calibrated and len(record["cameras"]) == 2
            notices += gait_notices(each) + (pair_notices(each, person.height_mm) if is_a_given_pair else [])
        everyone.append(replace(each, record=with_notices(record, notices)))
    return replace(everyone[0], people=tuple(everyone) if wanted else ())


def _about_the_others(record: RunRecord, wanted: int | str | None) -> list[Notice]:
    seen = record.get("people_seen", 1)
    were_seen = f"{seen} people were seen" if seen > 1 else "1 person was seen"
    if wanted is None and seen > 1:
        who = "the one pointed at" if record["parameters"]["person"] else "the main one"
        text = f"{were_seen}, and this is {who}. For everyone, give --people all; for another, point with --person."
    elif wanted and seen != (kept := min(seen, MOST_PEOPLE) if wanted == "all" else wanted):
        text = f"{were_seen}, " + (
            f"and the {kept} most prominent have results." if seen > int(kept) else f"not {kept}."
        )
    else:
        return []
    return [Notice(NoticeCode.OTHER_PEOPLE, text)]


def _finished(result: Track, sequence: Sequence, expected: int) -> Track:
    notices, count, motion = sequence.notices + notices_of(result.record), len(result.actions), result.motion
    if count < expected:
        text = f"The footage promises {expected} frames, and {count} could be decoded."
        notices.append(Notice(NoticeCode.CUT_SHORT, text))
    if gaps := np.count_nonzero(np.isnan(motion.joints[:, 0, 0])):
        who = "This person was not" if result.record.get("people_seen", 1) > 1 else "Nobody was"
        notices.append(Notice(NoticeCode.GAPS, f"{who} found in {gaps} of {count} frames; they are gaps."))
    record = result.record | {
        "cameras": [camera.name for camera in sequence.cameras],
        "offsets_s": result.record.get("offsets_s", sequence.offsets_s),
    }
    motion = motion.timed(sequence.times[motion.first_frame :][:count])
    return replace(result, motion=motion, record=with_notices(record, notices))
