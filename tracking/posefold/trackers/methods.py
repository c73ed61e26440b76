"""The built-in methods. Each imports its stages only when it runs, since they bring in numba."""

from collections.abc import Collection
from math import radians
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, field_validator

from posefold.errors import InputError
from posefold.trackers.method import MOST_PEOPLE, BodyMethod, Cues, HullMethod, Method, Several

if TYPE_CHECKING:
    from posefold.trackers.search import Stage

Samples = Annotated[int, Field(ge=1, le=96, description="R: places tried on the whole-body manifold.")]
StyleWeight = Annotated[
    float, Field(ge=0, le=1, description="Pull towards the action as this person does it; 0 also ignores their style.")
]
KeepBetter = Annotated[bool, Field(description="Keep a part as it is unless the manifold has something better.")]
OtherDegrees = Annotated[
    float, Field(gt=0, le=180, description="About how far the limbs may be from an action before it is named other.")
]
Survival = Annotated[float, Field(gt=0, lt=1, description="The share of the particles that outlives each weighing.")]
# The places tried at levels 2 to 4, and how many of the manifold's 96 lie between them.
_LOWER_LEVELS = {2: (5, 3), 3: (5, 6), 4: (3, 6)}
_WHOLE_BODY_REACH = 18
# Where no free stage follows, nothing else will mend the body's place.
_ONLY_PLACING_MM = (30, 15)
_S1_ALONE = {"cues": ("silhouette", "depth")}


class _OnManifolds(HullMethod):
    thesis_settings = {"style_weight": 0, "keep_better": False, "samples": 15}

    samples: Samples = 7
    style_weight: StyleWeight = 0.003
    keep_better: KeepBetter = True

    def manifold_stages(
        self, levels: Collection[int], threshold: float = 1.0, find_place: Stage | None = None
    ) -> list[Stage]:
        from posefold.trackers.thesis.manifold_search import SearchLevel
        from posefold.trackers.thesis.prediction import FollowStyle, project_on_manifold

        stages: list[Stage] = [find_place or project_on_manifold]
        if self.style_weight:
            stages.append(FollowStyle(self.style_weight))
        whole_body = (self.samples, max(1, round(_WHOLE_BODY_REACH / self.samples)))
        for level, (samples, spacing) in {1: whole_body, **_LOWER_LEVELS}.items():
            if level in levels:
                stages.append(
                    SearchLevel(
                        level, samples=samples, spacing=spacing, threshold=threshold, keep_better=self.keep_better
                    )
                )
        return stages


class _WithFreeLimbs(HullMethod):
    thesis_settings = {"free_trunk": False, "probes_mm": (36, 18, 9)}
    depth_settings = {"probes_mm": (70, 40, 25, 12)}

    threshold: float = Field(1.0, ge=0, le=1, description="T: a part that scores over this is not searched further.")
    probes_mm: Several[Annotated[float, Field(gt=0, le=500)]] = Field(
        (14, 10), max_length=20, description="One climb of the free segments for each of these step lengths."
    )
    free_trunk: bool = Field(True, description="Let the spine, hips and shoulders move freely too, beside the limbs.")

    def free_stages(self) -> list[Stage]:
        from posefold.trackers.thesis.free_search import FreeLimbs, FreeTrunk

        kinds = (FreeLimbs, FreeTrunk) if self.free_trunk else (FreeLimbs,)
        return [kind(probe_mm, self.threshold) for probe_mm in self.probes_mm for kind in kinds]


class Mp(_OnManifolds):
    """Manifold projection: only the whole-body manifold is searched."""

    name = "mp"
    thesis_settings = _S1_ALONE

    samples: Samples = 15
    keep_better: KeepBetter = False

    def stages(self) -> list[Stage]:
        return [*self.placing_stages(_ONLY_PLACING_MM), *self.manifold_stages([1])]


class Lc(_WithFreeLimbs):
    """Limb correction: every segment is searched freely, with no learned action."""

    name = "lc"
    uses_actions = "none"
    thesis_settings = _S1_ALONE

    def stages(self) -> list[Stage]:
        return [*self.placing_stages(), *self.free_stages()]


class Mplc(_WithFreeLimbs, _OnManifolds):
    """Manifold projection, then limb correction."""

    name = "mplc"
    thesis_settings = _S1_ALONE

    def stages(self) -> list[Stage]:
        return [*self.placing_stages(), *self.manifold_stages([1]), *self.free_stages()]


class Hms(_WithFreeLimbs, _OnManifolds):
    """Hierarchical manifold search: the whole body, its halves, limbs and segments, then free segments."""

    name = "hms"

    levels: Several[Annotated[int, Field(ge=1, le=5)]] = Field(
        (1, 2, 3, 4, 5), description="Of 1 body, 2 halves, 3 limbs, 4 segments and 5 free segments."
    )

    def stages(self) -> list[Stage]:
        on_manifolds = self.manifold_stages(self.levels, self.threshold, self.action_stage())
        return [*self.placing_stages(), *on_manifolds, *(self.free_stages() if 5 in self.levels else [])]

    def action_stage(self) -> Stage | None:
        return None


class HmsMa(Hms):
    """HMS for several actions: it recognises the action in each frame, or says that none fits."""

    name = "hms-ma"
    uses_actions = "several"
    thesis_settings = {"likeness_weight": 0}
    depth_settings = {"memory": 2}

    cues: Cues = ("silhouette", "colour", "depth")
    memory: int = Field(10, ge=1, le=1000, description="ξ: frames over which each action's score is averaged.")
    likeness_weight: float = Field(
        0.12, ge=0, le=100, description="Weight of an action's angle from the tracked limbs."
    )
    other_degrees: OtherDegrees = 25

    def action_stage(self) -> Stage:
        from posefold.trackers.thesis.action_selection import SelectAction

        return SelectAction(
            self.memory, likeness_weight=self.likeness_weight, other_radians=radians(self.other_degrees)
        )


