import { Line3, Vector3 } from "three";
import { find } from "../../dom";
import type { Commands } from "../controls";
import { COLOURS, type Point, plainName, type ReviewData } from "../data";
import type { Player } from "../player";
import type { Pose, Run } from "../run";
import type { CameraView, Gesture } from "../views/camera-view";
import { whereRaysMeet } from "../views/pinhole";
import { type Annotation, newKey, pinKey } from "./kinds";
import type { Store } from "./store";

const REACH_PX = 9;
const FURTHEST_MM = 100_000;
const HINTS = {
  joints: "Drag a joint to where it should be.",
  person: "Click the person to follow.",
  ignore: "Drag round a region that the tracker should ignore.",
};
type Tool = keyof typeof HINTS;
type Pin = Extract<Annotation, { kind: "pin" }>;

/** Correcting in the cameras' views, and drawing the corrections there. */
export class Tools {
  private tool: Tool = "joints";
  /** The joint last touched, whose epipolar line is shown while only one view pins it. */
  private active: { joint: string; frame: number } | null = null;
  private hovered: { view: CameraView; joint: string } | null = null;
  /** What is being dragged, before it is an edit. */
  private held: Annotation | null = null;
  private shown: Annotation[] = [];

  constructor(
    private readonly data: ReviewData,
    private readonly views: CameraView[],
    private readonly run: Run,
    private readonly player: Player,
    private readonly store: Store,
    commands: Commands,
    private readonly redraw: () => void,
  ) {
    if (!data.canEdit) return;
    commands.add("J", "Drag joints", () => this.choose("joints"), "#tool-joints");
    if (!data.isDepth) commands.add("P", "Click the person to follow", () => this.choose("person"), "#tool-person");
    commands.add("X", "Mark a region to ignore", () => this.choose("ignore"), "#tool-ignore");
    commands.add("Escape", "Let go of the joint or the tool", () => this.choose("joints"));
    commands.add("Delete", "Remove the pins of the joint last dragged", () => this.unpin());
    commands.add("Backspace", "", () => this.unpin());
    const gestures: Record<Tool, Gesture> = {
      joints: (view, at) => this.dragJoint(view, at),
      person: (view, at) => this.markPerson(view, at),
      ignore: (view, at) => this.markRegion(view, at),
    };
    for (const view of views) {
      view.gesture = (...where) => gestures[this.tool](...where);
      view.hover = (_, at) => this.hover(view, at);
    }
  }

  /** The run's pose with its pinned joints moved. Call it before drawing a frame. */
  pose(): Pose {
    const { frame } = this.player;
    const all = [...this.store.all().filter(({ key }) => key !== this.held?.key), ...(this.held ? [this.held] : [])];
    this.shown = all.filter(({ data }) =>
      "frame" in data ? data.frame === frame : data.first <= frame && frame <= data.last,
    );
    if (this.data.canEdit) find("#hint").textContent = this.hint();
    const moved = this.run.pose(frame)?.map((place, joint) => {
      const rays = this.pinsOf(this.data.points[joint]).flatMap((pin) => this.rayOf(pin) ?? []);
      return rays.length ? whereRaysMeet(rays, place) : place;
    });
    return moved ?? null;
  }

  draw(view: CameraView): void {
    view.line(this.epipolarLine(view), COLOURS.mark, 1);
    for (const { kind, data } of this.shown) {
      if (!("camera" in data) || data.camera !== view.camera.name) continue;
      if (kind === "ignore") {
        view.line([...data.points, data.points[0]], "#ff8585", 1.5);
        view.context.fillStyle = "#ff858544";
        view.context.fill();
      } else view.dot(data.points[0], COLOURS.mark, kind === "pin" ? 6 : 14, true);
    }
    const place = this.hovered?.view === view && this.placesIn(view)[this.data.points.indexOf(this.hovered.joint)];
    if (place && this.hovered && !this.held) view.text(`  ${plainName(this.hovered.joint)}`, place, "#fff");
  }

  private hint(): string {
    const [joint, pins] = [plainName(this.active?.joint ?? ""), this.activePins().length];
    if (this.tool !== "joints" || !pins) return HINTS[this.tool];
    if (this.data.isDepth) return `The ${joint} is pinned. Pin more, or re-track.`;
    return pins === 1
      ? `Now click the ${joint} on the line in another view.`
      : `The ${joint} is fixed in 3D. Pin more, or re-track.`;
  }

  private choose(tool: Tool): void {
    [this.tool, this.active] = [tool, null];
    for (const each of Object.keys(HINTS)) find(`#tool-${each}`).ariaPressed = String(each === tool);
    this.redraw();
  }

