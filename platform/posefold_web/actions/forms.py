from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from posefold.formats.labels import OTHER_ACTION
from posefold.formats.motion_files import MOTION_SUFFIXES
from posefold.manifolds.action import ACTION_NAME, built_in_actions
from posefold_web.actions.models import TrainedAction
from posefold_web.jobs.models import Status
from posefold_web.jobs.queue import enqueue
from posefold_web.media import store_upload
from posefold_web.teams.models import Team

_SUFFIXES = (*MOTION_SUFFIXES, ".asf")


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


class TrainingForm(forms.Form):
    name = forms.CharField(max_length=60)
    motions = _FilesField(
        label="Motion files",
        widget=_FilesInput({"accept": ",".join(_SUFFIXES)}),
        help_text="Up to 500 TRC, BVH, or AMC files with their ASF. One cycle or one performance is enough.",
    )
    labels = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": ".csv"}),
        help_text="Optional: a CSV of file, start_frame, end_frame and action. Only this name's ranges are used.",
    )
    kind = forms.ChoiceField(
        choices=[("auto", "Find out"), ("cyclic", "A cycle, like gait"), ("one-off", "One-off, like a kick")]
    )
    mirror = forms.BooleanField(label="Also learn from the mirror image", required=False)

    def __init__(self, team: Team, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        self._team = team

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not ACTION_NAME.fullmatch(name):
            raise forms.ValidationError("Use letters, digits, spaces, - and _.")
        ours = TrainedAction.objects.filter(team=self._team, name__iexact=name).exclude(job__status=Status.FAILED)
        if name.casefold() in (*built_in_actions(), OTHER_ACTION) or ours.exists():
            raise forms.ValidationError(f"The name {name} is taken. Choose another.")
        return name

    def clean_motions(self) -> list[UploadedFile]:
        files: list[UploadedFile] = self.cleaned_data["motions"]
        names = [str(file.name).casefold() for file in files]
        for name in names:
            if not name.endswith(_SUFFIXES) or len(name.encode()) > 200 or names.count(name) > 1:
                raise forms.ValidationError(
                    f"{name}: each file needs a short name of its own, ending in {', '.join(_SUFFIXES)}."
                )
        if not any(name.endswith(MOTION_SUFFIXES) for name in names):
            raise forms.ValidationError("An ASF file is only a skeleton. Add its AMC files.")
        return files

    def start_training(self) -> None:
        chosen = self.cleaned_data
        action = TrainedAction(team=self._team, name=chosen["name"], kind=chosen["kind"], mirror=chosen["mirror"])
        action.input_folder.mkdir(parents=True)
        for motion in chosen["motions"]:
            store_upload(motion, action.input_folder / motion.name)
        if chosen["labels"]:
            store_upload(chosen["labels"], action.labels_file)
        with transaction.atomic():
            action.job = enqueue("train", action.pk)
            action.save(force_insert=True)
