"""Telling who is who in two sets of motions, by where they were."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from posefold.analysis.evaluation import evaluate, lined_up
from posefold.arrays import Array
from posefold.data.motion import Motion
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.formats.labels import labels_beside, read_labels
from posefold.formats.motion.files import read_reference, reference_files

# Two bodies are never this near each other, joint for joint; and one that is this far off is someone else.
SAME_PERSON_MM, ELSEWHERE_MM = 250.0, 600.0


def distances_mm(motion: Motion, other: Motion) -> Array:
    """The mean distance of the joints in each of the first motion's frames; NaN where either has a gap."""
    apart = np.linalg.norm(motion.joints - other.at(motion.times), axis=2)
    counts = np.isfinite(apart).sum(axis=1)
    return np.nansum(apart, axis=1) / np.where(counts, counts, np.nan)


def evaluate_people(
    result: Track | Motion,
    reference: Path,
    *,
    labels: Path | None = None,
    frames: slice = slice(None),
    align: bool = True,
) -> dict[str, Any]:
    """The evaluation of whoever a reference file matches, with their number as `person` if the result has people.

    For a folder of references it has `people`, with such an evaluation for each match, and what is left unmatched.
    `labels` is a table of true actions; by default, those beside the reference.
    """
    numbered = result.people if isinstance(result, Track) else ()
    people, files = numbered or (result,), reference_files(reference)
    if not files:
        raise InputError(f"{reference}: has no motion file. Give a reference, or a folder with one for each person.")
    motions, reports = [read_reference(file) for file in files], []
    matches = match_references(people, motions, align=align)
    for person, own in matches.items():
        file = files[own]
        true_actions = (
            [each for each in read_labels(labels) if each.applies_to(file)] if labels else labels_beside(file)
        )
        if labels and not true_actions:
            raise InputError(f"{labels}: has no label for {file.name}. Check its file column.")
        whose = {"person": person + 1, "reference": file.name} if numbered or reference.is_dir() else {}
        reports.append(whose | evaluate(people[person], motions[own], labels=true_actions, frames=frames, align=align))
    if not reference.is_dir():
        return reports[0]
    return {
        "people": reports,
        "unmatched_people": [index + 1 for index in range(len(people)) if index not in matches],
        "unmatched_references": [file.name for index, file in enumerate(files) if index not in matches.values()],
    }


def match_references(
    people: Sequence[Track | Motion], references: Sequence[Motion], *, align: bool = True
) -> dict[int, int]:
    """Each person's reference for the whole take, by index. Someone who is never near one has none.

    References that are near nobody may be in other axes, and are lined up first. A lone one goes to the best match.
    """
    if len(people) == len(references) == 1:
        return {0: 0}
    from scipy.optimize import linear_sum_assignment

    for lines_up in (False, True)[: 1 + align]:
        nearness = np.array([[_nearness(person, each, lines_up) for each in references] for person in people])
        if nearness.any():
            break
    pairs = zip(*linear_sum_assignment(nearness, maximize=True), strict=True)
    return {int(person): int(own) for person, own in pairs if nearness[person, own] or len(references) == 1}


def _nearness(person: Track | Motion, reference: Motion, align: bool) -> float:
    """Each frame adds up to 1, so that a moment's perfect match does not beat a whole take's good one."""
    if align:
        with suppress(InputError):
            reference, _ = lined_up(person, reference)
    apart_mm = distances_mm(person.motion if isinstance(person, Track) else person, reference)
    return float(np.nansum(np.clip(1 - apart_mm / ELSEWHERE_MM, 0, 1)))
