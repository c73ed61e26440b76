import { Box3, Vector3 } from "three";
import { find } from "../../dom";
import { address } from "../address";
import type { Commands } from "../controls";
import type { Point, ReviewData } from "../data";
import type { Pose } from "../run";
import type { CameraView, Region } from "./camera-view";
import { arrange } from "./grid";
import type { Pinhole } from "./pinhole";

const SMOOTHING_S = 0.6;
/** No more than this many frames on either side are read. */
const MOST_REACH = 120;
/** From ankle to head along these joints is about this share of a person's height. */
const [UPRIGHT, UPRIGHT_SHARE] = [["left_ankle", "left_knee", "left_hip", "pelvis", "thorax", "head"], 0.92];
const USUAL_HEIGHT_MM = 1750;
/** As shares of the person's height: the room for a stride or a gesture, and for the flesh beyond the joints. */
const [LEAST_RADIUS, MARGIN] = [0.24, 0.13];

/** An upright cylinder round the person, in the units of their poses. */
export interface Bounds {
  centre: Vector3;
  radius: number;
  halfHeight: number;
}

/** How many frames before and after a frame its bounds depend on. */
export const reachOf = ({ fps }: ReviewData) => Math.min(Math.ceil(SMOOTHING_S * fps), MOST_REACH);

/**
 * Where the person is about this frame, smoothed so that a view of it glides, and has room for them to stand up.
 * It depends on the frame alone, so a link shows the same picture. Null if nobody is near the frame.
 */
export function boundsAt(data: ReviewData, poseAt: (frame: number) => Pose, frame: number, up: Vector3): Bounds | null {
  const reach = reachOf(data);
  const near = new Map<number, Extent>();
  for (let offset = -reach; offset <= reach; offset++) {
    const pose = poseAt(frame + offset);
    if (pose) near.set(offset, extentOf(data, pose, up));
  }
  if (!near.size) return null;
  const taper = (offset: number) => Math.cos((Math.PI / 2) * (offset / (reach + 1)));

  // Frames count in pairs, one from each side, or the mean would trail a runner at the ends of a recording.
  const paired = [...near].filter(([offset]) => near.has(-offset));
  const averaged = paired.length ? paired : [...near];
  const total = averaged.reduce((sum, [offset]) => sum + taper(offset), 0);
  const centre = new Vector3();
  let height = 0;
  for (const [offset, each] of averaged) {
    centre.addScaledVector(each.base, taper(offset) / total);
    height += (each.standing * taper(offset)) / total;
  }
  centre.addScaledVector(up, 0.45 * height);

  // A jump or an outstretched arm widens the view as it comes near, and not all at once.
  let [radius, halfHeight] = [LEAST_RADIUS * height, 0.45 * height];
  for (const [offset, each] of near) {
    const [low, weight] = [each.base.dot(up) - centre.dot(up), Math.sqrt(taper(offset))];
    radius = Math.max(radius, weight * each.radius);
    halfHeight = Math.max(halfHeight, weight * -low, weight * (low + each.height));
  }
  return { centre, radius: radius + MARGIN * height, halfHeight: halfHeight + MARGIN * height };
}

interface Extent {
  /** Under the pose's middle, level with its lowest point. */
  base: Vector3;
  radius: number;
  height: number;
  /** The person's height when upright. */
  standing: number;
}

function extentOf({ points }: ReviewData, pose: Vector3[], up: Vector3): Extent {
  const known = pose.filter(({ x }) => !Number.isNaN(x));
  const middle = new Box3().setFromPoints(known).getCenter(new Vector3());
  const offsets = known.map((point) => point.clone().sub(middle));
  const heights = offsets.map((offset) => offset.dot(up));
  const chain = UPRIGHT.map((name) => pose[points.indexOf(name)]);
  const length = chain.slice(1).reduce((sum, joint, n) => sum + joint.distanceTo(chain[n]), 0);
  return {
    base: middle.addScaledVector(up, Math.min(...heights)),
    radius: Math.max(...offsets.map((offset) => offset.projectOnPlane(up).length())),
    height: Math.max(...heights) - Math.min(...heights),
    standing: length / UPRIGHT_SHARE || USUAL_HEIGHT_MM,
  };
}

/** The part of a camera's picture that shows the bounds, widened to take in any other points. */
export function regionOf(
  { centre, radius, halfHeight }: Bounds,
  up: Vector3,
  pinhole: Pinhole,
  others: Point[],
): Region {
  const [top, bottom] = [1, -1].map((end) => pinhole.project(centre.clone().addScaledVector(up, end * halfHeight)));
  const [x, y] = [(top[0] + bottom[0]) / 2, (top[1] + bottom[1]) / 2];
  const across = radius * pinhole.pixelsPerMm(centre);
  const room = (axis: number, middle: number) =>
    Math.max(across, Math.abs(top[axis] - middle), ...others.map((point) => 1.3 * Math.abs(point[axis] - middle)));
  return { centre: [x, y], halfWidth: room(0, x), halfHeight: room(1, y) };
}

/** The key and the button that choose between the person and the whole picture. Returns which it is. */
export function bindFollowing(views: CameraView[], commands: Commands, redraw: () => void): () => boolean {
  let following = address.text("follow") !== "0";
  function apply(): void {
    find("#follow").ariaPressed = String(following);
    address.set("follow", following ? null : 0);
    for (const view of views) view.resetZoom(following);
    arrange(views);
  }
  commands.add(
    "F",
    "Follow the person, or show the whole picture",
    () => {
      following = !following;
      apply();
      redraw();
    },
    "#follow",
  );
  apply();
  return () => following;
}
