"""A sequence: each camera's footage, paired by name with the calibration if there is one, and on one clock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from posefold.arrays import Array
from posefold.data.notices import Notice, NoticeCode
from posefold.errors import InputError
from posefold.formats.calibration import read_calibration
from posefold.formats.layout import KINDS, Entry, Layout, paired_by_number
from posefold.formats.limits import check_duration, check_frame_count
from posefold.formats.openpose import KeypointFiles
from posefold.formats.video.depth import Depth
from posefold.formats.video.file import Video
from posefold.formats.video.footage import open_footage
from posefold.formats.video.timing import clock_for, nearest_frames, run_together
from posefold.formats.view import View, sized_view, with_square_pixels
from posefold.geometry.camera import Camera

MOST_CAMERAS = 32
LONGEST_OFFSET_S = 3600
FASTEST_FPS = 10_000
_FEW_FRAMES = 10


@dataclass(frozen=True, eq=False)
class Sequence:
    """Unless it is `calibrated`, its cameras are stand-ins that tell only their pictures' names and sizes.

    `views` are on its clock, whose frames are at `times`. `recordings` are the same as each camera took them, and
    `offsets_s` says when on the clock each of those starts. If it is part of a `whole`, the clock is that one's.
    """

    path: Path
    recordings: list[View]
    views: list[View]
    times: Array
    fps: float
    offsets_s: dict[str, float]
    notices: list[Notice]
    calibrated: bool = True
    unused_cameras: list[Camera] = field(default_factory=list)
    stated_fps: float | None = None
    offsets_were_given: bool = False
    whole: Sequence | None = None

    @property
    def cameras(self) -> list[Camera]:
        return [view.camera for view in self.views]

    @property
    def is_depth(self) -> bool:
        """Whether it is of one depth camera."""
        return self.views[0].depth is not None

    @property
    def frame_count(self) -> int:
        return len(self.times)

    def own_times(self, recording: View) -> tuple[Array, float]:
        """Of its frames, from its own first, and its rate."""
        return _own_times(self.path, recording, (self.whole or self).recordings, self.stated_fps)

    def only(self, names: Collection[str]) -> Sequence:
        """Some of its cameras, with the same frame numbers whichever they are."""
        return replace(
            self,
            recordings=[view for view in self.recordings if view.camera.name in names],
            views=[view for view in self.views if view.camera.name in names],
            offsets_s={name: seconds for name, seconds in self.offsets_s.items() if name in names},
            whole=self,
        )

    def with_offsets(self, offsets_s: Mapping[str, float]) -> Sequence:
        adjusted = self.adjusted(self.cameras, offsets_s)
        return replace(adjusted, calibrated=self.calibrated, unused_cameras=self.unused_cameras)

    def adjusted(self, cameras: Collection[Camera], offsets_s: Mapping[str, float]) -> Sequence:
        """With these calibrated cameras in the place of those of their names, and without the rest."""
        by_name = {camera.name: camera for camera in cameras}
        on_the_clock = self.whole.recordings if self.whole else [v for v in self.recordings if v.camera.name in by_name]
        views = [replace(view, camera=by_name.get(view.camera.name, view.camera)) for view in on_the_clock]
        is_offset = any(offsets_s.values())
        offsets_s = (self.whole or self).offsets_s | {name: offsets_s.get(name, 0.0) for name in by_name}
        timed = _on_one_clock(self.path, views, offsets_s, self.stated_fps)
        notices = [each for each in self.notices if not (is_offset and each.code is NoticeCode.UNEQUAL_FOOTAGE)]
        return replace(timed.only(by_name) if self.whole else timed, notices=notices)


def open_sequence(
    path: Path, *, cameras: Collection[str] = (), fps: float | None = None, offsets_s: Mapping[str, float] | None = None
) -> Sequence:
    """Check a folder and pair its entries; only each file's first picture is decoded. A lone video will do, too.

    `cameras` picks some by name. `fps` replaces the videos' own rate, and is needed where there are only images.
    """
    layout = Layout.of(path)
    rig = read_calibration(layout.calibration) if layout.calibration else []
    entries, offsets_s = layout.entries_for(rig), layout.offsets_s | dict(offsets_s or {})
    renamed = paired_by_number(entries, [camera.name for camera in rig])
    rig = [replace(camera, name=renamed.get(camera.name, camera.name)) for camera in rig]
    sequence = assemble(path, rig, entries, cameras=cameras, fps=fps or layout.fps, offsets_s=offsets_s)
    if renamed:
        pairs = ", ".join(f"{ours} is {theirs}" for theirs, ours in renamed.items())
        text = f"The footage is paired with the calibration's cameras by number: {pairs}."
        sequence.notices.append(Notice(NoticeCode.PAIRED_BY_NUMBER, text))
    return sequence


def assemble(
    path: Path,
    rig: list[Camera],
    entries: list[Entry],
    *,
    cameras: Collection[str] = (),
    fps: float | None = None,
    offsets_s: Mapping[str, float] | None = None,
) -> Sequence:
    """Of entries that are paired already, wherever they lie. `rig` is empty without a calibration."""
    calibrated = {camera.name.casefold(): camera for camera in rig}
    videos, masks, backgrounds, keypoints, depths = (_by_camera(entries, kind) for kind in KINDS)
    filmed = videos | masks | depths
    known = _listed([camera.name for camera in rig])
    if not filmed:
        each = f"each camera ({known})" if known else "each camera"
        raise InputError(f"{path}: has no footage. Put a file for {each} in videos/, masks/ or depth/.")
    for name in (*cameras, *(offsets_s or ())):
        if name.casefold() not in filmed:
            raise InputError(f"{path}: has no footage for a camera named {name}. Choose from {', '.join(filmed)}.")
    chosen = {name.casefold() for name in cameras} or set(filmed)
    if rig and (unknown := sorted(chosen - calibrated.keys())):
        raise InputError(
            f"{filmed[unknown[0]]}: the calibration has no camera of this name. Rename it to one of {known}."
        )
    if len(chosen) > MOST_CAMERAS:
        raise InputError(f"{path}: has {len(chosen)} cameras, over the limit of {MOST_CAMERAS}. Choose fewer.")

    notices: list[Notice] = []
    depths = _lone_depth(path, {name: depths[name] for name in chosen & depths.keys()}, chosen, videos | masks, notices)
    if depths and not rig:
        raise InputError(
            f"{path}: has depth but no intrinsics, without which a pixel is no point in space. Add a calibration.toml "
            "with the depth camera's name, size and matrix."
        )
    views, spelled = [], {entry.camera.casefold(): entry.camera for entry in entries}
    for name in (name for name in calibrated or filmed if name in chosen):
        video, mask, background = (open_footage(k[name]) if name in k else None for k in (videos, masks, backgrounds))
        ready = KeypointFiles.open(keypoints[name]) if name in keypoints else None
        depth = Depth.open(depths[name]) if name in depths else None
        if video and depth and abs(video.frame_count - depth.frame_count) > _FEW_FRAMES:
            raise InputError(
                f"{video.path}: has {video.frame_count} frames, and the depth {depth.frame_count}. They are paired "
                "frame for frame, so give one of colour for each of depth, or leave the colour out."
            )
        if not (mask or ready or depth):
            video, background = (with_square_pixels(each, calibrated.get(name)) for each in (video, background))
        footage = video or depth or mask
        assert footage
        camera = calibrated.get(name) or Camera.unknown(spelled[name], footage.size)
        views.append(sized_view(View(camera, video, mask, background, ready, depth), notices))
    unused = [camera for name, camera in calibrated.items() if name not in chosen]
    if unused and not cameras:
        text = f"Calibrated, but without footage and left out: {_listed([each.name for each in unused])}."
        notices.append(Notice(NoticeCode.CAMERA_LEFT_OUT, text))
    caveats = dict.fromkeys(view.camera.caveat for view in views)
    notices += [Notice(NoticeCode.DOUBTFUL_CALIBRATION, caveat) for caveat in caveats if caveat]
    given = {name.casefold(): seconds for name, seconds in (offsets_s or {}).items()}
    offsets = {view.camera.name: given.get(view.camera.name.casefold(), 0.0) for view in views}
    sequence = _on_one_clock(path, views, offsets, fps)
    return replace(
        sequence,
        notices=notices + sequence.notices,
        calibrated=bool(rig),
        unused_cameras=unused,
        offsets_were_given=bool(given),
    )


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def _by_camera(entries: list[Entry], kind: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for entry in entries:
        name = entry.camera.casefold()
        if entry.kind == kind and found.setdefault(name, entry.path) != entry.path:
            raise InputError(f"{entry.path}: {found[name].name} is footage of the same camera. Keep one of the two.")
    return found


def _lone_depth(
    path: Path, depths: dict[str, Path], chosen: set[str], pictured: Collection[str], notices: list[Notice]
) -> dict[str, Path]:
    """Several cameras are tracked by their pictures."""
    if not depths or len(chosen) == 1:
        return depths
    if not chosen.issubset(pictured):
        raise InputError(f"{path}: depth is tracked from one camera alone. Choose one of {', '.join(sorted(depths))}.")
    text = "With several cameras the videos are tracked, and the depth is not used. Choose one to use it."
    notices.append(Notice(NoticeCode.UNUSED_INPUT, text))
    return {}


def _own_times(path: Path, view: View, views: list[View], stated: float | None) -> tuple[Array, float]:
    """A stated rate is the fastest video's true one, as in slow motion; the others keep their ratio to it."""
    count, footage = min(stream.frame_count for stream in view.streams), view.footage
    rates = [rate for each in views if (rate := each.footage.fps)]
    fastest = max(rates, default=None) or next((v.masks.fps for v in views if v.masks), None) or stated
    if not fastest:
        raise InputError(f"{path}: images do not say how fast they were taken. State the frame rate.")
    if not 0 < (stated or fastest) <= FASTEST_FPS:
        raise InputError(
            f"{path}: a frame rate of {stated or fastest:g} is not within the limit of 0 to {FASTEST_FPS:,}. State the "
            "true one."
        )
    pace = stated / fastest if stated and abs(stated / fastest - 1) > 0.01 else 1.0
    rate = footage.fps or fastest
    check_frame_count(footage.path, count)
    check_duration(footage.path, count / (rate * pace))
    uneven = footage.uneven_times if isinstance(footage, Video) else None
    return (np.arange(count) / rate if uneven is None else uneven[:count]) / pace, rate * pace


