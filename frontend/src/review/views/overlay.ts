import type { Vector3, Vector4 } from "three";
import type { Point } from "../data";
import type { Drawing } from "../layers";
import type { CameraView } from "./camera-view";

export interface Fixtures {
  floor: [Vector3, Vector3][];
  capsules: [number, number][];
}

/** Draw the layers over one camera's picture. The hull and the cameras show in the 3D view alone. */
export function drawLayers(view: CameraView, index: number, drawing: Drawing, { floor, capsules }: Fixtures): void {
  const project = (points: Vector3[]) => points.map((point) => view.pinhole.project(point));
  if (drawing.has("floor")) for (const ends of floor) view.line(view.pinhole.segment(...ends), "#ffffff55", 1);
  if (drawing.has("body") && drawing.spheres) drawBody(view, drawing.spheres, capsules);
  for (const flat of (drawing.has("silhouettes") && drawing.observed?.outlines[index]) || []) {
    const corners = Array.from({ length: flat.length / 2 }, (_, n): Point => [flat[2 * n], flat[2 * n + 1]]);
    view.line([...corners, corners[0]], "#4fe0d0", 1.25);
  }
  for (const { points, colour } of drawing.trails) view.line(project(points), `${colour}aa`, 1.5);
  for (const { pose, colour } of drawing.skeletons) if (pose) view.skeleton(project(pose), colour);
}

/** As one path, so that it is evenly translucent where capsules overlap. */
function drawBody({ context, pinhole }: CameraView, spheres: Vector4[], capsules: [number, number][]): void {
  const discs = spheres.map(
    (sphere) => [...pinhole.project(sphere), Math.abs(sphere.w * pinhole.pixelsPerMm(sphere))] as const,
  );
  context.beginPath();
  for (const [[x0, y0, r0], [x1, y1, r1]] of capsules.map((ends) => ends.map((end) => discs[end]))) {
    const along = Math.atan2(y1 - y0, x1 - x0);
    const opening = Math.acos(Math.min(Math.max((r0 - r1) / Math.hypot(x1 - x0, y1 - y0), -1), 1));
    context.moveTo(x0 + r0 * Math.cos(along + opening), y0 + r0 * Math.sin(along + opening));
    context.arc(x0, y0, r0, along + opening, along + 2 * Math.PI - opening);
    context.arc(x1, y1, r1, along - opening, along + opening);
    context.closePath();
  }
  context.fillStyle = "#dfe6ff66";
  context.fill();
}
