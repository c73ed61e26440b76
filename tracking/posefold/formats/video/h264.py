"""Writing video."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2

from posefold.arrays import Array, Size

_BT601 = 6


def write_video(
    path: Path, pictures: Iterable[Array], size: Size, fps: float, *, quality: int = 23, light: bool = False
) -> None:
    """H.264 that browsers play and can seek in, with frame n at time n / fps. Sides must be even.

    A `light` one is larger, but quicker to write and to decode, and keeps to one core. Pictures are BGR or BGRA.
    """
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        options = {"crf": str(quality), "preset": "ultrafast" if light else "superfast", "g": "15", "bf": "0"}
        stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        codec = stream.codec_context
        (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
        codec.thread_count = 1 if light else 0
        codec.colorspace = _BT601  # untagged, a browser guesses BT.709 and shifts the colours
        for index, picture in enumerate(pictures):
            planes: Array = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
