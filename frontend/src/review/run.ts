import { Vector3, Vector4 } from "three";
import { type Chunks, rowsOf } from "./chunks";
import { type ByFrame, downloadJson, type Point, type RunData, type Triple } from "./data";

const FRAMES_IN_CHUNK = 128;

type Part = "pose" | "reference" | "spheres" | "manifolds" | "landmarks";
/** The joints and then any landmarks, in millimetres; or null in a gap. A point that is not known is NaN. */
export type Pose = Vector3[] | null;

/** By frame, the coordinates of a re-track that is still being saved. */
export type Preview = Record<number, ByFrame>;

export interface Summary {
  firstFrame: number;
  frameCount: number;
  row: Partial<Record<Part, number>>;
  capsules: [number, number][];
  centre: Triple;
  floor: { up: Triple; height: number };
  actions: [name: string, frames: number][];
  labels?: [first: number, last: number, action: string][];
  confidence: number[];
  errors: ByFrame | null;
  jointErrors: (number | null)[] | null;
  doubtful: [first: number, last: number][];
  nodes: { name: string; level: number }[];
  curves: { action: string; cyclic: boolean; points: Point[][] }[];
  problems: string[];
}

/** One run's results. Its poses load as they are needed. */
export class Run {
  private readonly rows: Chunks<ArrayBuffer>;
  private readonly starts = {} as Record<Part, number>;
  private readonly actions: string[];
  private rowLength = 0;
  /** Shown in place of its own poses. */
  preview: Preview = {};

  private constructor(
    readonly data: RunData,
    readonly summary: Summary,
  ) {
    for (const [part, size] of Object.entries(summary.row)) {
      this.starts[part as Part] = this.rowLength;
      this.rowLength += size;
    }
    this.rows = rowsOf(data.frames, 4 * this.rowLength, FRAMES_IN_CHUNK);
    this.actions = summary.actions.flatMap(([name, frames]) => Array(frames).fill(name));
  }

  static async open(data: RunData): Promise<Run> {
    return new Run(data, await downloadJson(data.summary));
  }

  covers(frame: number): boolean {
    return frame >= this.summary.firstFrame && frame < this.summary.firstFrame + this.summary.frameCount;
  }

  /** With `reach` frames on either side, for framing and trails. */
  load(frame: number, reach: number): Promise<unknown> {
    return this.rows.loadAround(frame - this.summary.firstFrame, reach, this.summary.frameCount);
  }

  action(frame: number): string {
    return this.actions[frame - this.summary.firstFrame] ?? "";
  }

  error(frame: number): number | null {
    return frame in this.preview ? null : (this.summary.errors?.[frame - this.summary.firstFrame] ?? null);
  }

  pose(frame: number, part: "pose" | "reference" = "pose"): Pose {
    const previewed = part === "pose" ? this.preview[frame]?.map((value) => value ?? Number.NaN) : undefined;
    const values = previewed ?? [...(this.part(frame, part) ?? [])];
    if (!values.some(Number.isFinite)) return null;
    const all = [...values, ...((part === "pose" && !previewed && this.part(frame, "landmarks")) || [])];
    return Array.from({ length: all.length / 3 }, (_, point) => new Vector3().fromArray(all, 3 * point));
  }

  /** Centres, with the radius as w. */
  spheres(frame: number): Vector4[] | null {
    const values = this.part(frame, "spheres");
    if (!values || Number.isNaN(values[0]) || frame in this.preview) return null;
    return Array.from({ length: values.length / 4 }, (_, sphere) => new Vector4().fromArray(values, 4 * sphere));
  }

  /** The index of the nearest action, then x and y on each of its manifolds. */
  onManifolds(frame: number): Float32Array | null {
    const values = this.part(frame, "manifolds");
    return values && !Number.isNaN(values[1]) ? values : null;
  }

  private part(frame: number, part: Part): Float32Array | null {
    const found = part in this.starts && this.covers(frame) && this.rows.at(frame - this.summary.firstFrame);
    return found
      ? new Float32Array(found[0], 4 * (found[1] * this.rowLength + this.starts[part]), this.summary.row[part])
      : null;
  }
}
