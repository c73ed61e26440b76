"""The limits that footage and motion share. A reader checks what a header claims before it allocates for that."""

from pathlib import Path

from posefold.errors import InputError

MOST_FRAMES = 1_000_000
LONGEST_HOURS = 10
LARGEST_SIDE_PX = 8192


def check_frame_count(path: Path, frames: float) -> None:
    if frames > MOST_FRAMES:
        raise InputError(
            f"{path}: claims {frames:,.0f} frames, over the limit of {MOST_FRAMES:,}. Cut it into shorter takes or, if "
            "that count is wrong, export it again."
        )


def check_duration(path: Path, seconds: float) -> None:
    if not seconds <= 3600 * LONGEST_HOURS:
        raise InputError(
            f"{path}: lasts {seconds / 3600:.3g} hours, over the limit of {LONGEST_HOURS}. Check its frame rate."
        )


def check_picture_size(path: Path, *sides: int) -> None:
    if max(sides) > LARGEST_SIDE_PX:
        raise InputError(f"{path}: the pictures are over the limit of {LARGEST_SIDE_PX} px a side. Scale them down.")
