"""The workers' job for a team's action."""

from typing import cast

from posefold.formats.folders import visible_entries
from posefold.formats.labels import read_labels
from posefold.formats.motion.files import MOTION_SUFFIXES
from posefold.manifolds.training import Kind, train
from posefold_web.actions.models import TrainedAction
from posefold_web.jobs.claim import Claim


def train_action(claim: Claim) -> None:
    stored = TrainedAction.objects.get(pk=claim.job.subject)
    paths = [path for path in visible_entries(stored.input_folder) if path.suffix.lower() in MOTION_SUFFIXES]
    # Uploads lose their folders, so a label's file is matched by its name alone.
    labels = (
        [label.without_folder() for label in read_labels(stored.labels_file)] if stored.labels_file.exists() else None
    )
    action = train(paths, stored.name, labels=labels, mirror=stored.mirror, kind=cast(Kind, stored.kind))
    action.save(claim.scratch / "action")
    with claim.finishing():
        (claim.scratch / "action").replace(stored.file)
        stored.cyclic, stored.seconds = action.cyclic, action.seconds
        stored.save(update_fields=["cyclic", "seconds"])
