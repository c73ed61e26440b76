"""The form that starts a run. Its parameter fields come from the methods' own classes."""

from typing import Any, Literal, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from posefold.errors import InputError
from posefold.manifolds.action import built_in_actions
from posefold.trackers.method import DEFAULT_METHOD, installed_methods, make_method, parameter_text
from posefold_web.datasets.models import Sequence
from posefold_web.runs.models import StartSource


class RunForm(forms.Form):
    """When valid, cleaned_data["method"] is the Method, with its parameters."""

    method = forms.ChoiceField(initial=DEFAULT_METHOD)
    action = forms.ChoiceField(initial="walk")
    start_source = forms.ChoiceField(label="Start from", widget=forms.RadioSelect, initial=StartSource.FILE)
    start_file = forms.FileField(
        label="Start-pose file",
        required=False,
        help_text="TRC or BVH, with the person's pose in the first frame, in the calibration's axes.",
        widget=forms.FileInput({"accept": ".trc,.bvh"}),
    )

    def __init__(self, sequence: Sequence, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        sources = [source for source in StartSource if sequence.has_reference or source != StartSource.REFERENCE]
        self._offer("method", [(name, name) for name in installed_methods()])
        self._offer("action", [(name, name) for name in built_in_actions()])
        self._offer("start_source", [(source.value, source.label) for source in sources])
        for name, method in installed_methods().items():
            for parameter, field in method.model_fields.items():
                self.fields[f"{name}-{parameter}"] = _parameter_field(parameter, field)

    def _offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"method": name, "summary": method.summary(), "fields": [self[f"{name}-{p}"] for p in method.model_fields]}
            for name, method in installed_methods().items()
        ]

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if cleaned.get("start_source") != StartSource.FILE:
            cleaned["start_file"] = None
        elif not cleaned.get("start_file") and "start_file" not in self.errors:
            self.add_error("start_file", "Choose the file to start from.")
        if name := cleaned.get("method"):
            given = {p: cleaned.get(f"{name}-{p}") for p in installed_methods()[name].model_fields}
            try:
                cleaned["method"] = make_method(name, {p: value for p, value in given.items() if value})
            except InputError as error:
                self.add_error(None, str(error))
        return cleaned


def _parameter_field(name: str, field: FieldInfo) -> forms.Field:
    """Values stay text, and an empty one means the default. The method's class checks them."""
    options: dict[str, Any] = {"label": name, "required": False, "help_text": field.description or ""}
    default = parameter_text(field.default)
    if get_origin(field.annotation) is Literal or field.annotation is bool:
        values = [parameter_text(value) for value in get_args(field.annotation) or (True, False)]
        return forms.ChoiceField(choices=[("", f"Default ({default})"), *((v, v) for v in values)], **options)
    return forms.CharField(max_length=200, widget=forms.TextInput({"placeholder": default}), **options)
