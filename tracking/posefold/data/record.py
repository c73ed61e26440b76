"""The types of run.json, which says how a run was made and what it found."""

from collections.abc import Collection
from typing import Any, NotRequired, TypedDict

from posefold.data.notices import Notice, NoticeRecord, texts_of


class BodyRecord(TypedDict):
    height_mm: int
    lengths_mm: list[float]
    sizes_mm: list[list[float]]
    shape_mm: NotRequired[dict[str, float]]


class FindingRecord(TypedDict):
    kind: str
    cameras: list[str]
    text: str
    stops: bool


class RigRecord(TypedDict):
    """What checking or calibrating the cameras found. `calibration` is TOML."""

    calibration: str
    offsets_s: dict[str, float]
    findings: list[FindingRecord]
    residuals_px: dict[str, float]
    misses_mm: dict[str, float]
    height_mm: float | None


class StridesRecord(TypedDict):
    cadence_steps_per_min: float
    stride_starts_s: list[float]
    stride_times_s: list[float]


class RunRecord(TypedDict, total=False):
    """Which keys it has depends on the method, and on the version that wrote it."""

    format_version: int
    version: str

    # What was asked for
    method: str
    parameters: dict[str, Any]
    actions: list[str]
    cycles: list[str]
    start_pose: str | None
    height_mm: float | None
    seed: int
    sequence: str
    stated_fps: float | None
    cameras: list[str]
    offsets_s: dict[str, float]

    # What it took
    cues: list[str]
    seconds: dict[str, float]
    evaluations_per_frame: float
    evaluations_by_stage: dict[str, float]
    searched_pct_by_level: dict[str, float]
    network_calls_per_frame: float

    # What it found
    person: int  # from 1, the main one
    people_seen: int
    up: list[float]
    floor_mm: float
    body: BodyRecord
    rig: RigRecord
    disagreement_mm: float | None
    clock_lags_s: dict[str, float]
    camera_turns_deg: dict[str, list[float]]
    noise_mm: dict[str, dict[str, float]]
    gait: dict[str, dict[str, Any]]
    retracked_frames: list[list[int]]
    # Set these two through `with_notices`.
    notices: list[NoticeRecord]
    warnings: list[str]

    # From the torus
    camera_centre_mm: list[float] | None
    strides: dict[str, StridesRecord]

    # From the platform. `inputs` has each file's hash.
    start_source: str
    inputs: dict[str, str]
    corrections: list[dict[str, Any]] | None


def notices_of(record: RunRecord) -> list[Notice]:
    return [Notice.from_record(each) for each in record.get("notices", [])]


def with_notices(record: RunRecord, notices: Collection[Notice]) -> RunRecord:
    """A copy with these notices in place of its own, and their texts as `warnings`."""
    return record | {"notices": [notice.record() for notice in notices], "warnings": texts_of(notices)}
