"""The hierarchy of body parts (the thesis, figure 5.3). Its fifth level, free segments, has no manifold."""

from dataclasses import dataclass

from posefold.body.skeleton import LEFT_ARM, LEFT_LEG, RIGHT_ARM, RIGHT_LEG, Bone


@dataclass(frozen=True)
class Node:
    """`lineage` names the node, its parent, and so on up to the whole body."""

    lineage: tuple[str, ...]
    bones: tuple[Bone, ...]

    @property
    def name(self) -> str:
        return self.lineage[0]

    @property
    def level(self) -> int:
        return len(self.lineage)

    def child(self, name: str, *bones: Bone) -> Node:
        return Node((name, *self.lineage), bones)


WHOLE_BODY = Node(("body",), tuple(Bone)[1:])  # the spine defines the axes, so it never turns in them
_LOWER = WHOLE_BODY.child("lower_body", Bone.HIPS, *LEFT_LEG, *RIGHT_LEG)
_UPPER = WHOLE_BODY.child("upper_body", Bone.SHOULDERS, Bone.NECK, *LEFT_ARM, *RIGHT_ARM)
_LIMBS = (
    _LOWER.child("left_leg", *LEFT_LEG),
    _LOWER.child("right_leg", *RIGHT_LEG),
    _UPPER.child("left_arm", *LEFT_ARM),
    _UPPER.child("right_arm", *RIGHT_ARM),
)
_SEGMENTS = tuple(limb.child(bone.name.lower(), bone) for limb in _LIMBS for bone in limb.bones)
NODES = (WHOLE_BODY, _LOWER, _UPPER, *_LIMBS, *_SEGMENTS)
