"""What a tracking method is, and finding the installed ones. Nothing here or in `methods` imports numba."""

from abc import abstractmethod
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from posefold.errors import InputError

if TYPE_CHECKING:
    from posefold.trackers.search import Stage

DEFAULT_METHOD = "hms"


class Method(BaseModel):
    """A method's parameters, and the stages that they make.

    The fields are the one source of the command's options, the API's validation and the web form. The first line of
    a subclass's docstring describes it to users.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    name: ClassVar[str]
    default_actions: ClassVar[tuple[str, ...]] = ("walk",)

    contact_weight: float = Field(
        0.85, ge=0, le=1, description="Share of the score for touching the bounding edges; the rest is overlap."
    )
    smoothing_s: float = Field(0.12, ge=0, le=2, description="Length of the final lag-free filter; 0 turns it off.")

    @abstractmethod
    def stages(self) -> list["Stage"]:
        """Run in order on every frame. Called once for each run, so a stage may keep state."""

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or cls.name).strip().splitlines()[0]


@cache
def installed_methods() -> dict[str, type[Method]]:
    methods = {method.name: method for method in (entry.load() for entry in entry_points(group="posefold.methods"))}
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
            raise InputError(f"Method {name} has no parameter {parameter}. It has {known}.") from error
        raise InputError(f"Method {name} cannot take {problem['input']} for {parameter}. {problem['msg']}.") from error


def parameter_text(value: object) -> str:
    """As a user would type it."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
