import { Vector2 } from "three";
import { make } from "../../dom";
import { boneColour, type CameraData, jointColour, type Point, type ReviewData } from "../data";
import { openCamera } from "./clips";
import type { Frames } from "./frames";
import { Pinhole } from "./pinhole";

const MOST_ZOOM = 16;

/** A part of the picture, in the proxy's pixels. */
export interface Region {
  centre: Point;
  halfWidth: number;
  halfHeight: number;
}

/** What to do as the pointer moves, and when it is let go. */
export type Drag = (at: Point, ended: boolean, moved: boolean) => void;
/** Returns nothing, to let the drag pan. */
export type Gesture = (view: CameraView, at: Point) => Drag | undefined;

/** One camera's picture with its overlay drawn into the same canvas, so that the two cannot be of different frames. */
export class CameraView {
  readonly pinhole: Pinhole;
  readonly element: HTMLElement;
  readonly canvas = make("canvas");
  /** Its coordinates are the proxy's pixels. */
  readonly context = this.canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
  /** Screen pixels to one of the proxy's. */
  scale = 1;
  zoom = 1;
  /** The proxy's pixel in the middle of the canvas. */
  centre: Vector2;
  /** Whether it keeps to its `subject`. Zooming or panning by hand ends that, for this view alone. */
  follows = false;
  /** Without one, it shows the whole picture. */
  subject: Region | null = null;
  overlay: (view: CameraView) => void = () => {};
  gesture: Gesture = () => undefined;
  hover: (view: CameraView, at: Point | null) => void = () => {};
  private readonly frames: Promise<Frames | null>;
  private picture: VideoFrame | null = null;
  private note = "Loading…";
  private isDragged = false;

