"""The built-in methods. Each imports its stages only when it runs, since they bring in numba."""

from typing import TYPE_CHECKING

from pydantic import Field

from posefold.trackers.method import Method

if TYPE_CHECKING:
    from posefold.trackers.search import Stage


class Hms(Method):
    """Hierarchical manifold search: the whole body, its halves, limbs and segments, then free segments."""

    name = "hms"

    threshold: float = Field(1.0, ge=0, le=1, description="T: a part that scores over this is not searched further.")

    def stages(self) -> list["Stage"]:
        from posefold.trackers.free_search import FreeLimbs, FreeTrunk, PlaceBody
        from posefold.trackers.manifold_search import SearchLevel
        from posefold.trackers.prediction import Extrapolate, FollowStyle, project_on_manifold

        stages: list[Stage] = [Extrapolate(0.8), project_on_manifold, FollowStyle(0.003), PlaceBody((15,))]
        for level, samples, spacing in ((1, 7, 3), (2, 5, 3), (3, 5, 6), (4, 3, 6)):
            stages.append(SearchLevel(level, samples=samples, spacing=spacing, threshold=self.threshold))
        for probe_mm in (14, 10):
            stages += [FreeLimbs(probe_mm, self.threshold), FreeTrunk(probe_mm, self.threshold)]
        return stages
