import { type Matrix3, Vector3 } from "three";
import { boneColour, type CameraData, COLOURS, jointColour, matrixOf, type Pose, type ReviewData } from "./data";
import type { Frames } from "./frames";

/** Where the joints show in a proxy video, or null in a gap. */
export type Pixels = [number, number][] | null;

/** One camera's picture with the skeletons drawn into it, so that the two cannot be of different frames. */
export class CameraView {
  readonly element = document.createElement("figure");
  private readonly context: CanvasRenderingContext2D;
  private readonly rotation: Matrix3;
  private readonly matrix: Matrix3;
  private readonly translation: Vector3;
  private readonly lineWidth: number;

  constructor(
    private readonly data: ReviewData,
    camera: CameraData,
    readonly frames: Frames,
  ) {
    const [width, height] = camera.size;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const caption = Object.assign(document.createElement("figcaption"), { textContent: camera.name });
    caption.className = "caption";
    this.element.append(canvas, caption);
    this.context = canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
    this.rotation = matrixOf(camera.rotation);
    this.matrix = matrixOf(camera.matrix);
    this.translation = new Vector3(...camera.translation);
    this.lineWidth = Math.max(width, height) / 220;
  }

  draw(found: Pixels, reference: Pixels): void {
    this.frames.draw(this.context);
    if (reference) this.drawSkeleton(reference, 0.6 * this.lineWidth, COLOURS.reference);
    if (found) this.drawSkeleton(found, this.lineWidth);
  }

  private drawSkeleton(joints: [number, number][], width: number, colour?: string): void {
    const { context, data } = this;
    // A canvas puts a pixel's centre at +0.5, and a calibration at the whole number.
    const pixels = joints.map(([x, y]): [number, number] => [x + 0.5, y + 0.5]);
    context.lineWidth = width;
    for (const bone of data.bones) {
      context.strokeStyle = colour ?? boneColour(data, bone);
      context.beginPath();
      for (const joint of bone) context.lineTo(...pixels[joint]);
      context.stroke();
    }
    pixels.forEach(([x, y], joint) => {
      context.fillStyle = colour ?? jointColour(data.joints[joint]);
      context.beginPath();
      context.arc(x, y, 1.2 * width, 0, 2 * Math.PI);
      context.fill();
    });
  }

  project(pose: Pose): Pixels {
    if (!pose) return null;
    return pose.map((joint) => {
      const { x, y, z } = joint.clone().applyMatrix3(this.rotation).add(this.translation).applyMatrix3(this.matrix);
      return [x / z, y / z];
    });
  }
}
