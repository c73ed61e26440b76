"""Lining up videos by their sound."""

import numpy as np

from posefold.arrays import Array
from posefold.formats.sequence import Sequence
from posefold.formats.video.file import Video, read_sound

_RATE, _LISTEN_S = 8000, 120.0
# Echoes smear a match over this long. It must stand this far above any other, or the sound repeats or is not shared.
_SMEAR_S, _ECHO_S, _CLEAR = 0.004, 0.08, 1.8


def offsets_by_sound(sequence: Sequence) -> dict[str, float]:
    """When each camera starts after the first of those that share a sound. The rest are left out."""
    sounds = {
        view.camera.name: sound
        for view in sequence.recordings
        # Slow motion's sound is not at the pace that was stated for its pictures.
        if isinstance(view.video, Video) and abs(sequence.own_times(view)[1] / (view.video.fps or 1) - 1) < 0.01
        if (sound := read_sound(view.video.path, _RATE, _LISTEN_S)) and sound[0].any()
    }
    for first in sounds:
        offsets, heard = {first: 0.0}, [first]
        for known in heard:
            for name in [name for name in sounds if name not in offsets]:
                if (lag := _lag_s(sounds[known][0], sounds[name][0])) is not None:
                    offsets[name] = offsets[known] + sounds[known][1] + lag - sounds[name][1]
                    heard.append(name)
        if len(offsets) > 1:
            return offsets
    return {}


def _lag_s(first: Array, second: Array) -> float | None:
    """How far into the first the second starts, by cross-correlation of the whitened sounds (GCC-PHAT)."""
    count = 1 << (len(first) + len(second)).bit_length()
    spectrum = np.fft.rfft(first, count) * np.fft.rfft(second, count).conj()
    strength = np.abs(spectrum)
    energy = np.fft.irfft(spectrum / (strength + 0.05 * strength.mean() + 1e-20)) ** 2
    smear = round(_SMEAR_S * _RATE)
    lags = np.arange(-len(second) + 1, len(first))
    match = np.convolve(energy[lags], np.ones(smear), "same")
    best = match.argmax()
    rival = match[np.abs(lags - lags[best]) > _ECHO_S * _RATE].max(initial=0)
    near = slice(max(best - smear, 0), best + smear)
    return float(lags[near][energy[lags[near]].argmax()] / _RATE) if match[best] > _CLEAR**2 * rival else None
