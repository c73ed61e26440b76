import { Quaternion, Vector3, type Vector4 } from "three";
import { API, call } from "../api";
import { address } from "./address";
import type { FixedPin } from "./annotate/marks";
import { Chunks } from "./chunks";
import { COLOURS, jointColour, type ReviewData, RUN_COLOURS } from "./data";
import type { Pose, Run } from "./run";

const USUAL = "skeleton,solid,truth,cameras";
const HULL_FRAMES = 16;
export const TRAIL_S = 0.75;
const [FLOOR_LINES, FLOOR_STEP_MM] = [6, 500];

export type Layer = "skeleton" | "solid" | "body" | "truth" | "silhouettes" | "hull" | "cameras" | "floor" | "trails";

/** Outlines are by camera, as flat x and y. Colours are hexadecimal red, green and blue for each point. */
export interface Observed {
  outlines: number[][][];
  points: number[];
  colours: string;
}

/** What the layers that are on show of one frame, for the cameras' views and the 3D view alike. */
export interface Drawing {
  skeletons: { pose: Pose; colour?: string }[];
  /** Of the run under review, as are the spheres of its body. */
  pose: Pose;
  spheres: Vector4[] | null;
  pins: FixedPin[];
  trails: { points: Vector3[]; colour: string }[];
  observed: Observed | null;
  has: (layer: Layer) => boolean;
}

export class Layers {
  private readonly on: Set<string>;
  private readonly observed: Chunks<Observed[]>;
  private building = false;

  constructor(
    private readonly data: ReviewData,
    private readonly runs: Run[],
    private readonly company: Run[],
    private readonly redraw: () => void,
    private readonly fail: (error: unknown) => void,
  ) {
    this.on = new Set((address.text("layers") ?? (data.isDepth ? `${USUAL},hull` : USUAL)).split(","));
    this.observed = new Chunks(HULL_FRAMES, (chunk) => this.fetchObserved(chunk), 40);
    for (const box of document.querySelectorAll<HTMLInputElement>("#layers input")) {
      box.checked = this.on.has(box.value);
      box.onchange = () => {
        this.on[box.checked ? "add" : "delete"](box.value);
        address.set("layers", [...this.on].join());
        redraw();
      };
    }
  }

  /** Whether silhouettes or the hull are wanted, and have not arrived. */
  isWaiting(frame: number): boolean {
    return (this.on.has("silhouettes") || this.on.has("hull")) && !this.observed.at(frame);
  }

  drawing(frame: number, pins: FixedPin[]): Drawing {
    const has = (layer: Layer) => this.on.has(layer);
    const [run, ...beside] = this.runs;
    const pose = run.pose(frame);
    const truth = this.runs.map((each) => each.pose(frame, "reference")).find(Boolean) ?? null;
    this.loadObserved(frame);
    const [chunk, place] = this.observed.at(frame) ?? [[], 0];
    return {
      skeletons: [
        { pose: has("truth") ? truth : null, colour: COLOURS.reference },
        ...beside.map((each, n) => ({ pose: has("skeleton") ? each.pose(frame) : null, colour: RUN_COLOURS[n + 1] })),
        ...this.company.map((each) => ({ pose: has("skeleton") ? each.pose(frame) : null, colour: each.data.colour })),
        { pose: has("skeleton") ? pose : null },
      ],
      pose,
      spheres: run.spheres(frame),
      pins,
      trails: has("trails") ? this.trails(run, frame) : [],
      observed: chunk[place] ?? null,
      has,
    };
  }

  private trails(run: Run, frame: number): Drawing["trails"] {
    const poses: Vector3[][] = [];
    for (
      let pose = run.pose(frame);
      pose && poses.length < TRAIL_S * this.data.fps;
      pose = run.pose(frame - poses.length)
    )
      poses.push(pose);
    return this.data.joints.flatMap((name, joint) =>
      /head|wrist|ankle/.test(name) ? [{ points: poses.map((pose) => pose[joint]), colour: jointColour(name) }] : [],
    );
  }

  /** One chunk at a time, so that scrubbing does not fill the workers' queue. It never holds up the video. */
  private loadObserved(frame: number): void {
    const next = [frame, frame + HULL_FRAMES].find((at) => at < this.data.frameCount && this.isWaiting(at));
    if (next === undefined || this.building) return;
    this.building = true;
    const finish = () => {
      this.building = false;
    };
    this.observed
      .load(next)
      .then(finish)
      .then(this.redraw, (error) => {
        this.fail(error);
        setTimeout(finish, 5000);
      });
  }

  private async fetchObserved(chunk: number): Promise<Observed[]> {
    for (;;) {
      const answer = await call<Observed[] | { no_worker: boolean }>(
        "GET",
        `${API}sequences/${this.data.sequence}/layers/${chunk}/?version=${this.data.version}`,
      );
      if (Array.isArray(answer)) return answer;
      if (answer.no_worker) throw new Error("No worker is running to build the silhouettes and the hull.");
      await new Promise((resolve) => setTimeout(resolve, 150));
    }
  }
}

/** The ends of a grid's lines on the floor, under the middle of a run. */
export function floorLines({ summary }: Run, lines = FLOOR_LINES): [Vector3, Vector3][] {
  const [up, centre] = [new Vector3(...summary.floor.up), new Vector3(...summary.centre)];
  const middle = centre.addScaledVector(up, summary.floor.height - centre.dot(up));
  const turn = new Quaternion().setFromUnitVectors(new Vector3(0, 0, 1), up);
  const at = (x: number, y: number) =>
    new Vector3(x, y, 0).multiplyScalar(FLOOR_STEP_MM).applyQuaternion(turn).add(middle);
  return Array.from({ length: 2 * lines + 1 }, (_, index) => index - lines).flatMap((n): [Vector3, Vector3][] => [
    [at(n, -lines), at(n, lines)],
    [at(-lines, n), at(lines, n)],
  ]);
}