class PfTle(HullMethod):
    """A particle filter on the whole-body manifold: a baseline."""

    name = "pf-tle"
    thesis_settings = {**_S1_ALONE, "style_weight": 0}

    particles: int = Field(35, ge=2, le=10_000, description="Particles; for apf, in each layer.")
    pace_noise: float = Field(3.0, ge=0, le=20, description="Noise in a particle's pace, as a share of the action's.")
    survival: Survival = 0.3
    style_weight: StyleWeight = 0.003

    def stages(self) -> list[Stage]:
        from posefold.trackers.thesis.particles import ManifoldParticles
        from posefold.trackers.thesis.prediction import FollowStyle, project_on_manifold

        style = [FollowStyle(self.style_weight)] if self.style_weight else []
        particles = ManifoldParticles(self.particles, noise=self.pace_noise, survival=self.survival)
        return [*self.placing_stages(_ONLY_PLACING_MM), project_on_manifold, *style, particles]


class Apf(HullMethod):
    """The annealed particle filter, with no learned action: a baseline."""

    name = "apf"
    uses_actions = "none"
    # The thesis ran APF on APF's own two-sided score, not on s1.
    thesis_settings = {
        **_S1_ALONE,
        "particles": 200,
        "layers": 5,
        "noise_mm": 12,
        "cooling": 0.8,
        "contact_weight": 0.85,
    }

    particles: int = Field(50, ge=2, le=10_000, description="Particles; for apf, in each layer.")
    layers: int = Field(20, ge=1, le=50, description="Annealing layers; evaluations are particles times layers.")
    noise_mm: float = Field(7, gt=0, le=500, description="How far the first layer shakes a knee or an elbow, at 60 Hz.")
    cooling: float = Field(0.9, gt=0, le=1, description="Each layer's noise, as a share of the one before.")
    survival: Survival = 0.4

    def stages(self) -> list[Stage]:
        from posefold.trackers.thesis.particles import AnnealedParticles
        from posefold.trackers.thesis.prediction import Extrapolate

        annealing = AnnealedParticles(
            self.particles, layers=self.layers, noise_mm=self.noise_mm, cooling=self.cooling, survival=self.survival
        )
        return [Extrapolate(self.momentum), annealing]


class Auto(BodyMethod):
    """Starts by itself, and fits a jointed body to the outlines, keypoints and flow of the whole recording."""

    name = "auto"
    uses_actions = "several"
    depth_settings = {"keypoint_rate": 10, "memory": 6}

    cues: Several[Literal["silhouette", "colour", "depth", "keypoints"]] = Field(
        ("silhouette", "colour", "depth", "keypoints"), description="Some of silhouette, colour, depth and keypoints."
    )
    keypoint_rate: float = Field(8, ge=0, le=2000, description="Network calls a second while the fit is sure.")
    memory: int = Field(15, ge=1, le=1000, description="ξ: the more frames, the more it takes to change the action.")
    other_degrees: OtherDegrees = 25
    manifolds: bool = Field(True, description="Let the action guide the limbs.")
    people: Literal["all"] | Annotated[int, Field(ge=1, le=MOST_PEOPLE)] | None = Field(
        None, description="all, or how many, for a result of each. Without it, there is only the main person's."
    )

    @field_validator("cues")
    @classmethod
    def _needs_more_than_colour(cls, cues: tuple[str, ...]) -> tuple[str, ...]:
        if set(cues) == {"colour"}:
            raise ValueError("colour only tells people apart, so silhouette or keypoints must be a cue")
        return cues

    def stages(self) -> list[Stage]:
        """For the rough track on a depth camera. The first picks an action, and the rest guide the limbs by it."""
        from posefold.trackers.thesis.action_selection import SelectAction
        from posefold.trackers.thesis.manifold_search import SearchLevel
        from posefold.trackers.thesis.prediction import FollowStyle

        naming = SelectAction(self.memory, likeness_weight=0.2, other_radians=radians(25), every=-(-self.memory // 5))
        return [naming, FollowStyle(0.003), SearchLevel(3, samples=3, spacing=6)] if self.manifolds else [naming]


class TorusMethod(Method):
    """Finds the view and the phase of a cycle from one uncalibrated camera. The pose is a typical one, not measured."""

    name = "torus"
    uses_actions = "cycles"

    particles: int = Field(600, ge=2, le=10_000, description="Particles; for apf, in each layer.")
    dynamics: bool = Field(True, description="Move the particles at the estimated velocities, not only at random.")
    smooth: bool = Field(True, description="Let later frames correct earlier ones.")


def method_for(asked: Method, cameras: int, *, calibrated: bool, depth: bool) -> Method:
    """The method that runs on such a rig. One that can be calibrated first counts as `calibrated`."""
    if depth:
        return asked.on_depth()
    if not isinstance(asked, BodyMethod) or (calibrated and cameras > 1):
        return asked
    if cameras == 1 and isinstance(asked, Auto):
        return TorusMethod()
    if cameras == 1:
        raise InputError(f"Method {asked.name} needs two calibrated cameras, or depth. With one, use auto or torus.")
    raise InputError(
        "The sequence has several cameras and no calibration. Give the person's height, as in --height-mm 1750, and "
        "they are calibrated from the motion; or add a calibration.toml."
    )
