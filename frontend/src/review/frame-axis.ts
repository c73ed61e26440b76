import type { ByFrame } from "./data";
import type { Player } from "./player";

/** The room at the left of each plot, for its labels. */
export const GUTTER_PX = 84;
const FEWEST_FRAMES = 40;

/** The stretch of frames that the timeline and the curve both show. Drag to seek, with Shift for a range; scroll to zoom. */
export class FrameAxis {
  first = 0;
  frames: number;
  private width = 0;
  private readonly plots: (() => void)[] = [];

  constructor(
    private readonly container: HTMLElement,
    private readonly playhead: HTMLElement,
    private readonly player: Player,
    setRange: (first: number, last: number) => void,
  ) {
    this.frames = player.frameCount;
    new ResizeObserver(() => {
      this.width = container.clientWidth - GUTTER_PX;
      this.show(this.first, this.frames);
    }).observe(container);
    container.addEventListener("wheel", (event) => this.zoomAt(event), { passive: false });
    let anchor: number | null = null;
    container.onpointerdown = (event) => {
      container.setPointerCapture(event.pointerId);
      anchor = event.shiftKey ? this.frameAt(event) : null;
      player.seek(this.frameAt(event));
    };
    container.onpointermove = (event) => {
      if (!container.hasPointerCapture(event.pointerId)) return;
      const frame = this.frameAt(event);
      if (anchor !== null) setRange(Math.min(anchor, frame), Math.max(anchor, frame));
      player.seek(frame);
    };
  }

  /** `draw` is called whenever the stretch or the width changes. */
  add(draw: () => void): void {
    this.plots.push(draw);
  }

  /** Move the playhead, and the stretch that is shown if it has left it. */
  mark(): void {
    const { frame } = this.player;
    if (frame < this.first || frame >= this.first + this.frames) this.show(frame - this.frames / 2, this.frames);
    else this.placePlayhead();
  }

  /** Of a frame's left edge. */
  x(frame: number): number {
    return GUTTER_PX + ((frame - this.first) / this.frames) * this.width;
  }

  /** Draw the shown part of a series. Where many frames share a pixel, their least and greatest stand for them. */
  trace(context: CanvasRenderingContext2D, values: ByFrame, firstFrame: number, y: (value: number) => number): void {
    const step = Math.max(Math.floor(this.frames / Math.max(this.width, 1)), 1);
    context.beginPath();
    for (let frame = Math.floor(this.first), joined = false; frame <= this.first + this.frames; frame += step) {
      const [start, stop] = [frame, frame + step].map((end) => Math.max(end - firstFrame, 0));
      const known = values.slice(start, stop).filter((value) => value !== null);
      if (known.length) {
        const x = this.x(frame + step / 2);
        // The small step makes a frame between two gaps show.
        context[joined ? "lineTo" : "moveTo"](joined ? x : x - 1, y(Math.min(...known)));
        context.lineTo(x, y(Math.max(...known)));
      }
      joined = known.length > 0;
    }
    context.stroke();
  }

  private frameAt({ clientX }: MouseEvent): number {
    const share = (clientX - this.container.getBoundingClientRect().x - GUTTER_PX) / this.width;
    return Math.floor(this.first + Math.min(Math.max(share, 0), 0.999999) * this.frames);
  }

  private zoomAt(event: WheelEvent): void {
    event.preventDefault();
    const [{ first, frames }, under] = [this, this.frameAt(event)];
    const wanted = Math.min(Math.max(frames * Math.exp(event.deltaY / 400), FEWEST_FRAMES), this.player.frameCount);
    this.show(under - ((under - first) * wanted) / frames, wanted);
  }

  private show(first: number, frames: number): void {
    [this.first, this.frames] = [Math.min(Math.max(first, 0), this.player.frameCount - frames), frames];
    for (const draw of this.plots) draw();
    this.placePlayhead();
  }

  private placePlayhead(): void {
    this.playhead.style.translate = `${this.x(this.player.frame + 0.5)}px`;
  }
}

/** Clear a plot's canvas and size it to its box, with coordinates in CSS pixels. */
export function resetCanvas(context: CanvasRenderingContext2D): void {
  const { canvas } = context;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { font: "11px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
}
