"""One person's result from the frames of several, once their identities have been corrected."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from posefold import __version__
from posefold.arrays import Array
from posefold.body.person import ANYONE, Person
from posefold.body.segments import ORIENTATION
from posefold.data.corrections import Correction
from posefold.data.jointed import JointedMotion
from posefold.data.track import Track
from posefold.errors import InputError
from posefold.fitting.recording import Recording, fit_recording_constants
from posefold.fitting.settings import FitSettings
from posefold.fitting.shape_prior import shape_prior
from posefold.formats.sequence import Sequence
from posefold.geometry.camera import Camera
from posefold.geometry.rotations import nearest_equivalent
from posefold.manifolds.action import Action
from posefold.progress import Progress, ignore_progress
from posefold.trackers.auto.guidance import Guidance
from posefold.trackers.auto.patching import patched
from posefold.trackers.auto.rough_track import scene_of
from posefold.trackers.fitted_body import constants_of


def spliced(
    sequence: Sequence,
    people: list[Track],
    own: int,
    origins: Array,
    *,
    actions: list[Action],
    person: Person = ANYONE,
    corrections: Collection[Correction] = (),
    other_cameras: Collection[Camera] = (),
    progress: Progress = ignore_progress,
) -> Track:
    """The person at the index `own`, with each frame from the one of the `people` that `origins` names.

    Those frames were fitted with another's bones, and either body may have been sized on both people. So the body and
    every pose are fitted again, to the observations that come with the frames. `person` is what is known of the body.
    """
    if (origins == own).all():
        return people[own]
    jointed = [each.jointed for each in people if each.jointed]
    if len(jointed) < len(people):
        raise InputError("Identities can be corrected only with everyone's poses.npy and observations.bin.")
    base, frames = people[own], np.arange(len(origins))
    observations, first = jointed[own].observations.copy(), base.motion.first_frame
    for at in np.flatnonzero(origins != own).tolist():
        observations.discard([first + at])
        observations.add(jointed[origins[at]].observations.of([first + at]))
    poses = np.array([each.poses for each in jointed])[origins, frames]
    for at in frames[1:][np.isfinite(poses[1:, 0] + poses[:-1, 0])]:
        poses[at, ORIENTATION] = nearest_equivalent(poses[at, ORIENTATION], poses[at - 1, ORIENTATION])
    scene = replace(scene_of(sequence), other_cameras=tuple(other_cameras))
    guidance = Guidance(corrections, scene.all_cameras)
    constants = constants_of(base, [camera.name for camera in scene.all_cameras])
    rough = Recording(scene, observations, first, poses, constants, edit=guidance.applied)
    sized = fit_recording_constants(rough, shape_prior(person), FitSettings())
    rough = replace(sized, constants=replace(constants, shape=sized.constants.shape))
    everywhere = np.ones(len(frames), bool)
    unfitted = replace(base, jointed=JointedMotion(poses, observations))
    result = patched(unfitted, rough, everywhere, everywhere, guidance, actions, lambda: progress(1, 1))
    result.record.pop("retracked_frames")
    result.record["version"] = __version__
    return result