def _on_one_clock(path: Path, views: list[View], offsets_s: Mapping[str, float], stated: float | None) -> Sequence:
    if not all(abs(seconds) <= LONGEST_OFFSET_S for seconds in offsets_s.values()):
        raise InputError(f"{path}: an offset is over the limit of {LONGEST_OFFSET_S} s. Give them in seconds.")
    own = {view.camera.name: _own_times(path, view, views, stated) for view in views}
    offsets_s = {name: offsets_s.get(name, 0.0) for name in own}
    times, rates = {name: own[name][0] + offsets_s[name] for name in own}, {name: own[name][1] for name in own}
    notices = [
        Notice(
            NoticeCode.CUT_SHORT,
            f"{view.footage.path.name} is cut short: it has {view.footage.frame_count} of its {promised} frames.",
        )
        for view in views
        if (promised := getattr(view.footage, "promised_count", 0)) > view.footage.frame_count + _FEW_FRAMES
    ]
    if run_together(times, rates):
        ticks, fps = next(iter(own.values()))
        ticks = ticks[: min(map(len, times.values()))]
        if stated and stated != fps and np.allclose(ticks * fps, np.arange(len(ticks))):
            ticks, fps = np.arange(len(ticks)) / stated, stated
        return Sequence(path, views, views, ticks, fps, offsets_s, notices, stated_fps=stated)
    ticks, fps = clock_for(path, times, rates)
    if not len(ticks):
        raise InputError(f"{path}: with these offsets, the cameras do not run at the same time. Check them.")
    timed = [
        view.retimed(nearest_frames(times[name], rates[name], ticks)) for view, name in zip(views, own, strict=True)
    ]
    if not any(offsets_s.values()):
        lengths = ", ".join(f"{name} {times[name][-1]:.1f} s at {rates[name]:.4g}" for name in own)
        text = f"The footage differs in length or in frames a second ({lengths}), and is matched by time."
        notices.append(Notice(NoticeCode.UNEQUAL_FOOTAGE, text))
    return Sequence(path, views, timed, ticks, fps, offsets_s, notices, stated_fps=stated)
