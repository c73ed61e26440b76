"""One body for each subject, however many of their runs start at once."""

from dataclasses import replace

import numpy as np
from django.db import transaction

from posefold.body.person import Person
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.trackers.method import BodyMethod, Method
from posefold_web.datasets.models import Sequence, Subject
from posefold_web.runs.models import Run

# A run must see the person for this long, and this surely, for its body to become the subject's.
_TRUSTED_S, _TRUSTED_CONFIDENCE = 1.0, 0.6


def person_for(run: Run) -> Person:
    """What was asked for, and the rest from the subject as they are now."""
    asked = Person(**run.person or {})
    if run.is_repeat or asked.lengths_mm:
        return asked
    known = Sequence.objects.get(pk=run.sequence_id).person
    return replace(known, height_mm=asked.height_mm or known.height_mm)


def needs_a_body(run: Run, method: Method, person: Person) -> bool:
    """Whether its subject has none yet, and its footage could give one."""
    sequence = run.sequence
    seconds = len(range(sequence.frame_count or 0)[run.first_frame : run.stop_frame]) / (sequence.fps or 1)
    could_fit = isinstance(method, BodyMethod) and seconds >= _TRUSTED_S and not sequence.is_scaled_by_another_height
    return could_fit and bool(sequence.present_subject) and not (person.lengths_mm or run.is_repeat)


@transaction.atomic
def offer_body(run: Run, fitted: Track) -> bool:
    """Whether it became the subject's. The first that can be trusted does, if its footage is still theirs."""
    sequence = Sequence.locked(run.sequence_id)
    is_theirs = (sequence.rig_version, sequence.subject_id) == (run.rig_version, run.sequence.subject_id)
    return is_theirs and _give_body(sequence.subject_id, sequence, fitted)


def _give_body(subject: int | None, sequence: Sequence, fitted: Track) -> bool:
    sure_s = int(np.sum(fitted.confidence > _TRUSTED_CONFIDENCE)) / fitted.motion.fps
    without_one = Subject.objects.filter(pk=subject or 0, binned=None, body__isnull=True)
    return sure_s >= _TRUSTED_S and bool(without_one.update(body=fitted.record["body"], body_from=sequence.pk))


@transaction.atomic
def name_person(run: Run, subject: Subject | None) -> None:
    """Whoever else of its people had that name loses it. A body that came from the wrong person is dropped."""
    sequence = Sequence.locked(run.sequence_id)
    namesakes = [each for each in run.people if each != run and subject and each.subject == subject]
    for each, name in [*((each, None) for each in namesakes), (run, subject)]:
        if each.subject:
            Subject.objects.filter(pk=each.subject.pk, body_from=sequence.pk).update(body=None, body_from=None)
        each.named, each.own_subject = True, name
        each.save(update_fields=["named", "own_subject"])
    has_own_bones = "body" in (run.record or {}) and not (run.person or {}).get("lengths_mm")
    if subject and has_own_bones and not (run.has_earlier_inputs or sequence.is_scaled_by_another_height):
        _give_body(subject.pk, sequence, Track.load(run.result_folder))


def keep_body(run: Run) -> None:
    subject = run.subject
    if not (subject and run.record and "body" in run.record):
        raise InputError("That takes a run that has fitted a body, of a sequence that names its subject.")
    if subject.binned:
        raise InputError(f"{subject} is in the bin, so later runs would not use their body. Restore them first.")
    subject.body, subject.body_from = run.record["body"], run.sequence_id
    subject.save(update_fields=["body", "body_from"])
