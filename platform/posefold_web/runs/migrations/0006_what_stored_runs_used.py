"""Works out, for what is stored already, the things that runs, bodies and calibrations now note for themselves."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import migrations

JOINT_COUNT = 15


def fill(apps: Any, _: Any) -> None:
    calibrations = apps.get_model("datasets", "Calibration").objects.values_list("toml", flat=True)
    by_hash = {hashlib.sha256(toml.encode()).hexdigest(): toml for toml in calibrations}
    for sequence in apps.get_model("datasets", "Sequence").objects.iterator():
        for number, run in enumerate(sequence.runs.order_by("created").iterator(100), 1):
            run.number, run.marked = number, run.created if run.pk == sequence.reference_run else None
            if run.record:
                run.rig_version = run.result_version = version_of(run, sequence, by_hash)
                run.coverage_pct = coverage_of(run, sequence)
                note_origins(run, sequence)
            run.save(update_fields=["number", "marked", "rig_version", "result_version", "coverage_pct"])
        note_scale(sequence, sequence.rig)


def version_of(run: Any, sequence: Any, by_hash: dict[str, str]) -> int:
    """A run from before the offsets or the calibration changed gets its own back."""
    present = sequence.calibration.toml if sequence.calibration else ""
    toml = present if "rig" in run.record else by_hash.get(run.record.get("inputs", {}).get("calibration"), present)
    offsets_s = sequence.offsets_s | run.record.get("offsets_s", {})
    shifts_s = [abs(seconds - sequence.offsets_s.get(name, 0)) for name, seconds in offsets_s.items()]
    if toml == present and max(shifts_s, default=0) * (sequence.fps or 1) <= 0.5:
        return int(sequence.rig_version)
    known = list(sequence.earlier_inputs.all())
    earlier = next((each for each in known if (each.calibration_toml, each.offsets_s) == (toml, offsets_s)), None)
    version, end = sequence.rig_version + len(known) + 1, run.first_frame + run.frame_count
    earlier = earlier or sequence.earlier_inputs.model(
        sequence=sequence,
        rig_version=version,
        proxy_folder=f"proxies-{version}",
        calibration_toml=toml,
        offsets_s=offsets_s,
        **{name: getattr(sequence, name) for name in ("layout", "camera_names", "is_depth", "fps")},
    )
    is_whole = not (run.first_frame or run.stop_frame)
    earlier.frame_count = max(earlier.frame_count or 0, end if is_whole else max(end, sequence.frame_count))
    earlier.save()
    return int(earlier.rig_version)


def coverage_of(run: Any, sequence: Any) -> float | None:
    """Of all frames, which is near enough until it is scored again."""
    with suppress(OSError, ValueError):
        summary = json.loads(Path(settings.DATA_DIR, "runs", str(run.pk), "review", "summary.json").read_text())
        frames = sum(count for action, count in summary["actions"] if action)
        joints = JOINT_COUNT - (summary["jointErrors"] or []).count(None)
        return float(round(min(100 * frames * joints / (sequence.frame_count * JOINT_COUNT), 100), 1))
    return None


def note_origins(run: Any, sequence: Any) -> None:
    note_scale(sequence, run.record.get("rig"))
    subject = sequence.subject
    if subject and subject.body and subject.body == run.record.get("body"):
        subject.body_from = sequence.pk
        subject.save(update_fields=["body_from"])


def note_scale(sequence: Any, rig: dict[str, Any] | None) -> None:
    calibration = sequence.calibration
    if not (rig and calibration and any(finding["kind"] == "calibrated" for finding in rig["findings"])):
        return
    if calibration.toml == rig["calibration"] or calibration.name == f"Found from {sequence.name}":
        calibration.found_from, calibration.height_mm = sequence.pk, rig["height_mm"]
        calibration.save(update_fields=["found_from", "height_mm"])


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_replaceable_inputs"), ("datasets", "0011_replaceable_inputs")]
    operations = [migrations.RunPython(fill)]
