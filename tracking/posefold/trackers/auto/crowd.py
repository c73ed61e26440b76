"""Following everyone in view together, each with a tracker of their own."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from posefold.arrays import Array
from posefold.body.person import ANYONE, Person
from posefold.body.skeleton import PELVIS
from posefold.data.corrections import Pointer
from posefold.fitting.window import Scene
from posefold.manifolds.action import Action
from posefold.perception.occlusion import Neighbour
from posefold.trackers.auto.finding import Found
from posefold.trackers.auto.frame_source import FrameSource, Moment
from posefold.trackers.auto.lookout import Lookout
from posefold.trackers.auto.video_tracker import VideoTracker
from posefold.trackers.loop import TrackingLoop
from posefold.trackers.method import MOST_PEOPLE
from posefold.trackers.methods import Auto

# Someone who turns up where another was lost this lately, within their reach, may look this much less like them.
_LATELY_S, _REACH_MM, _REACH_MM_S, _LEEWAY = 1.0, 300.0, 1000.0, 1.5
_ONE_BODY_MM = 150.0
_MOST_REMEMBERED = 8 * MOST_PEOPLE


@dataclass(eq=False)
class Member:
    """`found` is where they are, in the frame in which they turn up. `last` is where and when they were followed."""

    tracker: VideoTracker
    found: Found | None = None
    last: tuple[Array, int] = (np.zeros(3), -(10**9))
    loop: TrackingLoop[Moment, Array] = field(init=False)

    def __post_init__(self) -> None:
        self.loop, self.tracker.look = TrackingLoop(self.tracker), lambda _: self.found


class Crowd:
    """The first of the `members` starts from any `start_pose`. What is known of the `person` goes to the first found
    whose height it could be."""

    def __init__(
        self, source: FrameSource, scene: Scene, method: Auto, actions: list[Action], person: Person,
        start_pose: Array | None,
    ) -> None:  # fmt: skip
        self._source, self._scene, self._method, self._actions = source, scene, method, actions
        self.lookout, self._frames = Lookout(source, scene, actions), 0
        self.members = [Member(VideoTracker(source, scene, method, actions, person, start_pose))]
        self._has_a_start = start_pose is not None

    def step(self, moment: Moment, pointer: Pointer | None = None) -> None:
        bodies = {member: member.tracker.expected() for member in self.members if member.loop.is_following}
        if self._frames or not self._has_a_start:
            for found, body in self.lookout.newcomers(moment, list(bodies.values()), pointer):
                if len(bodies) < MOST_PEOPLE and (member := self._member_for(moment, found)):
                    member.found, bodies[member] = found, body
        for member in self.members:
            member.tracker.observer.others = [body for other, body in bodies.items() if other is not member]
            member.loop.step(moment)
            member.found = None
            if member in bodies and not member.tracker.monitor.unseen_frames:
                member.last = bodies[member].joints()[PELVIS], self._frames
        self._part(bodies)
        self._frames += 1

    def _member_for(self, moment: Moment, found: Found) -> Member | None:
        """Whoever is away that this is most like, or else a new one. None while that cannot be told yet."""

        def difference(member: Member) -> float:
            place, away_s = member.last[0], (self._frames - member.last[1]) / self._scene.fps
            distance_mm = np.linalg.norm(found.pose[PELVIS] - place)
            is_near = away_s < _LATELY_S and distance_mm < _REACH_MM + _REACH_MM_S * away_s
            return member.tracker.appearance.difference(moment, found.pose, found.height_mm) / (
                _LEEWAY if is_near else 1
            )

        away = {each: difference(each) for each in self.members if not (each.loop.is_following or each.found)}
        if away and min(away.values()) < 1:
            return min(away, key=away.__getitem__)
        # It may be someone whose body has just lost them. They are found again once that is let go.
        lapsed = (each for each in self.members if each.loop.is_following and each.tracker.monitor.unseen_frames)
        if any(difference(each) < 1 for each in lapsed):
            return None
        if len(self.members) == _MOST_REMEMBERED:
            return None
        self.members.append(Member(VideoTracker(self._source, self._scene, self._method, self._actions, ANYONE)))
        self.members[-1].loop.poses += [None] * self._frames
        return self.members[-1]

    def _part(self, bodies: dict[Member, Neighbour]) -> None:
        """Two bodies on one person: the one that the cameras bear out less has lost its own."""
        for pair in combinations(bodies, 2):
            if np.linalg.norm(bodies[pair[0]].joints() - bodies[pair[1]].joints(), axis=1).mean() < _ONE_BODY_MM:
                min(pair[::-1], key=lambda each: each.tracker.monitor.support).tracker.let_go()
