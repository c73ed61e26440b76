"""Moving the points of a mask's outline onto the picture's own edges."""

import numpy as np

from posefold.arrays import Array, inner_kernel, kernel

# A step in colour, over two pixels, at which an edge gets half of the full weight.
_FAINT_STEP = 20.0


@kernel
def snap_to_edges(picture: Array, pixels: Array, inwards: Array, spread_px: float) -> tuple[Array, Array]:
    """Each point at the sharpest edge along its normal, preferring near ones, and a weight for that edge's contrast.

    A mask takes in all of a limb's blur and is cut into whole pixels, and its holes and shadows have faint edges.
    """
    reach = int(2 * spread_px) + 2
    snapped, weights = np.empty((len(pixels), 2)), np.empty(len(pixels))
    colours, steps = np.empty((2 * reach + 3, 3)), np.empty(2 * reach + 1)
    for n in range(len(pixels)):
        x, y, across, down = pixels[n, 0], pixels[n, 1], inwards[n, 0], inwards[n, 1]
        for place in range(len(colours)):
            u, v = x + (place - reach - 1) * across, y + (place - reach - 1) * down
            for channel in range(3):
                either_side = _colour(picture, u + down, v - across, channel)
                colours[place, channel] = (either_side + _colour(picture, u - down, v + across, channel)) / 2
        best, best_score = reach, 0.0
        for place in range(len(steps)):
            steps[place] = 0
            for channel in range(3):
                steps[place] += (colours[place + 2, channel] - colours[place, channel]) ** 2
            score = np.sqrt(steps[place]) * np.exp(-0.5 * ((place - reach) / spread_px) ** 2)
            if score > best_score and 0 < place < 2 * reach:
                best, best_score = place, score
        shift = (
            best - reach + (steps[best + 1] - steps[best - 1]) / (steps[best - 1] + steps[best] + steps[best + 1] + 1)
        )
        snapped[n, 0], snapped[n, 1] = x + shift * across, y + shift * down
        weights[n] = steps[best] / (steps[best] + 3 * _FAINT_STEP**2)
    return snapped, weights


@inner_kernel
def _colour(picture: Array, x: float, y: float, channel: int) -> float:
    x, y = min(max(x, 0.0), picture.shape[1] - 1.001), min(max(y, 0.0), picture.shape[0] - 1.001)
    left, top = int(x), int(y)
    upper = (1 - x + left) * picture[top, left, channel] + (x - left) * picture[top, left + 1, channel]
    lower = (1 - x + left) * picture[top + 1, left, channel] + (x - left) * picture[top + 1, left + 1, channel]
    return upper + (y - top) * (lower - upper)
