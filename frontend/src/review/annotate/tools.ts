import { Line3, Vector3 } from "three";
import { newKey } from "../../api";
import { find } from "../../dom";
import type { Commands } from "../controls";
import { COLOURS, type Point, plainName, type ReviewData } from "../data";
import type { Player } from "../player";
import type { CameraView, Drag, Gesture } from "../views/camera-view";
import { type Annotation, pinKey } from "./kinds";
import type { Marks, Pin } from "./marks";
import type { Store } from "./store";

const REACH_PX = 9;
const FURTHEST_MM = 100_000;
const HINTS = {
  joints: "Drag a joint to where it should be.",
  person: "Click the person to follow. F shows the whole picture.",
  ignore: "Drag round a region that the tracker should ignore.",
};
type Tool = keyof typeof HINTS;

/** Choosing a joint in the cameras' views and, for an editor, correcting there. */
export class Tools {
  private tool: Tool = "joints";
  /** The joint last touched, whose epipolar line is shown while only one view pins it. */
  private active: { joint: string; frame: number } | null = null;
  private hovered: { view: CameraView; joint: string; at: Point } | null = null;

  constructor(
    private readonly data: ReviewData,
    views: CameraView[],
    private readonly marks: Marks,
    private readonly player: Player,
    private readonly store: Store,
    commands: Commands,
    private readonly redraw: () => void,
    private readonly chooseJoint: (joint: string) => void,
  ) {
    const gestures: Record<Tool, Gesture> = {
      joints: (view, at) => this.dragJoint(view, at),
      person: (view, at) => this.markPerson(view, at),
      ignore: (view, at) => this.markRegion(view, at),
    };
    for (const view of views) {
      view.gesture = (...where) => gestures[this.tool](...where);
      view.hover = (_, at) => this.hover(view, at);
    }
    if (!data.canEdit) return;
    commands.add("J", "Drag joints", () => this.choose("joints"), "#tool-joints");
    if (!data.isDepth) commands.add("P", "Click the person to follow", () => this.choose("person"), "#tool-person");
    commands.add("X", "Mark a region to ignore", () => this.choose("ignore"), "#tool-ignore");
    commands.add("Escape", "Let go of the joint or the tool", () => this.choose("joints"));
    commands.add("Delete", "Remove the pins of the joint last dragged", () => this.unpin());
    commands.add("Backspace", "", () => this.unpin());
  }

  draw(view: CameraView): void {
    view.line(this.epipolarLine(view), COLOURS.mark, 1);
    if (this.hovered?.view === view && !this.marks.held)
      view.text(`  ${plainName(this.hovered.joint)}`, this.hovered.at, "#fff");
  }

  /** Call it when the frame or its marks have changed. */
  update(): void {
    this.hovered = null;
    if (this.data.canEdit) find("#hint").textContent = this.hint();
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

  private activePins(): Pin[] {
    return this.active?.frame === this.player.frame ? this.marks.pins(this.active.joint) : [];
  }

  /** Of the active joint's first pin in another view, until two others fix it. */
  private epipolarLine(view: CameraView): Point[] {
    const others = this.activePins().filter((pin) => pin.data.camera !== view.camera.name);
    const isOpen = this.activePins().length === 1 || this.marks.held?.kind === "pin";
    const ray = isOpen && others.length === 1 && this.marks.rayOf(others[0]);
    return ray ? view.pinhole.segment(ray.origin, ray.at(FURTHEST_MM, new Vector3())) : [];
  }

  /** A press on the epipolar line means its joint, wherever that is drawn. */
  private jointAt(view: CameraView, [x, y]: Point): { joint: string; at: Point; onLine: boolean } | null {
    const [reach, pressed] = [REACH_PX / view.scale, new Vector3(x, y)];
    const [start, end] = this.epipolarLine(view).map((point) => new Vector3(...point));
    if (
      this.active &&
      start &&
      new Line3(start, end).closestPointToPoint(pressed, true, new Vector3()).distanceTo(pressed) < reach
    ) {
      return { joint: this.active.joint, at: [x, y], onLine: true };
    }
    const handles = this.marks.handles(view);
    const distances = handles.map(([, [u, v]]) => (Number.isNaN(u) ? Infinity : Math.hypot(u - x, v - y)));
    const nearest = distances.lastIndexOf(Math.min(...distances));
    return distances[nearest] < reach ? { joint: handles[nearest][0], at: handles[nearest][1], onLine: false } : null;
  }

  private hover(view: CameraView, at: Point | null): void {
    const found = at && this.tool === "joints" && !this.player.playing ? this.jointAt(view, at) : null;
    const overJoint = this.data.canEdit ? "grab" : "pointer";
    view.canvas.style.cursor = this.tool !== "joints" || found?.onLine ? "crosshair" : found ? overJoint : "";
    const hovered = found && !found.onLine ? { view, ...found } : null;
    if (hovered?.joint === this.hovered?.joint) return;
    this.hovered = hovered;
    view.draw();
  }

  /** A click chooses the joint, and a drag pins it. */
  private dragJoint(view: CameraView, start: Point): ReturnType<Gesture> {
    const found = this.jointAt(view, start);
    if (!found) return;
    const [{ joint, onLine }, { frame }, camera] = [found, this.player, view.camera.name];
    const pinned = { frame, camera, joint, ...this.store.ownerAt(frame) };
    const key = pinKey(pinned);
    const canPin = this.data.canEdit && !this.player.playing;
    if (canPin) this.active = { joint, frame };
    const drag = this.dragging(key, (at, moved) =>
      canPin && (moved || onLine) ? { key, kind: "pin", data: { ...pinned, points: [at] } } : null,
    );
    return (at, ended, moved) => {
      drag(at, ended, moved);
      if (ended && !moved && !onLine) this.chooseJoint(joint);
    };
  }

  private markPerson(view: CameraView, _: Point): ReturnType<Gesture> {
    const [key, { frame }] = [newKey(), this.player];
    return this.dragging(key, (at) => ({
      key,
      kind: "person",
      data: { frame, camera: view.camera.name, points: [at], ...this.store.ownerAt(frame) },
    }));
  }

  /** For the frames between the in and out points, which without any are all. */
  private markRegion(view: CameraView, [x0, y0]: Point): ReturnType<Gesture> {
    const [key, [first, last]] = [newKey(), this.player.range];
    return this.dragging(key, ([x, y]) => {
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

  /** The edit builds on what was shown when the drag began, whatever has arrived from a colleague since. */
  private dragging(key: string, annotationAt: (at: Point, moved: boolean) => Annotation | null): Drag {
    const base = this.store.baseOf(key);
    return (at, ended, moved) => {
      const annotation = annotationAt(at, moved);
      this.marks.held = ended ? null : annotation;
      if (ended && annotation) this.store.edit([annotation], base);
      if (ended && annotation && this.tool !== "joints") this.choose("joints");
      this.redraw();
    };
  }

  private unpin(): void {
    const pins = this.activePins();
    if (pins.length) this.store.edit(pins.map(({ key, kind }) => ({ key, kind, data: null })));
  }
}
