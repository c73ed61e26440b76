"""Noticing that one camera has been knocked since it was calibrated, and turning its rays back."""

from dataclasses import replace

import cv2
import numpy as np

from posefold.body.skeleton import PELVIS
from posefold.data.notices import Notice, NoticeCode
from posefold.geometry.camera import Camera
from posefold.perception.evidence import Evidence
from posefold.trackers.auto.fit import ContinuousFit
from posefold.trackers.search import Search

# A smaller shift of a camera's rays, where the person is, may only be the body model's error.
_LEAST_SHIFT_MM = 16.0
_MEMORY = 0.85
_FEWEST_CAMERAS = 3


class Aim:
    """If every camera might have turned, the person might be anywhere; so it looks for the one that explains most.

    `camera` is that one, or None, and `radians` is its rays' turn towards its picture's right and bottom.
    """

    def __init__(self, cameras: list[Camera]) -> None:
        self.camera: int | None = None
        self.radians = np.zeros(2)
        self._cameras = cameras
        self._information, self._pull = np.zeros((2 * len(cameras),) * 2), np.zeros(2 * len(cameras))

    def corrected(self, evidence: Evidence) -> Evidence:
        if self.camera is None:
            return evidence
        camera = self._cameras[self.camera]
        turn = cv2.Rodrigues(np.array([-self.radians[1], self.radians[0], 0]) @ camera.rotation)[0]
        rays, its = evidence.rays.copy(), evidence.ray_cameras == self.camera
        rays[:3, its] = turn @ (rays[:3, its] - camera.centre[:, None]) + camera.centre[:, None]
        rays[3:6, its] = turn @ rays[3:6, its]
        sightings = [
            replace(sighting, rays=sighting.rays @ turn.T) if index == self.camera else sighting
            for index, sighting in zip(evidence.sighting_cameras, evidence.sightings, strict=True)
        ]
        return replace(evidence, rays=rays, sightings=sightings)

    def learn(self, search: Search, fit: ContinuousFit) -> None:
        """From a frame that has just been fitted to corrected evidence."""
        count = len(self._cameras)
        if count < _FEWEST_CAMERAS:
            return
        depths = np.array([np.linalg.norm(search.pose[PELVIS] - camera.centre) for camera in self._cameras])
        shifts_per_radian = np.array([camera.rotation[:2] for camera in self._cameras]) * depths[:, None, None]
        information, pull = fit.camera_equations(search, shifts_per_radian)
        applied = np.zeros((count, 2))
        if self.camera is not None:
            applied[self.camera] = self.radians
        self._information = _MEMORY * self._information + information
        self._pull = _MEMORY * self._pull + pull + information @ applied.ravel()

        each = np.arange(count)
        # The weak prior keeps a camera that sees nothing where it is.
        own_information = (
            self._information.reshape(count, 2, count, 2)[each, :, each]
            + np.eye(2) * depths[:, None, None] ** 2 / 50**2
        )
        turns = np.linalg.solve(own_information, self._pull.reshape(count, 2, 1))[..., 0]
        best = int(np.vecdot(turns, self._pull.reshape(count, 2)).argmax())
        knocked = np.linalg.norm(turns[best]) * depths[best] > _LEAST_SHIFT_MM
        self.camera, self.radians = (best, turns[best]) if knocked else (None, np.zeros(2))

    def notices(self) -> list[Notice]:
        if self.camera is None:
            return []
        name, degrees = self._cameras[self.camera].name, np.degrees(np.linalg.norm(self.radians))
        text = f"Camera {name} seems to point {degrees:.1f}° off its calibration. That was corrected; calibrate again."
        return [Notice(NoticeCode.KNOCKED_CAMERA, text)]
