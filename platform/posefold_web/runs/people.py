"""The people of a run, and which of the sequence's marks are whose.

A person's number holds only within their run, so marks go by an identity, which is the sequence's. A new run's people
take those of whoever stood in their place in earlier runs, frame by frame. A child's go along with the poses.

A run's `edit` has a `kind` and the number of a `person`: a `retrack` with their `corrections`, an `exchange` with an
`other` from a `frame` on, a `join` with an `other`, or a `drop`.
"""

from itertools import count
from typing import Any

import numpy as np

from posefold.analysis import identities
from posefold.analysis.identities import Regrouping
from posefold.analysis.matching import SAME_PERSON_MM, distances_mm
from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.formats.motion.trc import read_trc
from posefold.formats.run_folder import JOINTS_FILE
from posefold_web.jobs.models import Status
from posefold_web.runs.models import Run
from posefold_web.runs.starting import INHERITED

_MOST_RUNS_READ = 24
_MAIN, _UNKNOWN = 1, 0


def motion_of(run: Run) -> Motion:
    return read_trc(run.result_folder / JOINTS_FILE)


def regrouping_of(edit: dict[str, Any], people: list[Motion]) -> Regrouping:
    match edit["kind"]:
        case "exchange":
            return identities.exchange(people, edit["person"], edit["other"], edit["frame"])
        case "join":
            return identities.join(people, edit["person"], edit["other"])
    return identities.drop(people, edit["person"])


def new_people(lead: Run, results: list[Track]) -> dict[Run, Track]:
    """A run for each result of a fresh tracking, starting with the lead. They are not stored yet."""
    people = [lead, *(_further_person(lead, number) for number in range(2, len(results) + 1))]
    if lead.is_repeat and lead.source and len(lead.source.people) == len(people):
        for each, before in zip(people[1:], lead.source.people[1:], strict=True):
            each.own_subject = before.subject
    if not lead.is_torus:
        for each, by_frame in zip(people, _identities_by_place(lead, results), strict=True):
            each.identities = _changes_in(by_frame, results[0].motion.first_frame)
    return dict(zip(people, results, strict=True))


def heirs(child: Run, parents: list[Run], regrouping: Regrouping | None = None) -> list[Run]:
    """A child's people, each with what belongs to the poses that they take over. They are not stored yet."""
    people = []
    for number, own in enumerate(regrouping.kept if regrouping else range(len(parents)), 1):
        heir, parent = child if number == 1 else _further_person(child, number), parents[own]
        for name in ("named", "own_subject", "person", "identities", "corrections"):
            setattr(heir, name, getattr(parent, name))
        if regrouping:
            _follow_the_poses(heir, parents, own, regrouping.origins[number - 1])
        people.append(heir)
    return people


def _follow_the_poses(heir: Run, parents: list[Run], own: int, origins: Array) -> None:
    frames = heir.first_frame + np.arange(len(origins))
    theirs = np.array([_identities_in(each, frames) for each in parents])
    heir.identities = _changes_in(theirs[origins, np.arange(len(frames))], heir.first_frame)
    heir.corrections = [
        each
        for index, parent in enumerate(parents)
        for each in parent.corrections or []
        if index == (origins.take(each["frame"] - heir.first_frame, mode="clip") if "frame" in each else own)
    ] or None


def _further_person(lead: Run, number: int) -> Run:
    shared = (*INHERITED, "experiment", "source", "author", "number", "edit", "rig_version", "result_version")
    own = {"lead": lead, "person_number": number, "person": None, "named": True, "own_subject": None}
    return Run(**{name: getattr(lead, name) for name in shared} | own)


def _identities_by_place(lead: Run, results: list[Track]) -> Array:
    """(people, frames). Where no earlier run says who someone is, they are who they were in the nearest frame."""
    earlier = lead.sequence.runs.filter(job__status=Status.DONE).exclude(method="torus").defer("record", "person")
    taken = {identity for each in earlier.values_list("identities", flat=True) for _, identity in each} | {_MAIN}
    is_pointed_at = bool(lead.parameters.get("person"))
    has_company = len(results) > 1 or is_pointed_at or results[0].record.get("people_seen", 1) > 1
    found = np.full((len(results), len(results[0].actions)), _UNKNOWN)
    if not has_company and taken == {_MAIN}:
        return found + _MAIN
    frames, is_main_elsewhere = results[0].motion.first_frame + np.arange(found.shape[1]), is_pointed_at
    for run in earlier[:_MOST_RUNS_READ]:
        if not (run.inputs.has_the_room_of(lead.inputs) and (run.result_folder / JOINTS_FILE).is_file()):
            continue
        motion, theirs = motion_of(run), _identities_in(run, frames)
        apart_mm = np.array([distances_mm(result.motion, motion) for result in results])
        for own, is_near in zip(found, apart_mm < SAME_PERSON_MM, strict=True):
            is_free = (own == _UNKNOWN) & (found != theirs).all(axis=0)
            own[is_near & is_free] = theirs[is_near & is_free]
        is_main_elsewhere |= has_company and bool(np.isfinite(apart_mm[0, theirs == _MAIN]).any())
    unused = count(max(taken) + 1)
    for index, own in enumerate(found):
        if len(known := np.flatnonzero(own)):
            guesses = own[known[np.searchsorted((known[1:] + known[:-1]) / 2, np.arange(len(own)))]]
        else:
            is_main = index == 0 and not is_main_elsewhere and not (found == _MAIN).any()
            guesses = np.full(len(own), _MAIN if is_main else next(unused))
        clashes = (own == _UNKNOWN) & (found == guesses).any(axis=0)
        own[:] = np.where(clashes, next(unused), guesses) if clashes.any() else guesses
    return found


def _identities_in(run: Run, frames: Array) -> Array:
    return np.array([run.identity_at(frame) for frame in frames.tolist()])


def _changes_in(by_frame: Array, first_frame: int) -> list[list[int]]:
    """As `Run.identities` has them. The first holds from before the run starts."""
    changes = (np.flatnonzero(np.diff(by_frame)) + 1).tolist()
    if not changes and by_frame[0] == _MAIN:
        return []
    return [[0, int(by_frame[0])], *([first_frame + at, int(by_frame[at])] for at in changes)]
