"""Changes that say what they were based on, so that none overwrites a colleague's unseen."""

from typing import Any

from django.db import transaction
from rest_framework import exceptions, serializers

from posefold_web.teams.rest import TeamSerializer

_LONGEST_QUOTE = 300


class Conflict(exceptions.APIException):
    status_code = 409


class EditableSerializer(TeamSerializer):
    """It stores only the given fields, so that what a worker or a colleague has just stored in the others stays."""

    def get_fields(self) -> dict[str, serializers.Field]:
        about = "The values that you last saw, by field. If another has replaced one since, 409 gives it as `current`."
        return super().get_fields() | {"base": serializers.DictField(write_only=True, required=False, help_text=about)}

    @transaction.atomic
    def save(self, **kwargs: Any) -> Any:
        base = self.validated_data.pop("base", {})
        if self.instance:
            self.instance.refresh_from_db(from_queryset=type(self.instance)._default_manager.select_for_update())
            self.reconcile(base)
        return super().save(**kwargs)

    def reconcile(self, base: dict[str, Any]) -> None:
        stored, given = self.to_representation(self.instance), self.initial_data
        theirs = {
            name: stored[name]
            for name, seen in base.items()
            if name in self.validated_data and not any(_is_same(stored[name], own) for own in (seen, given[name]))
        }
        if theirs:
            conflict = Conflict()
            changes = " and ".join(f"the {_told(name, value)}" for name, value in theirs.items())
            conflict.detail = {"detail": f"Since you loaded this, someone has changed {changes}.", "current": theirs}
            raise conflict

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Any:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        instance.save(update_fields=validated_data)
        return instance


def _is_same(stored: Any, given: Any) -> bool:
    """A form has empty text for null, and its own line ends."""
    if isinstance(stored, int | float | list):
        return bool(stored == given)
    return str(stored or "").strip().splitlines() == str(given or "").strip().splitlines()


def _told(name: str, value: Any) -> str:
    text = str(value or "")
    quoted = f"“{text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}”" if text else "nothing"
    return f"{name.removesuffix('_mm')} to {quoted}"
