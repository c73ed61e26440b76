"""Cadence and stride times, from the phase of a cycle."""

import numpy as np

from posefold.arrays import Array
from posefold.data.record import StridesRecord
from posefold.data.stretches import stretches
from posefold.formats.labels import OTHER_ACTION


def strides_by_action(phase: Array, actions: list[str], times: Array) -> dict[str, StridesRecord]:
    """A stride runs from one phase 0 to the next, and has two steps. Only whole strides of one action are timed."""
    found: dict[str, StridesRecord] = {}
    for action in sorted(set(actions) - {"", OTHER_ACTION}):
        cycles, seconds, strides = 0.0, 0.0, []
        for frames in stretches(np.array(actions) == action):
            turns, when = np.maximum.accumulate(np.unwrap(phase[frames], period=1)), times[frames]
            cycles, seconds = cycles + turns[-1] - turns[0], seconds + when[-1] - when[0]
            strikes = np.interp(np.arange(np.ceil(turns[0]), turns[-1]), turns, when)
            strides += np.column_stack([strikes[:-1], np.diff(strikes)]).round(3).tolist()
        if cycles >= 0.5:
            found[action] = {
                "cadence_steps_per_min": round(float(120 * cycles / seconds), 1),
                "stride_starts_s": [start for start, _ in strides],
                "stride_times_s": [time for _, time in strides],
            }
    return found
