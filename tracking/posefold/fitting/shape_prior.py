"""What is known of a person's shape before the fit."""

from typing import NamedTuple

import numpy as np

from posefold.arrays import Array
from posefold.body.markers import BONE_LENGTHS, SHAPE_NAMES, USUAL_HEIGHT_MM, average_shape, shape_covariance
from posefold.body.person import Person
from posefold.body.proportions import OWN_LENGTH, height_of
from posefold.body.skeleton import bone_lengths

_HEIGHT_SHARE, _START_POSE_MM, _KEPT_MM = 0.05, 2.0, 0.01


class ShapePrior(NamedTuple):
    mean: Array
    covariance: Array


def shape_prior(person: Person, start_pose: Array | None = None) -> ShapePrior:
    """A known person keeps their bones exactly, and a start pose sets them. Girths are only a start: clothes change."""
    if person.lengths_mm is not None:
        lengths, spread_mm = np.array(person.lengths_mm), _KEPT_MM
    elif start_pose is not None:
        lengths, spread_mm = bone_lengths(start_pose[None]), _START_POSE_MM
    else:
        mean = average_shape(person.height_mm or USUAL_HEIGHT_MM)
        return ShapePrior(mean, shape_covariance(mean, _HEIGHT_SHARE))
    average = average_shape(height_of(lengths))
    mean = np.array([(person.shape_mm or {}).get(name, mm) for name, mm in zip(SHAPE_NAMES, average, strict=True)])
    mean[BONE_LENGTHS], covariance = lengths[OWN_LENGTH], shape_covariance(mean, 0)
    covariance[BONE_LENGTHS, BONE_LENGTHS] = np.eye(len(OWN_LENGTH)) * spread_mm**2
    return ShapePrior(mean, covariance)
