import type { Vector3 } from "three";
import { COLOURS, type Point, type ReviewData } from "../data";
import type { Pose, Run } from "../run";
import type { CameraView } from "../views/camera-view";
import { whereRaysMeet } from "../views/pinhole";
import type { Annotation } from "./kinds";
import type { Store } from "./store";

export type Pin = Extract<Annotation, { kind: "pin" }>;

/** Where a joint's pins meet, and where the run has that joint, if it does. */
export interface FixedPin {
  place: Vector3;
  joint?: Vector3;
}

/** The corrections that hold in one frame. They are drawn over the run's pose, and never move it. */
export class Marks {
  /** What is being dragged, before it is an edit. */
  held: Annotation | null = null;
  pose: Pose = null;
  private shown: Annotation[] = [];
  private contested: Annotation | null = null;

  constructor(
    private readonly data: ReviewData,
    private readonly views: CameraView[],
    private readonly run: Run,
    private readonly store: Store,
  ) {}

  /** Call it before drawing a frame. */
  update(frame: number): void {
    const holds = ({ data }: Annotation) =>
      "frame" in data ? data.frame === frame : data.first <= frame && frame <= data.last;
    const stored = this.store.all().filter((each) => holds(each) && each.key !== this.held?.key);
    this.shown = this.held ? [...stored, this.held] : stored;
    this.pose = this.run.pose(frame);
    const theirs = this.store.contested;
    this.contested = theirs?.data && holds(theirs) ? theirs : null;
  }

  pins(joint?: string): Pin[] {
    return this.shown.filter((each): each is Pin => each.kind === "pin" && (!joint || each.data.joint === joint));
  }

  rayOf({ data }: Pin) {
    return this.views.find((view) => view.camera.name === data.camera)?.pinhole.ray(data.points[0]);
  }

  /** Of the joints that two or more cameras pin. */
  fixed(): FixedPin[] {
    return [...Map.groupBy(this.pins(), (pin) => pin.data.joint)].flatMap(([name, pins]) => {
      const [rays, joint] = [pins.flatMap((pin) => this.rayOf(pin) ?? []), this.jointNamed(name)];
      return rays.length > 1 ? [{ place: whereRaysMeet(rays), joint }] : [];
    });
  }

  /** The joints as a view shows them, and then its pins, each of which stands for its joint. */
  handles(view: CameraView): [joint: string, at: Point][] {
    const own = this.pins().filter((pin) => pin.data.camera === view.camera.name);
    return [
      ...(this.pose ?? []).map((place, n): [string, Point] => [this.data.points[n], view.pinhole.project(place)]),
      ...own.map(({ data }): [string, Point] => [data.joint, data.points[0]]),
    ];
  }

  /** This view's points of both versions, while the user is asked whose to keep. */
  contestedPoints(view: CameraView): Point[] {
    const both = [this.contested, ...this.shown].filter((each) => each?.key === this.store.contested?.key);
    return both.flatMap((each) =>
      each && "camera" in each.data && each.data.camera === view.camera.name ? each.data.points : [],
    );
  }

  draw(view: CameraView): void {
    const theirs = this.store.contested;
    for (const each of this.shown) this.drawMark(view, each, COLOURS.mark, each.key === theirs?.key ? "Yours" : "");
    if (this.contested) this.drawMark(view, this.contested, COLOURS.theirs, theirs?.author ?? "Theirs");
  }

  private drawMark(view: CameraView, { kind, data }: Annotation, colour: string, owner: string): void {
    if (!("camera" in data) || data.camera !== view.camera.name) return;
    const [at] = data.points;
    if (kind === "ignore") {
      view.line([...data.points, at], owner ? colour : "#ff8585", 1.5);
      view.context.fillStyle = "#ff858544";
      view.context.fill();
    } else view.dot(at, colour, kind === "pin" ? 6 : 14, true);
    const joint = kind === "pin" && this.jointNamed(data.joint);
    if (joint) view.line([view.pinhole.project(joint), at], colour, 1.25);
    if (owner) view.text(`   ${owner}`, at, colour);
  }

  private jointNamed(name: string): Vector3 | undefined {
    const place = this.pose?.[this.data.points.indexOf(name)];
    return place && !Number.isNaN(place.x) ? place : undefined;
  }
}
