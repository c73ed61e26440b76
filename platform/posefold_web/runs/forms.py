"""The form that starts a run. Its parameter fields come from the methods' own classes."""

from typing import Any, Literal, get_args, get_origin
from uuid import uuid4

from django import forms

from posefold.errors import InputError
from posefold.formats.frame_range import parse_frame_range
from posefold.manifolds.action import BUILT_IN_CYCLES, built_in_actions
from posefold.trackers.method import FLAGS, BodyMethod, Method, installed_methods, make_method, parameter_text
from posefold_web.actions.models import TrainedAction
from posefold_web.datasets.models import Sequence
from posefold_web.runs.listing import changed_parameters
from posefold_web.runs.models import LARGEST_SEED, Run, StartSource
from posefold_web.runs.starting import RunRequest


class RunForm(forms.Form):
    method = forms.ChoiceField()
    action = forms.ChoiceField(initial="walk", required=False)
    actions = forms.MultipleChoiceField(
        label="Actions to tell apart", widget=forms.CheckboxSelectMultiple, required=False
    )
    cycles = forms.MultipleChoiceField(
        label="Cycles to tell apart", widget=forms.CheckboxSelectMultiple, required=False
    )
    start_source = forms.ChoiceField(label="Start from", widget=forms.RadioSelect, initial=StartSource.FOUND)
    start_file = forms.FileField(
        label="Start-pose file",
        required=False,
        help_text="TRC, C3D or BVH, with the person's pose in the first frame, in the calibration's axes.",
        widget=forms.FileInput({"accept": ".trc,.c3d,.bvh"}),
    )
    cameras = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    frames = forms.CharField(
        required=False,
        max_length=30,
        help_text="100:200 is frames 100 to 199.",
        widget=forms.TextInput({"placeholder": "All"}),
    )
    idempotency_key = forms.CharField(widget=forms.HiddenInput, required=False, initial=uuid4)
    seed = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_SEED, initial=0)

    def __init__(self, sequence: Sequence, source: Run | None = None, data: Any = None, files: Any = None) -> None:
        self._cameras, team = sequence.camera_names, sequence.dataset.team
        self._methods = {
            n: m for n, m in installed_methods().items() if sequence.has_rig or not issubclass(m, BodyMethod)
        }
        initial: dict[str, Any] = {"cameras": self._cameras, "actions": built_in_actions(), "cycles": BUILT_IN_CYCLES}
        initial |= {"method": next(iter(self._methods))} | (_as_in(source) if source else {})
        super().__init__(data, files, label_suffix="", initial=initial)
        self._source = source
        lent = source.actions if source else []
        actions, cycles = (
            dict.fromkeys(TrainedAction.names_for(team, only_cycles=only) + lent) for only in (False, True)
        )
        named: dict[str, Any] = {"method": self._methods, "action": actions, "actions": actions, "cycles": cycles}
        named["cameras"] = self._cameras
        for name, values in named.items():
            self._offer(name, [(value, value) for value in values])
        starts = [start for start in StartSource if sequence.has_a_start_pose or start != StartSource.REFERENCE]
        self._offer("start_source", [(start.value, start.label) for start in starts])
        for name, method in self._methods.items():
            for parameter in method.model_fields:
                self.fields[f"{name}.{parameter}"] = _parameter_field(method, parameter, sequence.is_depth)

    def _offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"method": name, "summary": method.summary(), "fields": [self[f"{name}.{p}"] for p in method.model_fields]}
            for name, method in self._methods.items()
        ]

    def methods_by_use_of_actions(self) -> dict[str, str]:
        methods = installed_methods().values()
        return {use: " ".join(m.name for m in methods if m.uses_actions == use) for use in ("one", "several", "cycles")}

    def methods_with_a_start(self) -> str:
        return " ".join(name for name, method in self._methods.items() if issubclass(method, BodyMethod))

    def clean_cameras(self) -> list[str]:
        cameras: list[str] = self.cleaned_data["cameras"]
        if not cameras:
            raise forms.ValidationError("Choose one camera or more.")
        return cameras

    def run_request(self) -> RunRequest:
        """Of a valid form. Raises InputError where the library refuses a value."""
        chosen = self.cleaned_data
        name = chosen["method"]
        given = {parameter: chosen[f"{name}.{parameter}"] for parameter in installed_methods()[name].model_fields}
        method = make_method(name, {parameter: value for parameter, value in given.items() if value})
        actions = {"none": [], "one": [chosen["action"]], "several": chosen["actions"], "cycles": chosen["cycles"]}[
            method.uses_actions
        ]
        if method.uses_actions != "none" and not any(actions):
            raise InputError(f"Method {name} needs an action. Choose one.")
        return RunRequest(
            method,
            actions,
            start_source=chosen["start_source"],
            start_file=chosen["start_file"],
            cameras=chosen["cameras"],
            frames=parse_frame_range(chosen["frames"]),
            seed=chosen["seed"] or 0,
            source=self._source,
        )


def _as_in(run: Run) -> dict[str, Any]:
    """The form's values for a run to be cloned."""
    several = "cycles" if run.is_torus else "actions"
    return {
        "method": run.method,
        **{f"{run.method}.{name}": value for name, value in changed_parameters(run).items()},
        **({"action": run.actions[0], several: run.actions} if run.actions else {}),
        **({"cameras": run.cameras} if run.cameras else {}),
        "start_source": run.start_source,
        "frames": run.range_text,
        "seed": run.seed,
    }


def _parameter_field(method: type[Method], name: str, is_depth: bool) -> forms.Field:
    """Values stay text, and an empty one means the preset's default. The method's class checks them."""
    field = method.model_fields[name]
    options: dict[str, Any] = {"label": name, "required": False, "help_text": field.description or ""}
    if name in FLAGS:
        return forms.BooleanField(**options)
    default = parameter_text(method.defaults(depth=is_depth)[name])
    if (published := parameter_text(method.defaults(depth=is_depth, thesis=True)[name])) != default:
        default += f" (thesis: {published})"
    if get_origin(field.annotation) is Literal or field.annotation is bool:
        values = [parameter_text(value) for value in get_args(field.annotation) or (True, False)]
        return forms.ChoiceField(choices=[("", f"Default: {default}"), *((v, v) for v in values)], **options)
    return forms.CharField(max_length=200, widget=forms.TextInput({"placeholder": default}), **options)