  private pinsOf(joint: string): Pin[] {
    return this.shown.filter((each): each is Pin => each.kind === "pin" && each.data.joint === joint);
  }

  private activePins(): Pin[] {
    return this.active?.frame === this.player.frame ? this.pinsOf(this.active.joint) : [];
  }

  private rayOf({ data }: Pin) {
    return this.views.find((view) => view.camera.name === data.camera)?.pinhole.ray(data.points[0]);
  }

  /** Of the active joint's first pin in another view, until two others fix it. */
  private epipolarLine(view: CameraView): Point[] {
    const others = this.activePins().filter((pin) => pin.data.camera !== view.camera.name);
    const isOpen = this.activePins().length === 1 || this.held?.kind === "pin";
    const ray = isOpen && others.length === 1 && this.rayOf(others[0]);
    return ray ? view.pinhole.segment(ray.origin, ray.at(FURTHEST_MM, new Vector3())) : [];
  }

  /** Each joint's place in a view: its own pin's, or else the pose's. */
  private placesIn(view: CameraView): Point[] {
    const own = (joint: number) =>
      this.pinsOf(this.data.points[joint]).find((pin) => pin.data.camera === view.camera.name);
    return this.pose()?.map((place, joint) => own(joint)?.data.points[0] ?? view.pinhole.project(place)) ?? [];
  }

  /** A press on the epipolar line means its joint, wherever that is drawn. */
  private jointAt(view: CameraView, [x, y]: Point): { joint: string; onLine: boolean } | null {
    const [reach, pressed] = [REACH_PX / view.scale, new Vector3(x, y)];
    const [start, end] = this.epipolarLine(view).map((point) => new Vector3(...point));
    if (
      this.active &&
      start &&
      new Line3(start, end).closestPointToPoint(pressed, true, new Vector3()).distanceTo(pressed) < reach
    ) {
      return { joint: this.active.joint, onLine: true };
    }
    const distances = this.placesIn(view).map(([u, v]) => (Number.isNaN(u) ? Infinity : Math.hypot(u - x, v - y)));
    const nearest = distances.indexOf(Math.min(...distances));
    return distances[nearest] < reach ? { joint: this.data.points[nearest], onLine: false } : null;
  }

  private hover(view: CameraView, at: Point | null): void {
    const found = at && this.tool === "joints" && !this.player.playing ? this.jointAt(view, at) : null;
    view.canvas.style.cursor = this.tool !== "joints" || found?.onLine ? "crosshair" : found ? "grab" : "";
    const joint = found && !found.onLine ? found.joint : undefined;
    if (joint === this.hovered?.joint) return;
    this.hovered = joint ? { view, joint } : null;
    view.draw();
  }

  private dragJoint(view: CameraView, start: Point): ReturnType<Gesture> {
    const found = !this.player.playing && this.jointAt(view, start);
    if (!found) return;
    const [{ joint, onLine }, { frame }, camera] = [found, this.player, view.camera.name];
    this.active = { joint, frame };
    return this.dragging((at, moved) =>
      moved || onLine
        ? { key: pinKey(frame, joint, camera), kind: "pin", data: { frame, camera, joint, points: [at] } }
        : null,
    );
  }

  private markPerson(view: CameraView, _: Point): ReturnType<Gesture> {
    const [key, { frame }] = [newKey(), this.player];
    return this.dragging((at) => ({ key, kind: "person", data: { frame, camera: view.camera.name, points: [at] } }));
  }

  /** For the frames between the in and out points, which without any are all. */
  private markRegion(view: CameraView, [x0, y0]: Point): ReturnType<Gesture> {
    const [key, [first, last]] = [newKey(), this.player.range];
    return this.dragging(([x, y]) => {
      const points: Point[] = [
        [x0, y0],
        [x, y0],
        [x, y],
        [x0, y],
      ];
      return Math.min(Math.abs(x - x0), Math.abs(y - y0)) > 2
        ? { key, kind: "ignore", data: { first, last, camera: view.camera.name, points } }
        : null;
    });
  }

  private dragging(annotationAt: (at: Point, moved: boolean) => Annotation | null): ReturnType<Gesture> {
    return (at, ended, moved) => {
      const annotation = annotationAt(at, moved);
      this.held = ended ? null : annotation;
      if (ended && annotation) this.store.edit(annotation);
      if (ended && annotation && this.tool !== "joints") this.choose("joints");
      this.redraw();
    };
  }

  private unpin(): void {
    const pins = this.activePins();
    if (pins.length) this.store.edit(...pins.map(({ key, kind }) => ({ key, kind, data: null })));
  }
}
