"""What a tracking method is, and finding the installed ones. Nothing here or in `methods` imports numba."""

import re
import warnings
from abc import abstractmethod
from collections import ChainMap
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from posefold.data.corrections import Pointer
from posefold.errors import InputError

if TYPE_CHECKING:
    from posefold.trackers.search import Stage

DEFAULT_METHOD = "auto"
GROUND = ("up", "floor_mm")  # parameters that belong to the room, so that a kept rig remembers them
FLAGS = ("fixed_rig",)  # parameters that are a bare option of the command, and a checkbox in the form
MOST_PEOPLE = 8
_PIXEL = r"\s*([0-9]{1,6}(?:\.[0-9]*)?)\s*"
_POINTER = re.compile(rf"(.{{1,100}}):{_PIXEL},{_PIXEL}(?:@\s*([0-9]{{1,9}})\s*)?")
Item = TypeVar("Item")
# One or more values; as text, they are separated by commas.
_SPLIT = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)
Several = Annotated[tuple[Item, ...], _SPLIT, Field(min_length=1)]
Cues = Annotated[
    Several[Literal["silhouette", "colour", "depth"]], Field(description="silhouette, with colour or depth if wanted.")
]


class Method(BaseModel):
    """A method's parameters.

    The fields are the one source of the command's options and the web form. The first line of a subclass's docstring
    describes it to users. Its `thesis_settings` add to those of its bases, and so do its `depth_settings`, which are
    its defaults on a depth camera.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    name: ClassVar[str]
    uses_actions: ClassVar[Literal["none", "one", "several", "cycles"]] = "one"
    thesis_settings: ClassVar[dict[str, Any]] = {}
    depth_settings: ClassVar[dict[str, Any]] = {}

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or cls.name).strip().splitlines()[0]

    @classmethod
    def defaults(cls, *, depth: bool = False, thesis: bool = False) -> dict[str, Any]:
        usual = {name: field.default for name, field in cls.model_fields.items()}
        return (
            usual
            | (cls._settings("depth_settings") if depth else {})
            | (cls._settings("thesis_settings") if thesis else {})
        )

    @classmethod
    def _settings(cls, name: str) -> dict[str, Any]:
        return dict(ChainMap(*(vars(base).get(name, {}) for base in cls.__mro__)))

    def on_depth(self) -> Self:
        """With the defaults for a depth camera, where nothing else was asked for."""
        asked = self.model_dump(include=self.model_fields_set)
        return type(self)(**self._settings("depth_settings") | asked)


class BodyMethod(Method):
    """A method that measures the body's joints in the room, by stages. It needs two calibrated cameras, or depth."""

    depth_settings = {"momentum": 0.4}

    momentum: float = Field(0.8, ge=0, le=1, description="Share of the last step that is carried into the next frame.")
    smoothing_s: float = Field(0.12, ge=0, le=2, description="Length of the final lag-free filter; 0 turns it off.")
    up: Annotated[tuple[float, float, float], _SPLIT] | None = Field(
        None, description="X,Y,Z of the vertical, in the calibration's axes. Without it, it is found."
    )
    floor_mm: float | None = Field(
        None, ge=-1e7, le=1e7, description="The floor's height along the vertical. Without it, it is found."
    )
    fixed_rig: bool = Field(False, description="Take the cameras and their clocks exactly as they are given.")
    person: str | None = Field(
        None, description="CAMERA:X,Y or CAMERA:X,Y@FRAME, a pixel on the person to follow. Without it, the main one."
    )

    @property
    def pointer(self) -> Pointer | None:
        """Without a frame, it has -1, for the first that is tracked."""
        found = _POINTER.fullmatch(self.person or "")
        return found and Pointer(int(found[4] or -1), found[1].strip(), (float(found[2]), float(found[3])))

    @field_validator("person")
    @classmethod
    def _is_a_pointer(cls, person: str | None) -> str | None:
        if person and not _POINTER.fullmatch(person):
            raise ValueError("it must be a camera and a pixel, as in cam1:640,360, with a frame as in cam1:640,360@25")
        return person

    @field_validator("up")
    @classmethod
    def _has_a_direction(cls, up: tuple[float, float, float] | None) -> tuple[float, float, float] | None:
        if up and not 1e-6 < max(map(abs, up)) < 1e9:
            raise ValueError("it must be a direction, as in 0,0,1")
        return up

    @abstractmethod
    def stages(self) -> list[Stage]:
        """Run in order on every frame. Called once for each run, so a stage may keep state."""


