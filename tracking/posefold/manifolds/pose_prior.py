"""Which joint angles go together in everyday motion: a Gaussian, learned from motion capture."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from posefold.arrays import Array

BUILT_IN_FILE = Path(__file__).with_name("pose_prior.npz")


class PosePrior(NamedTuple):
    """Over the pose vector's JOINT_ANGLES. `whitening @ (angles - mean)` has unit variance in every direction."""

    mean: Array
    whitening: Array

    @classmethod
    def learn(cls, angles: Array, least_spread: Array) -> Self:
        """It is at least as wide as `least_spread` in each angle."""
        covariance = np.cov(angles.T) + np.diag(least_spread**2)
        return cls(angles.mean(axis=0), np.linalg.inv(np.linalg.cholesky(covariance)))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, mean=self.mean.astype("f4"), whitening=self.whitening.astype("f4"))


@cache
def built_in_prior() -> PosePrior:
    with np.load(BUILT_IN_FILE) as stored:
        return PosePrior(stored["mean"].astype(float), stored["whitening"].astype(float))
