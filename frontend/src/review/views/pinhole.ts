import { Matrix3, Ray, Vector3, type Vector3Like } from "three";
import type { CameraData, Point } from "../data";

const NEAREST_MM = 50;

/** A proxy's camera. Whole pixel coordinates are pixels' centres. */
export class Pinhole {
  readonly centre: Vector3;
  private readonly pixelFromDirection: Matrix3;
  private readonly directionFromPixel: Matrix3;

  constructor(readonly data: CameraData) {
    const [matrix, rotation] = [data.matrix, data.rotation].map((rows) =>
      new Matrix3().fromArray(rows.flat()).transpose(),
    );
    this.centre = new Vector3(...data.translation).negate().applyMatrix3(rotation.clone().transpose());
    this.pixelFromDirection = matrix.multiply(rotation);
    this.directionFromPixel = this.pixelFromDirection.clone().invert();
  }

  /** NaN for a point that is not in front of it, which a canvas then passes over. */
  project(point: Vector3Like): Point {
    const { x, y, z } = this.homogeneous(point);
    return z > NEAREST_MM / 2 ? [x / z, y / z] : [Number.NaN, Number.NaN];
  }

  /** The part of a line that is in front of it. */
  segment(start: Vector3, end: Vector3): Point[] {
    const [a, b] = [start, end].map((point) => this.homogeneous(point).z);
    const crossing = start.clone().lerp(end, (NEAREST_MM - a) / (b - a));
    if (Math.max(a, b) < NEAREST_MM) return [];
    return [a < NEAREST_MM ? crossing : start, b < NEAREST_MM ? crossing : end].map((point) => this.project(point));
  }

  pixelsPerMm(point: Vector3Like): number {
    return this.data.matrix[0][0] / this.homogeneous(point).z;
  }

  ray([x, y]: Point): Ray {
    return new Ray(this.centre, new Vector3(x, y, 1).applyMatrix3(this.directionFromPixel).normalize());
  }

  private homogeneous(point: Vector3Like): Vector3 {
    return new Vector3().subVectors(point, this.centre).applyMatrix3(this.pixelFromDirection);
  }
}

/** The point nearest to two or more rays. */
export function whereRaysMeet(rays: Ray[]): Vector3 {
  const [sum, pull] = [new Matrix3().multiplyScalar(0), new Vector3()];
  for (const { origin, direction } of rays) {
    const d = direction.toArray();
    const across = new Matrix3().fromArray(d.flatMap((a, row) => d.map((b, column) => Number(row === column) - a * b)));
    sum.fromArray(sum.elements.map((value, index) => value + across.elements[index]));
    pull.add(origin.clone().applyMatrix3(across));
  }
  return pull.applyMatrix3(sum.invert());
}
