"""What checking or calibrating a rig comes to."""

from dataclasses import dataclass, field
from pathlib import Path

from posefold.data.notices import Notice, NoticeCode
from posefold.data.record import (
    FindingRecord,
    RigRecord,
)
from posefold.errors import InputError
from posefold.formats.calibration import calibration_toml
from posefold.geometry.camera import Camera

_CODE_OF_KIND = {
    "bumped": NoticeCode.KNOCKED_CAMERA,
    "calibrated": NoticeCode.CALIBRATED,
    "calibration": NoticeCode.DOUBTFUL_CALIBRATION,
    "left_out": NoticeCode.CAMERA_LEFT_OUT,
    "note": NoticeCode.NOT_CHECKED,
    "scale": NoticeCode.WRONG_SCALE,
    "swap": NoticeCode.SWAPPED_VIDEOS,
    "sync": NoticeCode.OUT_OF_SYNC,
    "turn": NoticeCode.TURNED_VIDEO,
}


@dataclass(frozen=True)
class Finding:
    """`text` names the cameras, and says what was done. With one that `stops`, the rig cannot be tracked."""

    kind: str
    cameras: list[str]
    text: str
    stops: bool = False

    @property
    def notice(self) -> Notice:
        return Notice(_CODE_OF_KIND[self.kind], self.text)

    def record(self) -> FindingRecord:
        return {"kind": self.kind, "cameras": self.cameras, "text": self.text, "stops": self.stops}


@dataclass(frozen=True, eq=False)
class Verdict:
    """The cameras to track with, under their footage's names, and when each starts on the sequence's clock."""

    cameras: list[Camera]
    offsets_s: dict[str, float]
    findings: list[Finding] = field(default_factory=list)
    residuals_px: dict[str, float] = field(default_factory=dict)
    misses_mm: dict[str, float] = field(default_factory=dict)
    height_mm: float | None = None

    @property
    def changes_anything(self) -> bool:
        return any(finding.kind != "note" for finding in self.findings)

    @property
    def stops(self) -> bool:
        return any(finding.stops for finding in self.findings)

    def require_sound(self, path: Path) -> None:
        if self.stops:
            raise InputError(f"{path}: {' '.join(finding.text for finding in self.findings)}")

    def record(self) -> RigRecord:
        return {
            "calibration": calibration_toml(self.cameras, self.residuals_px),
            "offsets_s": {name: round(seconds, 4) + 0 for name, seconds in self.offsets_s.items()},
            "findings": [finding.record() for finding in self.findings],
            "residuals_px": {name: round(px, 2) for name, px in self.residuals_px.items()},
            "misses_mm": {name: round(mm, 1) for name, mm in self.misses_mm.items()},
            "height_mm": self.height_mm and round(self.height_mm),
        }