class HullMethod(BodyMethod):
    """A method whose stages search the visual hull, or a depth camera's scan."""

    thesis_settings = {
        "cues": ("silhouette", "colour", "depth"),
        "contact_weight": 0,
        "colour_weight": 0.5,
        "hue_tolerance": 0.2,
        "momentum": 0,
        "smoothing_s": 0,
        "depth_weight": 0.5,
    }
    depth_settings = {"contact_weight": 0.4}

    preset: Literal["posefold", "thesis"] = Field(
        "posefold", description="With thesis, the published settings are the defaults, without Posefold's additions."
    )
    cues: Cues = ("silhouette", "depth")
    contact_weight: float = Field(
        0.85, ge=0, le=1, description="Share of the silhouettes' score for touching the hull's edges, not overlap."
    )
    depth_weight: float = Field(0.7, ge=0, le=1, description="Share of a depth camera's score for depth, not area.")
    colour_weight: float = Field(0.04, ge=0, lt=1, description="Share of the score for colour, if it is a cue.")
    hue_tolerance: float = Field(0.12, ge=0, le=0.5, description="a: hues within this share of a turn are alike.")

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return cls._settings("thesis_settings") | given if given.get("preset") == "thesis" else given

    @field_validator("cues")
    @classmethod
    def _needs_silhouettes(cls, cues: tuple[str, ...]) -> tuple[str, ...]:
        if "silhouette" not in cues:
            raise ValueError("the hull is made of silhouettes, so they must be a cue")
        return cues

    def placing_stages(self, probes_mm: tuple[float, ...] = (15,)) -> list[Stage]:
        """How most methods begin: move the last pose on, and find the body's place in the room."""
        from posefold.trackers.thesis.free_search import PlaceBody
        from posefold.trackers.thesis.prediction import Extrapolate

        # With little momentum, most of each step is left to be found.
        return [Extrapolate(self.momentum), PlaceBody(probes_mm if self.momentum > 0.5 else (40, 20, 10))]


@cache
def installed_methods() -> dict[str, type[Method]]:
    methods = {}
    for entry in entry_points(group="posefold.methods"):
        try:
            method = entry.load()
            methods[method.name] = method
        except Exception as error:  # one broken package must not stop every command and the server
            warnings.warn(f"The method {entry.value} could not be loaded: {error!r}", stacklevel=1)
    return dict(sorted(methods.items(), key=lambda item: (item[0] != DEFAULT_METHOD, item[0])))


def make_method(name: str, parameters: dict[str, Any]) -> Method:
    """Values may be text, as from a command line or a form."""
    methods = installed_methods()
    if name not in methods:
        raise InputError(f"There is no method named {name}. Choose from {', '.join(methods)}.")
    try:
        return methods[name](**parameters)
    except ValidationError as error:
        problem = error.errors()[0]
        parameter = problem["loc"][0] if problem["loc"] else "parameters"
        if problem["type"] == "extra_forbidden":
            known = ", ".join(methods[name].model_fields)
            owners = ", ".join(other for other, method in methods.items() if parameter in method.model_fields)
            hint = f" For {parameter}, choose a method from {owners}." if owners else ""
            raise InputError(f"Method {name} has no parameter {parameter}. It has {known}.{hint}") from error
        raise InputError(f"Method {name} cannot take {problem['input']} for {parameter}. {problem['msg']}.") from error


def parameter_text(value: object) -> str:
    """As a user would type it."""
    if value is None:
        return "found"
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
