"""Storing edits so that none is lost, none is made twice, and none overwrites one that its author has not seen."""

from pathlib import Path
from typing import Any

from django.db import transaction
from rest_framework import serializers

from posefold.errors import InputError
from posefold.formats.documents import parse_json
from posefold_web.annotations import kinds
from posefold_web.annotations.models import Revision
from posefold_web.datasets.models import Sequence

FORMAT_VERSION = 2
MOST_ANNOTATIONS = 20_000
_LARGEST_FILE_MB, _ITEMS_EACH = 20, 80


class Conflict(Exception):
    def __init__(self, latest: Revision) -> None:
        self.latest = latest


@transaction.atomic
def edit(sequence: Sequence, author: Any, *, key: str, kind: str, data: Any, base: int, mark: str) -> Revision:
    """`base` is the revision of this key that the author last saw, or 0."""
    Sequence.locked(sequence.pk)  # its revisions are then numbered in the order in which readers come to see them
    if mark and (repeated := sequence.revisions.filter(edit=mark, key=key).first()):
        return repeated
    latest = sequence.revisions.filter(key=key, is_latest=True).first()
    if latest and latest.kind != kind:
        raise InputError(f"The annotation {key} is a {latest.kind}, not a {kind}.")
    # A removal that its author never saw costs nobody's work.
    if latest and latest.pk != base and (latest.data or base):
        raise Conflict(latest)
    if latest is None and Revision.current(sequence).count() >= MOST_ANNOTATIONS:
        raise InputError(f"A sequence can have {MOST_ANNOTATIONS:,} annotations. Remove some first.")
    if kind == "comment" and data:
        first = sequence.revisions.filter(key=key, data__isnull=False).first()
        data = data | {"by": first.data.get("by", "") if first and first.data else author.username}
    return supersede(sequence, key, kind=kind, data=data, edit=mark, author=author)


def supersede(sequence: Sequence, key: str, **fields: Any) -> Revision:
    """Within a transaction that has locked the sequence."""
    sequence.revisions.filter(key=key, is_latest=True).update(is_latest=False)
    return sequence.revisions.create(key=key, **fields)


def exported(sequence: Sequence) -> dict[str, Any]:
    listed = [{"key": each.key, "kind": each.kind, "data": each.data} for each in Revision.current(sequence)]
    # A reader of format 1 would take everyone's marks for the main person's.
    version = FORMAT_VERSION if any("identity" in (each["data"] or {}) for each in listed) else 1
    return {"format_version": version, "sequence": sequence.name, "annotations": listed}


@transaction.atomic
def import_file(sequence: Sequence, author: Any, file: Any) -> dict[str, int]:
    """All of it or none. Where the sequence has an annotation already, its own is kept."""
    given = {key: (kind, data) for key, kind, data in _read(sequence, file)}
    Sequence.locked(sequence.pk)
    present = dict(Revision.current(sequence).values_list("key", "data"))
    new = {key: rest for key, rest in given.items() if key not in present}
    if len(present) + len(new) > MOST_ANNOTATIONS:
        raise InputError(f"{file.name}: takes the sequence past the limit of {MOST_ANNOTATIONS:,} annotations.")
    removed = sequence.revisions.filter(is_latest=True, data__isnull=True).values_list("pk", "key")
    sequence.revisions.filter(pk__in=[pk for pk, key in removed if key in new]).update(is_latest=False)
    Revision.objects.bulk_create(
        (
            Revision(sequence=sequence, key=key, kind=kind, data=data, author=author)
            for key, (kind, data) in new.items()
        ),
        batch_size=500,
    )
    return {
        "added": len(new),
        "differing": sum(key in present and present[key] != data for key, (_, data) in given.items()),
    }


def _read(sequence: Sequence, file: Any) -> list[tuple[str, str, Any]]:
    if file.size > _LARGEST_FILE_MB * 2**20:
        raise InputError(f"{file.name}: is over the limit of {_LARGEST_FILE_MB} MB for annotations.")
    read: list[tuple[str, str, Any]] = []
    try:
        content = parse_json(Path(file.name), file.read().decode("utf-8-sig"), _ITEMS_EACH * MOST_ANNOTATIONS)
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(f"{file.name}: was written by a newer Posefold. Upgrade to read it.")
        for each in content["annotations"][: MOST_ANNOTATIONS + 1]:
            key = serializers.CharField(max_length=200).run_validation(each["key"])
            read.append((key, each["kind"], kinds.checked(sequence, key, each["kind"], each["data"])))
    except serializers.ValidationError as error:
        raise InputError(f"{file.name}: annotation {len(read) + 1} does not fit: {_first(error.detail)}") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{file.name}: is not a file of annotations ({error!r:.100}). Export it again.") from error
    return read


def _first(detail: Any) -> str:
    return (
        _first(next(iter(detail.values() if isinstance(detail, dict) else detail)))
        if isinstance(detail, dict | list)
        else detail
    )
