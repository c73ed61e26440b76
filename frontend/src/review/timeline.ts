import { find } from "../dom";
import type { Annotation } from "./annotate/kinds";
import { type ByFrame, COLOURS, RUN_COLOURS } from "./data";
import type { Player } from "./player";
import type { Run } from "./run";

const GUTTER_PX = 84;
const FEWEST_FRAMES = 40;
const ACTION_COLOURS = ["#2f6f9f", "#8a5a1f", "#5a4a9f", "#2f7f6a", "#8f3f5f", "#6f7a2f", "#4f5f8f"];
// Each lane's top and height.
const LANES = {
  Frame: [0, 14],
  Action: [16, 15],
  Labelled: [33, 15],
  Confidence: [50, 20],
  Error: [72, 28],
  Annotations: [102, 15],
} as const;
type Lane = keyof typeof LANES;

/** Actions, confidence, error and annotations by frame. Drag to seek, with Shift to choose a range; scroll to zoom. */
export class Timeline {
  private readonly canvas = find<HTMLCanvasElement>("#timeline canvas");
  private readonly context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
  private readonly playhead = find("#timeline .playhead");
  private readonly names: string[] = [];
  private window: [first: number, frames: number];

  constructor(
    private readonly player: Player,
    private readonly runs: Run[],
    private readonly annotations: () => Annotation[],
    setRange: (first: number, last: number) => void,
  ) {
    this.window = [0, player.frameCount];
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.canvas.addEventListener("wheel", (event) => this.zoomAt(event), { passive: false });
    let anchor: number | null = null;
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      anchor = event.shiftKey ? this.frameAt(event) : null;
      player.seek(this.frameAt(event));
    };
    this.canvas.onpointermove = (event) => {
      if (!event.buttons) return;
      const frame = this.frameAt(event);
      if (anchor !== null) setRange(Math.min(anchor, frame), Math.max(anchor, frame));
      player.seek(frame);
    };
  }

  /** Move the playhead, and the stretch that is shown if it has left it. */
  mark(): void {
    const [{ frame }, [first, frames]] = [this.player, this.window];
    if (frame < first || frame >= first + frames) this.show(frame - frames / 2, frames);
    this.playhead.style.translate = `${this.x(frame + 0.5)}px`;
  }

  draw(): void {
    const { canvas, context, runs, player } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    const { summary } = runs[0];
    for (const lane of ["Action", "Labelled", "Confidence", "Error", "Annotations"] as const)
      this.bar(lane, 0, player.frameCount, "#0f1319");
    for (const [first, last] of summary.doubtful) this.bar("Confidence", first, last, "#ffc46b55");
    let first = summary.firstFrame;
    for (const [name, frames] of summary.actions) {
      if (name) this.bar("Action", first, first + frames - 1, this.colourOf(name), name);
      first += frames;
    }
    for (const [first, last, name] of summary.labels ?? [])
      this.bar("Labelled", first, last, this.colourOf(name), name);
    this.curve("Confidence", runs[0], summary.confidence, 100, COLOURS.left);
    const most = runs.reduce(
      (top, run) => (run.summary.errors ?? []).reduce<number>((a, b) => Math.max(a, b ?? 0), top),
      0,
    );
    for (const [index, run] of [...runs.entries()].reverse())
      this.curve("Error", run, run.summary.errors ?? [], most, RUN_COLOURS[index]);
    if (!most) this.write("No reference", "Error", GUTTER_PX + 4, COLOURS.quiet);
    this.drawAnnotations();
    this.drawRuler();
    context.fillStyle = "#000a";
    if (player.hasRange) {
      context.fillRect(GUTTER_PX, 15, this.x(player.range[0]) - GUTTER_PX, canvas.height);
      context.fillRect(this.x(player.range[1] + 1), 15, canvas.width, canvas.height);
    }
    context.clearRect(0, 0, GUTTER_PX, canvas.height);
    for (const lane of Object.keys(LANES) as Lane[])
      this.write(lane, lane, 0, COLOURS.quiet, most && lane === "Error" ? -7 : 0);
    if (most) this.write(`0–${Math.ceil(most)} mm`, "Error", 0, COLOURS.quiet, 6);
    this.playhead.style.translate = `${this.x(player.frame + 0.5)}px`;
  }

  private drawAnnotations(): void {
    const all = this.annotations();
    for (const each of all) {
      if (each.kind === "label")
        this.bar("Labelled", each.data.first, each.data.last, this.colourOf(each.data.action), each.data.action);
      if (each.kind === "swap") this.bar("Annotations", each.data.first, each.data.last, `${COLOURS.mark}66`, "swap");
    }
    for (const each of all) {
      if (each.kind === "comment")
        this.bar("Annotations", each.data.frame, each.data.frame, each.data.resolved ? COLOURS.quiet : "#ffe45e");
      if (each.kind === "pin" || each.kind === "person")
        this.bar("Annotations", each.data.frame, each.data.frame, COLOURS.mark);
    }
  }

  private drawRuler(): void {
    const [first, frames] = this.window;
    const least = (70 * frames) / (this.canvas.clientWidth - GUTTER_PX);
    const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    const step = decade * ([1, 2, 5].find((times) => times * decade >= least) ?? 10);
    for (let frame = Math.ceil(first / step) * step; frame < first + frames; frame += step)
      this.write(`╷${frame}`, "Frame", this.x(frame + 0.5) - 3, COLOURS.quiet);
  }

  private bar(lane: Lane, first: number, last: number, colour: string, name = ""): void {
    const left = Math.max(this.x(first), GUTTER_PX - 3);
    const width = Math.max(this.x(last + 1) - left, 3);
    this.context.fillStyle = colour;
    this.context.fillRect(left, LANES[lane][0], width, LANES[lane][1]);
    if (name && this.context.measureText(name).width < width - 8) this.write(name, lane, left + 5, "#fff");
  }

  private curve(lane: Lane, run: Run, values: ByFrame, most: number, colour: string): void {
    const [[top, height], [first, frames], { firstFrame }] = [LANES[lane], this.window, run.summary];
    this.context.beginPath();
    for (let frame = Math.floor(first), drawing = false; frame <= first + frames; frame++) {
      const value = values[frame - firstFrame] ?? null;
      if (value !== null)
        this.context[drawing ? "lineTo" : "moveTo"](
          this.x(frame + 0.5),
          top + height - 1 - ((height - 2) * value) / (most || 1),
        );
      drawing = value !== null;
    }
    this.context.strokeStyle = colour;
    this.context.stroke();
  }

  private write(text: string, lane: Lane, x: number, colour: string, down = 0): void {
    this.context.fillStyle = colour;
    this.context.fillText(text, x, LANES[lane][0] + LANES[lane][1] / 2 + 1 + down);
  }

  private colourOf(action: string): string {
    if (action === "other") return COLOURS.line;
    if (!this.names.includes(action)) this.names.push(action);
    return ACTION_COLOURS[this.names.indexOf(action) % ACTION_COLOURS.length];
  }

  private x(frame: number): number {
    return GUTTER_PX + ((frame - this.window[0]) / this.window[1]) * (this.canvas.clientWidth - GUTTER_PX);
  }

  private frameAt({ offsetX }: MouseEvent): number {
    const share = Math.min(Math.max((offsetX - GUTTER_PX) / (this.canvas.clientWidth - GUTTER_PX), 0), 0.9999);
    return Math.floor(this.window[0] + share * this.window[1]);
  }

  private zoomAt(event: WheelEvent): void {
    event.preventDefault();
    const [[first, frames], under] = [this.window, this.frameAt(event)];
    const wanted = Math.min(Math.max(frames * Math.exp(event.deltaY / 400), FEWEST_FRAMES), this.player.frameCount);
    this.show(under - ((under - first) * wanted) / frames, wanted);
  }

  private show(first: number, frames: number): void {
    this.window = [Math.min(Math.max(first, 0), this.player.frameCount - frames), frames];
    this.draw();
  }
}