  constructor(
    private readonly data: ReviewData,
    readonly camera: CameraData,
  ) {
    this.pinhole = new Pinhole(camera);
    this.centre = this.middle();
    this.frames = openCamera(camera.video, data).catch(() => null);
    this.element = make(
      "figure",
      { className: "view" },
      this.canvas,
      make("figcaption", { className: "caption" }, camera.name),
    );
    this.canvas.ariaLabel = `Camera ${camera.name}`;
    new ResizeObserver(() => this.resize()).observe(this.element);
    this.canvas.addEventListener("wheel", (event) => this.zoomAt(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => this.drag(event));
    this.canvas.addEventListener("pointermove", (event) => event.buttons || this.hover(this, this.pixelAt(event)));
    this.canvas.addEventListener("pointerleave", () => this.hover(this, null));
  }

  /** Resolves to what makes that picture the shown one. A hidden view decodes nothing. */
  async fetch(frame: number): Promise<() => void> {
    const frames = await this.frames;
    const picture = (!this.element.hidden && (await frames?.(frame))) || null;
    return () => {
      this.picture?.close();
      this.picture = picture;
      this.note = frames ? "This camera has no such frame" : "This video cannot be shown";
    };
  }

  resetZoom(follows = false): void {
    [this.zoom, this.centre, this.follows] = [1, this.middle(), follows];
  }

  draw(): void {
    const { context, canvas } = this;
    if (this.element.hidden || !canvas.width) return;
    if (this.follows && !this.isDragged) this.frameOn(this.subject);
    this.scale = this.fittedScale() * this.zoom;
    const [scale, { centre }] = [(this.scale * canvas.width) / this.element.clientWidth, this];
    context.resetTransform();
    context.fillStyle = "#000";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.setTransform(scale, 0, 0, scale, canvas.width / 2 - scale * centre.x, canvas.height / 2 - scale * centre.y);
    // A canvas puts a pixel's centre at +0.5, and a calibration at the whole number.
    if (this.picture) context.drawImage(this.picture, -0.5, -0.5, ...this.camera.size);
    else this.text(this.note, centre.toArray(), "#98a2b3", "center");
    context.lineCap = context.lineJoin = "round";
    this.overlay(this);
  }

  /** Widths and radii are in screen pixels. */
  line(points: Point[], colour: string, width: number): void {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width / this.scale });
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...point);
    this.context.stroke();
  }

  dot([x, y]: Point, colour: string, radius: number, hollow = false): void {
    Object.assign(this.context, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 / this.scale });
    this.context.beginPath();
    this.context.arc(x, y, radius / this.scale, 0, 2 * Math.PI);
    this.context[hollow ? "stroke" : "fill"]();
  }

  text(text: string, [x, y]: Point, colour: string, textAlign: CanvasTextAlign = "left"): void {
    const font = `${12 / this.scale}px system-ui, sans-serif`;
    Object.assign(this.context, { font, textAlign, fillStyle: colour, strokeStyle: "#000", lineWidth: 3 / this.scale });
    this.context.strokeText(text, x, y);
    this.context.fillText(text, x, y);
  }

  /** In its sides' colours, or all in one. There may be only the joints. */
  skeleton(points: Point[], colour?: string): void {
    const width = colour ? 1.25 : 2;
    for (const bone of this.data.bones) {
      const ends = bone.map((end) => points[end]);
      if (ends.every(Boolean)) this.line(ends, colour ?? boneColour(this.data, bone), width);
    }
    for (const [index, point] of points.entries()) {
      const radius = width * (index < this.data.joints.length ? 1.4 : 0.9);
      this.dot(point, colour ?? jointColour(this.data.points[index]), radius);
    }
  }

  /** Fill the view with a region, with as little as can be of what lies beyond the picture's edges. */
  private frameOn(region: Region | null): void {
    [this.zoom, this.centre] = [1, this.middle()];
    if (!region || !Number.isFinite(region.centre[0] + region.halfHeight)) return;
    const half = new Vector2(this.element.clientWidth, this.element.clientHeight).divideScalar(2);
    const scale = Math.min(half.x / region.halfWidth, half.y / region.halfHeight);
    this.zoom = Math.min(Math.max(scale / this.fittedScale(), 1), MOST_ZOOM);
    const slack = this.middle()
      .sub(half.divideScalar(this.fittedScale() * this.zoom))
      .max({ x: 0, y: 0 });
    this.centre.set(...region.centre).clamp(this.middle().sub(slack), this.middle().add(slack));
  }

  private middle(): Vector2 {
    return new Vector2(...this.camera.size).subScalar(1).divideScalar(2);
  }

  private fittedScale(): number {
    return Math.min(this.element.clientWidth / this.camera.size[0], this.element.clientHeight / this.camera.size[1]);
  }

  private resize(): void {
    this.canvas.width = Math.round(this.element.clientWidth * devicePixelRatio);
    this.canvas.height = Math.round(this.element.clientHeight * devicePixelRatio);
    this.draw();
  }

  private pixelAt({ clientX, clientY }: MouseEvent): Point {
    const box = this.canvas.getBoundingClientRect();
    const offset = new Vector2(clientX - box.x - box.width / 2, clientY - box.y - box.height / 2);
    return offset.divideScalar(this.scale).add(this.centre).toArray();
  }

  private zoomAt(event: WheelEvent): void {
    event.preventDefault();
    const [under, before] = [new Vector2(...this.pixelAt(event)), this.zoom];
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    this.follows = false;
    this.zoom = Math.min(Math.max(before * Math.exp(-pixels / 400), 1), MOST_ZOOM);
    this.centre
      .sub(under)
      .multiplyScalar(before / this.zoom)
      .add(under);
    if (this.zoom === 1) this.resetZoom();
    this.draw();
  }

  private drag(down: PointerEvent): void {
    if (down.button) return;
    const start = this.pixelAt(down);
    const pan: Drag = (at, _ended, moved) => {
      if (!moved || this.zoom === 1) return;
      this.follows = false;
      this.centre.add({ x: start[0] - at[0], y: start[1] - at[1] });
      this.draw();
    };
    const follow = this.gesture(this, start) ?? pan;
    const dragging = new AbortController();
    let moved = false;
    const onPointer = (event: PointerEvent) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 2;
      this.isDragged = event.type === "pointermove";
      if (!this.isDragged) dragging.abort();
      follow(this.pixelAt(event), !this.isDragged, moved && event.type !== "pointercancel");
    };
    this.isDragged = true;
    this.canvas.setPointerCapture(down.pointerId);
    for (const type of ["pointermove", "pointerup", "pointercancel"] as const)
      this.canvas.addEventListener(type, onPointer, dragging);
  }
}
