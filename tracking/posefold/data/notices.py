"""Warnings for the user, each with a code that programs can go by."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self, TypedDict


class NoticeCode(StrEnum):
    """docs/results.md gives their meanings. They are stored, so they must not be renamed."""

    # The result
    GAPS = auto()
    POOR_FIT = auto()
    UNSEEN_LEGS = auto()
    SLOW_MOTION = auto()
    TYPICAL_POSE = auto()
    UNKNOWN_ACTION = auto()
    PARTIAL_IMPORT = auto()
    OTHER_PEOPLE = auto()
    # The rig
    KNOCKED_CAMERA = auto()
    OUT_OF_SYNC = auto()
    SWAPPED_VIDEOS = auto()
    TURNED_VIDEO = auto()
    WRONG_SCALE = auto()
    CAMERA_LEFT_OUT = auto()
    CALIBRATED = auto()
    DOUBTFUL_CALIBRATION = auto()
    NOT_CHECKED = auto()
    # The input
    PICTURE_SIZE = auto()
    PAIRED_BY_NUMBER = auto()
    UNEQUAL_FOOTAGE = auto()
    CUT_SHORT = auto()
    UNUSED_INPUT = auto()
    OTHER = auto()

    @classmethod
    def _missing_(cls, value: object) -> NoticeCode:
        """A later version may have written more codes."""
        return cls.OTHER


class NoticeRecord(TypedDict):
    code: str
    text: str


@dataclass(frozen=True)
class Notice:
    code: NoticeCode
    text: str

    @classmethod
    def from_record(cls, record: NoticeRecord) -> Self:
        return cls(NoticeCode(record["code"]), record["text"])

    def record(self) -> NoticeRecord:
        return {"code": self.code.value, "text": self.text}


def texts_of(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices]
