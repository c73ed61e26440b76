"""Which actions a method runs with."""

from posefold.errors import InputError
from posefold.manifolds.action import BUILT_IN_CYCLES, built_in_actions
from posefold.trackers.method import Method

_NOT_IN_THE_THESIS = ("jump", "sit", "squat", "stand")


def default_actions(method: Method) -> list[str]:
    """A method that follows no action still has `walk`, for the poses that it tries when it has lost the person."""
    is_thesis = getattr(method, "preset", "") == "thesis"
    several = [name for name in built_in_actions() if not (is_thesis and name in _NOT_IN_THE_THESIS)]
    return {"several": several, "cycles": list(BUILT_IN_CYCLES)}.get(method.uses_actions, ["walk"])


def check_actions(method: Method, names: list[str]) -> None:
    if len(names) > 1 and method.uses_actions == "one":
        raise InputError(f"Method {method.name} follows one action, not {len(names)}. Choose one, or use hms-ma.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two of the actions are named {repeated[0]}. Choose one of them.")
