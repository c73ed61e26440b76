import { Matrix3, Vector3 } from "three";

type Rows = [number[], number[], number[]];

/** A proxy video's pinhole camera: camera point = rotation × world point + translation; x right, y down, z forward. */
export interface CameraData {
  name: string;
  video: string;
  size: [number, number];
  matrix: Rows;
  rotation: Rows;
  translation: [number, number, number];
}

export interface ReviewData {
  fps: number;
  /** The sequence's frame at which the run starts. */
  firstFrame: number;
  up: [number, number, number];
  joints: string[];
  bones: [number, number][];
  cameras: CameraData[];
  poses: string;
  actions: string;
  evaluation: string | null;
  torus?: TorusData;
}

export interface TorusData {
  trajectory: string;
  pixels: string;
  silhouettes: string;
  figureShape: [rows: number, columns: number];
}

/** Null marks a gap. */
export type ByFrame = (number | null)[];

export interface Evaluation {
  by_frame_mm: ByFrame;
  by_frame_phase_pct?: ByFrame;
  by_frame_view_deg?: ByFrame;
  true_phase?: ByFrame;
  true_view_deg?: ByFrame;
}

/** Joint positions in millimetres, or null in a gap. */
export type Pose = Vector3[] | null;

// Blue and orange stay apart for colour-blind viewers.
export const COLOURS = { left: "#38b6ff", right: "#ff9f1c", middle: "#ffffff", reference: "#9be564" };

export function jointColour(name: string): string {
  if (name.startsWith("left")) return COLOURS.left;
  return name.startsWith("right") ? COLOURS.right : COLOURS.middle;
}

export function boneColour(data: ReviewData, [start, end]: [number, number]): string {
  const colour = jointColour(data.joints[end]);
  return colour === jointColour(data.joints[start]) ? colour : COLOURS.middle;
}

export function matrixOf(rows: Rows): Matrix3 {
  return new Matrix3().fromArray(rows.flat()).transpose();
}

export async function download(url: string, headers?: HeadersInit): Promise<Response> {
  const response = await fetch(url, { headers });
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${url}.`);
  return response;
}

/** The run's poses, each followed by the reference's. */
export class Poses {
  readonly frameCount: number;

  constructor(
    private readonly values: Float32Array,
    private readonly jointCount: number,
  ) {
    this.frameCount = values.length / (2 * 3 * jointCount);
  }

  found(frame: number): Pose {
    return this.at(2 * frame);
  }

  reference(frame: number): Pose {
    return this.at(2 * frame + 1);
  }

  private at(index: number): Pose {
    const pose = Array.from({ length: this.jointCount }, (_, joint) =>
      new Vector3().fromArray(this.values, 3 * (index * this.jointCount + joint)),
    );
    return pose.some((joint) => Number.isFinite(joint.x)) ? pose : null;
  }
}
